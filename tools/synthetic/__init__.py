"""Makes inputs whose truth is known, for the tests, the fits and the benchmarks."""
