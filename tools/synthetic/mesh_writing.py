"""Writes a surface in every format that `load_surface` reads, for tests and benchmarks.

A surface with no triangles is written as a point cloud. Every format keeps at least float32's precision.
"""

import base64
import json
import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.scan.surface import Surface

_XYZ = "%.9g %.9g %.9g\n"


def write_surface(surface: Surface, stem: Path, form: str) -> Path:
    """`form` is one of MESH_FORMS or CLOUD_FORMS, and ends the file's name. PCD drops the triangles."""
    path = stem.with_name(f"{stem.name}.{form}")
    path.write_bytes(_WRITERS[form](surface))
    return path


def as_cloud(surface: Surface) -> Surface:
    """The bare vertices."""
    return Surface(surface.vertices, np.empty((0, 3), np.intp))


def _rows(pattern: str, table: Floats) -> bytes:
    blocks = (table[start : start + 50_000] for start in range(0, len(table), 50_000))
    return b"".join((pattern * len(block) % tuple(block.ravel().tolist())).encode() for block in blocks)


def _obj(surface: Surface) -> bytes:
    return _rows("v " + _XYZ, surface.vertices) + _rows("f %d %d %d\n", surface.triangles + 1)


def _counted_rows(surface: Surface) -> bytes:
    return _rows(_XYZ, surface.vertices) + _rows("3 %d %d %d\n", surface.triangles)


def _off(surface: Surface) -> bytes:
    return f"OFF\n{len(surface.vertices)} {len(surface.triangles)} 0\n".encode() + _counted_rows(surface)


def _ply(encoding: str, surface: Surface) -> bytes:
    header = f"ply\nformat {encoding} 1.0\nelement vertex {len(surface.vertices)}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    if len(surface.triangles):
        header += f"element face {len(surface.triangles)}\nproperty list uchar int vertex_indices\n"
    header += "end_header\n"
    if encoding == "ascii":
        return header.encode() + _counted_rows(surface)
    order = ">" if "big" in encoding else "<"
    faces = np.empty(len(surface.triangles), [("count", "u1"), ("corners", order + "i4", 3)])
    faces["count"], faces["corners"] = 3, surface.triangles
    return header.encode() + surface.vertices.astype(order + "f4").tobytes() + faces.tobytes()


def _stl(surface: Surface) -> bytes:
    facets = np.zeros(len(surface.triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    facets["corners"] = surface.vertices[surface.triangles]
    return struct.pack("<80xI", len(facets)) + facets.tobytes()


def _ascii_stl(surface: Surface) -> bytes:
    facet = "facet normal 0 0 0\n outer loop\n" + ("  vertex " + _XYZ) * 3 + " endloop\nendfacet\n"
    return b"solid scan\n" + _rows(facet, surface.vertices[surface.triangles]) + b"endsolid scan\n"


def _gltf(binary: bool, surface: Surface) -> bytes:
    points, corners = surface.vertices.astype("<f4"), surface.triangles.astype("<u4")
    blob = points.tobytes() + corners.tobytes()
    bounds = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
    views = [{"buffer": 0, "byteLength": points.nbytes}]
    accessors = [{"bufferView": 0, "componentType": 5126, "count": len(points), "type": "VEC3", **bounds}]
    if corners.size:
        views.append({"buffer": 0, "byteOffset": points.nbytes, "byteLength": corners.nbytes})
        accessors.append({"bufferView": 1, "componentType": 5125, "count": corners.size, "type": "SCALAR"})
    source = {} if binary else {"uri": "data:application/octet-stream;base64," + base64.b64encode(blob).decode()}
    primitive = {"attributes": {"POSITION": 0}, **({"indices": 1} if corners.size else {"mode": 0})}
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(blob), **source}],
    }
    text = json.dumps(document).encode()
    if not binary:
        return text
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(blob), b"BIN") + blob
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def _pcd(encoding: str, surface: Surface) -> bytes:
    points = surface.vertices.astype("<f4")
    header = (
        f"VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH {len(points)}\nHEIGHT 1\n"
        f"VIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(points)}\nDATA {encoding}\n"
    ).encode()
    if encoding != "binary_compressed":
        return header + (_rows(_XYZ, points) if encoding == "ascii" else points.tobytes())
    # Valid LZF that saves nothing: literal runs only.
    columns = points.T.tobytes()
    runs = (columns[start : start + 32] for start in range(0, len(columns), 32))
    packed = b"".join(bytes([len(run) - 1]) + run for run in runs)
    return header + struct.pack("<II", len(packed), len(columns)) + packed


_WRITERS: dict[str, Callable[[Surface], bytes]] = {
    "obj": _obj,
    "ply": partial(_ply, "binary_little_endian"),
    "big.ply": partial(_ply, "binary_big_endian"),
    "ascii.ply": partial(_ply, "ascii"),
    "stl": _stl,
    "ascii.stl": _ascii_stl,
    "gltf": partial(_gltf, False),
    "glb": partial(_gltf, True),
    "off": _off,
    "pcd": partial(_pcd, "binary"),
    "ascii.pcd": partial(_pcd, "ascii"),
    "compressed.pcd": partial(_pcd, "binary_compressed"),
}
MESH_FORMS = tuple(form for form in _WRITERS if not form.endswith("pcd"))
CLOUD_FORMS = tuple(form for form in _WRITERS if not form.endswith("stl"))
