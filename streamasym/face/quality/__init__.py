"""Judges how a face is seen: its pose, light, sharpness and occlusion."""
