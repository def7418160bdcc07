"""The reports of a scan, and of the change between two."""
