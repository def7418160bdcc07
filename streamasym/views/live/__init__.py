"""The live picture: the video, its overlay and its panels."""
