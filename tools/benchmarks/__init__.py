"""Each prints figures that the docs state. Run one as `python -m tools.benchmarks.NAME`."""
