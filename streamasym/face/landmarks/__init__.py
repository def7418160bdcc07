"""Finds faces and places their points: the networks, and the anatomical points refined on the image."""
