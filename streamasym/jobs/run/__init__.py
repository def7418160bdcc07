"""A run of the pipeline: on a source, a camera, a recording or many clips."""
