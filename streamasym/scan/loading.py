"""Reads a scan of any supported format."""

import numpy as np

from streamasym.errors import InputError
from streamasym.media.files import File, printable, require_content
from streamasym.scan.formats.gltf import read_gltf
from streamasym.scan.formats.obj import read_obj
from streamasym.scan.formats.off import read_off
from streamasym.scan.formats.parsing import MALFORMED, NO_SUCH_VERTEX, require_counts, scan_bytes
from streamasym.scan.formats.pcd import read_pcd
from streamasym.scan.formats.ply import read_ply
from streamasym.scan.formats.stl import read_stl
from streamasym.scan.surface import Surface

_READERS = {".obj": read_obj, ".ply": read_ply, ".stl": read_stl, ".off": read_off, ".pcd": read_pcd}
SCAN_SUFFIXES = frozenset({*_READERS, ".gltf", ".glb"})
# Squares of coordinates must stay finite in float32.
_LARGEST_COORDINATE = 1e15


def load_surface(path: File) -> Surface:
    """Read a scan. Raises InputError, naming the file and the cause. A point cloud is given triangles."""
    require_content(path)
    try:
        surface = _read(path)
        _check(surface)
        if len(surface.triangles):
            return surface
        from streamasym.scan.cloud import triangulate

        return triangulate(surface.vertices)
    except InputError as error:
        raise InputError(f"{printable(path)}: {error}") from error
    except OSError as error:
        raise InputError(f"{printable(path)}: {error.strerror}") from error


def _read(path: File) -> Surface:
    suffix = path.suffix.lower()
    if suffix not in SCAN_SUFFIXES:
        raise InputError(f"not a scan format that is read; use one of {', '.join(sorted(SCAN_SUFFIXES))}")
    data = scan_bytes(path)
    try:
        with np.errstate(all="ignore"):
            return _READERS[suffix](data) if suffix in _READERS else read_gltf(data, path)
    except MALFORMED as error:
        raise InputError(f"damaged, or not in the {suffix[1:].upper()} format") from error


def _check(surface: Surface) -> None:
    vertices, triangles = surface.vertices, surface.triangles
    require_counts(len(vertices), len(triangles))
    if not len(vertices):
        raise InputError("has no vertices")
    if not np.isfinite(vertices).all():
        bad = np.count_nonzero(~np.isfinite(vertices).all(axis=1))
        raise InputError(f"{bad:,} of its {len(vertices):,} vertices are NaN or infinite")
    if max(vertices.max(), -vertices.min()) > _LARGEST_COORDINATE:
        raise InputError(f"has a coordinate beyond {_LARGEST_COORDINATE:g}; the file is damaged")
    if len(triangles) and not 0 <= triangles.min() <= triangles.max() < len(vertices):
        raise InputError(NO_SUCH_VERTEX)
