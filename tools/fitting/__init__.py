"""Each remakes a file of shipped parameters. Run one as `python -m tools.fitting.NAME`."""
