"""The work behind every command and page: input in, a typed result out, progress by callback."""
