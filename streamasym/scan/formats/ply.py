"""Stanford PLY: text or binary, with polygons, triangle strips or bare points."""

import re
import struct
from array import array
from dataclasses import dataclass, field

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.errors import InputError
from streamasym.scan.formats import parsing
from streamasym.scan.surface import Surface

_MAX_HEADER_BYTES = 1 << 20
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_CODES = {
    **dict(zip(("char", "uchar", "short", "ushort", "int", "uint", "float", "double"), "bBhHiIfd", strict=True)),
    **dict(zip(("int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64"), "bBhHiIfd", strict=True)),
}
_CORNERS = ("vertex_indices", "vertex_index")


@dataclass(frozen=True)
class _Property:
    """Codes as `struct` and numpy both spell them. Only a list has a `size_code`."""

    name: str
    code: str
    size_code: str | None


@dataclass(frozen=True)
class _Element:
    name: str
    count: int
    properties: list[_Property] = field(default_factory=list)


@dataclass(frozen=True)
class _Column:
    """A property's values, row by row, and how many each row has."""

    values: Floats
    sizes: Indices


def read_ply(data: bytes) -> Surface:
    """Read a PLY file. Text is first turned into float64, and then read as binary is."""
    if data[:3].lower() != b"ply":
        raise InputError("not a PLY file")
    if not (end := re.search(rb"\nend_header[ \t\r]*\n", data[:_MAX_HEADER_BYTES])):
        raise InputError("the file is cut short: its header has no end")
    is_text, elements = _header(data[: end.start()].decode("latin-1"))
    body = parsing.numbers(data, end.end()).view(np.uint8).data if is_text else memoryview(data)[end.end() :]
    vertices, triangles = np.empty((0, 3)), [parsing.NO_TRIANGLES]
    for element in elements:
        if not element.count or not element.properties:
            continue
        columns, length = _even_rows(body, element) or _uneven_rows(body, element)
        body = body[length:]
        if element.name == "vertex":
            if not all(axis in columns and columns[axis].values.size == element.count for axis in "xyz"):
                raise InputError("its vertices have no x, y and z")
            vertices = np.column_stack([columns[axis].values.reshape(-1) for axis in "xyz"]).astype(float)
        elif element.name in ("face", "tristrips"):
            if not (column := columns.get(_CORNERS[0]) or columns.get(_CORNERS[1])):
                raise InputError("its faces have no vertex_indices")
            corners = parsing.indices(column.values).ravel()
            if element.name == "face":
                triangles.append(parsing.polygon_triangles(corners, column.sizes))
            else:
                triangles.append(parsing.strip_triangles(np.insert(corners, np.cumsum(column.sizes), -1)))
    if len(body) if is_text else bytes(body).strip(b"\0 \r\n"):
        raise InputError(parsing.TOO_LONG)
    return Surface(vertices, np.concatenate(triangles))


def _header(text: str) -> tuple[bool, list[_Element]]:
    encoding, elements = "", []

    def code(name: str) -> str:
        return _ORDERS[encoding] + ("d" if encoding == "ascii" else _CODES[name])

    for line in text.lower().split("\n"):
        match line.split():
            case ["format", name, *_]:
                encoding = name
            case ["element", name, count]:
                elements.append(_Element(name, int(count)))
                parsing.require_counts(*((int(count), 0) if name == "vertex" else (0, int(count))))
            case ["property", "list", size, kind, name]:
                elements[-1].properties.append(_Property(name, code(kind), code(size)))
            case ["property", kind, name]:
                elements[-1].properties.append(_Property(name, code(kind), None))
            case ["element" | "property", *_]:
                raise InputError("its header is damaged")
    return encoding == "ascii", elements


def _list_size(body: memoryview, code: str, at: int) -> int:
    if at + struct.calcsize(code) > len(body):
        raise InputError(parsing.CUT_SHORT)
    (size,) = struct.unpack_from(code, body, at)
    if size < 0 or size % 1:
        raise InputError("a face has an impossible number of corners")
    return int(size)


def _even_rows(body: memoryview, element: _Element) -> tuple[dict[str, _Column], int] | None:
    """The columns and their length in bytes, or None unless every row is laid out as the first."""
    row_bytes, layout = 0, []
    for prop in element.properties:
        size = _list_size(body, prop.size_code, row_bytes) if prop.size_code else 1
        first = row_bytes + struct.calcsize(prop.size_code or "")
        layout.append((prop, size, row_bytes, first))
        row_bytes = first + size * struct.calcsize(prop.code)
    if row_bytes * element.count > len(body):
        return None
    rows = np.frombuffer(body, np.uint8, row_bytes * element.count).reshape(-1, row_bytes)
    columns = {}
    for prop, size, start, first in layout:
        if prop.size_code and (rows[:, start:first].view(prop.size_code) != size).any():
            return None
        values = rows[:, first : first + size * struct.calcsize(prop.code)].view(prop.code)
        columns[prop.name] = _Column(values, np.broadcast_to(np.intp(size), element.count))
    return columns, rows.size


def _uneven_rows(body: memoryview, element: _Element) -> tuple[dict[str, _Column], int]:
    if not any(prop.size_code for prop in element.properties):
        raise InputError(parsing.CUT_SHORT)
    steps = [(p.size_code, struct.calcsize(p.size_code or ""), struct.calcsize(p.code)) for p in element.properties]
    at, ends = 0, array("q", [0])
    for _ in range(element.count):
        for size_code, size_bytes, item_bytes in steps:
            at += size_bytes + item_bytes * (_list_size(body, size_code, at) if size_code else 1)
            ends.append(min(at, len(body)))
    if at > len(body):
        raise InputError(parsing.CUT_SHORT)
    edges, columns = np.array(ends, np.intp), {}
    for place, (prop, (_, size_bytes, item_bytes)) in enumerate(zip(element.properties, steps, strict=True)):
        if prop.name in (*_CORNERS, "x", "y", "z"):
            firsts = edges[:-1][place :: len(steps)] + size_bytes
            sizes = (edges[1:][place :: len(steps)] - firsts) // item_bytes
            at_each_byte: Floats = np.ndarray(len(body) - item_bytes + 1, prop.code, body, strides=(1,))
            columns[prop.name] = _Column(at_each_byte[parsing.runs(firsts, sizes, item_bytes)], sizes)
    return columns, at
