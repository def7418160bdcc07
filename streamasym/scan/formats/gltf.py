"""glTF 2.0 and GLB: the default scene's meshes, each moved by its nodes' transforms."""

import base64
import contextlib
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from scipy.spatial.transform import Rotation

from streamasym.core.arrays import Floats, Indices
from streamasym.errors import InputError
from streamasym.media.files import File, MemoryFile, printable, require_content
from streamasym.scan.formats import parsing
from streamasym.scan.surface import Surface

_KINDS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6
_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")
_MAX_PARTS = 100_000


def read_gltf(data: bytes, file: File) -> Surface:
    """Read a glTF or GLB file. Buffers come from the file itself or from within its folder, and nowhere else."""
    text, blob = _chunks(data) if data.startswith(b"glTF") else (data, b"")
    try:
        document = json.loads(text)
    except ValueError as error:
        raise InputError("not a glTF file, or it is cut short") from error
    if not str(document["asset"]["version"]).startswith("2"):
        raise InputError("only version 2 of glTF is read")
    if used := [name for name in _COMPRESSIONS if name in document.get("extensionsRequired", [])]:
        raise InputError(f"its mesh is compressed ({used[0]}); export it without compression")
    arrays = _Arrays(document, blob, file)
    vertices, triangles, vertex_count, triangle_count = [np.empty((0, 3))], [parsing.NO_TRIANGLES], 0, 0
    for mesh, transform in _placed_meshes(document):
        for primitive in mesh["primitives"]:
            mode = primitive.get("mode", _TRIANGLES)
            if mode not in (_POINTS, _TRIANGLES, _STRIP, _FAN) or "POSITION" not in primitive["attributes"]:
                continue
            if len(vertices) > _MAX_PARTS:
                raise InputError(f"has more than {_MAX_PARTS:,} parts, which is the limit")
            parsing.require_counts(vertex_count + document["accessors"][primitive["attributes"]["POSITION"]]["count"])
            points = arrays.read(primitive["attributes"]["POSITION"], 3)
            corners = arrays.read(primitive["indices"], 1) if "indices" in primitive else np.arange(len(points))
            if corners.size and not 0 <= corners.min() <= corners.max() < len(points):
                raise InputError(parsing.NO_SUCH_VERTEX)
            triangles.append(_triangles(parsing.indices(corners).ravel(), mode) + vertex_count)
            vertices.append(points @ transform[:3, :3].T + transform[:3, 3])
            vertex_count, triangle_count = vertex_count + len(points), triangle_count + len(triangles[-1])
            parsing.require_counts(faces=triangle_count)
    return Surface(np.concatenate(vertices), np.concatenate(triangles))


def buffer_files(path: Path) -> list[Path]:
    """The other files that hold the mesh of a `.gltf` file; none if it cannot be read."""
    with contextlib.suppress(InputError, OSError, *parsing.MALFORMED):
        require_content(path)
        uris = (buffer["uri"] for buffer in json.loads(parsing.scan_bytes(path))["buffers"])
        return [_beside(path.parent.resolve(), uri) for uri in uris if not uri.startswith("data:")]
    return []


def _chunks(data: bytes) -> tuple[bytes, bytes]:
    if len(data) < 20 or len(data) < struct.unpack_from("<I", data, 8)[0]:
        raise InputError(parsing.CUT_SHORT)
    end = 20 + struct.unpack_from("<I", data, 12)[0]
    return data[20:end], data[end + 8 :]


def _placed_meshes(document: Any) -> Iterator[tuple[Any, Floats]]:
    if not document.get("scenes"):
        yield from ((mesh, np.eye(4)) for mesh in document.get("meshes", []))
        return
    waiting = [(index, np.eye(4)) for index in document["scenes"][document.get("scene", 0)].get("nodes", [])]
    seen = set()
    for index, above in waiting:
        if index in seen:
            raise InputError("its nodes do not form a tree")
        seen.add(index)
        node = document["nodes"][index]
        transform = above @ _transform(node)
        waiting.extend((child, transform) for child in node.get("children", []))
        if "mesh" in node:
            yield document["meshes"][node["mesh"]], transform


def _transform(node: Any) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    transform = np.eye(4)
    transform[:3, :3] = Rotation.from_quat(node.get("rotation", [0, 0, 0, 1])).as_matrix() * node.get("scale", 1)
    transform[:3, 3] = node.get("translation", 0)
    return transform


def _triangles(corners: Indices, mode: int) -> Indices:
    if mode == _STRIP:
        return parsing.strip_triangles(corners)
    if mode == _FAN:
        return parsing.polygon_triangles(corners, np.array([len(corners)]))
    return corners.reshape(-1, 3) if mode == _TRIANGLES else parsing.NO_TRIANGLES


class _Arrays:
    """Reads accessors, and each buffer when it is first needed."""

    def __init__(self, document: Any, blob: bytes, file: File) -> None:
        self._document, self._blob, self._file = document, blob, file
        self._buffers: dict[int, bytes] = {}

    def read(self, index: int, width: int) -> Floats:
        accessor = self._document["accessors"][index]
        if "sparse" in accessor or "bufferView" not in accessor:
            raise InputError("its mesh is sparse or compressed; export it without compression")
        view, count = self._document["bufferViews"][accessor["bufferView"]], accessor["count"]
        kind = np.dtype(_KINDS[accessor["componentType"]])
        start, stride = accessor.get("byteOffset", 0), view.get("byteStride") or width * kind.itemsize
        if count < 1 or min(start, view.get("byteOffset", 0)) < 0 or stride < width * kind.itemsize:
            raise InputError("an accessor is damaged")
        if view["buffer"] not in self._buffers:
            self._buffers[view["buffer"]] = self._buffer(self._document["buffers"][view["buffer"]].get("uri"))
        part = memoryview(self._buffers[view["buffer"]])[view.get("byteOffset", 0) :][: view["byteLength"]]
        if start + (count - 1) * stride + width * kind.itemsize > len(part):
            raise InputError(parsing.CUT_SHORT)
        values: Floats = np.ndarray((count, width), kind, part, start, (stride, kind.itemsize))
        return np.maximum(values / np.iinfo(kind).max, -1) if accessor.get("normalized") else values

    def _buffer(self, uri: str | None) -> bytes:
        if uri is None:
            return self._blob
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2], validate=True)
        if isinstance(self._file, MemoryFile):
            if (name := unquote(uri).replace("\\", "/").rpartition("/")[2]) not in self._file.beside:
                raise InputError(f"its mesh is in {printable(name[:80])}; add the two files together")
            return self._file.beside[name]
        path = _beside(self._file.parent.resolve(), uri)
        require_content(path)
        if path.stat().st_size + sum(map(len, self._buffers.values())) > parsing.MAX_BYTES:
            raise InputError(f"its buffers are larger than {parsing.MAX_BYTES // 10**6:,} MB, which is the limit")
        return path.read_bytes()


def _beside(folder: Path, uri: str) -> Path:
    name = unquote(uri).replace("\\", "/")
    # The spelling is judged first, since on Windows even resolving a network path opens a connection.
    spelt_outside = ":" in name or name.startswith("/")
    if spelt_outside or not (path := (folder / name).resolve()).is_relative_to(folder):
        raise InputError(f"its buffer {printable(uri[:80])} lies outside the file's folder, and is not read")
    return path
