"""One reader per file format. Each returns a Surface that `scan.loading` has yet to check.

A library with validation around it cannot replace them, since it fails on sound files. Of the seven OBJ files in the
tests, trimesh 5.2 refuses four (tabs, bare carriage returns, continued lines, mixed corner forms) and silently joins
the wrong vertices in a fifth (relative indices). It refuses a PLY that mixes quads and triangles, finds no triangle in
a PLY of strips, accepts some text files that are cut short, and reads no PCD.
"""
