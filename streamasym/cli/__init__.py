"""One thin module per command. Numeric libraries are imported inside the commands."""
