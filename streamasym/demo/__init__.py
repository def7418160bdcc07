"""A synthetic clip and scan, for trying the product without a camera or a scanner."""
