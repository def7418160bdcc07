"""One reader per file format. Each returns a Surface that `scan.loading` has yet to check.

The mesh libraries read quads, tabs, strips or a truncated file as an empty or partial mesh, without an error.
"""
