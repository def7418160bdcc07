"""Facial asymmetry, measured in live video, photos and 3D scans."""
