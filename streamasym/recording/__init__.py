"""Keeps what a run processed, and computes it again."""
