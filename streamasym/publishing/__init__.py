"""A run's events as JSON, for other programs: printed, or published over ZeroMQ."""
