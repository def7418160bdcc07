"""One loop per process, each around a class that knows nothing of ZeroMQ."""
