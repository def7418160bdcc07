"""Five processes joined by ZeroMQ, and their supervisor."""
