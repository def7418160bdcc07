"""Arrays in, arrays out: the formulas of the papers."""
