"""A synthetic clip, for trying the pipeline without a camera."""
