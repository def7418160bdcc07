"""Cameras, files, streams and image folders in; video out."""
