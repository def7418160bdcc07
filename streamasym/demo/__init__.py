"""A rendered head and a synthetic scan, for trying the product without a camera or a scanner."""
