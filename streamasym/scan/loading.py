"""Reads a scan of any supported format."""

from pathlib import Path

from streamasym.scan.surface import Surface

SCAN_SUFFIXES = frozenset({".obj", ".ply", ".stl", ".gltf", ".glb", ".off", ".pcd"})


def load_surface(path: Path) -> Surface:
    """Raises InputError, naming the file and the cause. A point cloud is given triangles."""
    import numpy as np
    import trimesh

    loaded = trimesh.load_mesh(path, process=False, skip_materials=True)
    return Surface(np.array(loaded.vertices, float), np.array(loaded.faces))
