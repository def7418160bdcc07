"""Turns a face's points into metrics with their errors."""
