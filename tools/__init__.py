"""Benchmarks, and the fits of the shipped parameters. Run each as `python -m tools.NAME`."""
