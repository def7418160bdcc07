"""The files that a command leaves in its `--out` folder."""
