"""Geomview OFF, as text, with or without colours and normals."""

import re

import numpy as np

from streamasym.core.arrays import Indices
from streamasym.errors import InputError
from streamasym.scan.formats import parsing
from streamasym.scan.surface import Surface

_HEADER = re.compile(rb"\s*(?:ST)?C?N?OFF\s*(\d+)\s+(\d+).*\n", re.IGNORECASE)


def read_off(data: bytes) -> Surface:
    """Read an OFF file. Each vertex and face has a line, on which anything after the geometry is passed over."""
    if b"#" in data:
        data = re.sub(rb"#.*", b"", data)
    if not (header := _HEADER.match(data)):
        raise InputError("not an OFF file in text form")
    vertex_count, face_count = map(int, header.groups())
    parsing.require_counts(vertex_count, face_count)
    values = parsing.numbers(data, header.end())
    widths = np.concatenate([np.empty(0, np.intp), *map(_words_per_line, parsing.blocks(data, header.end()))])
    if len(widths) < vertex_count + face_count:
        raise InputError(parsing.CUT_SHORT)
    if len(widths) > vertex_count + face_count:
        raise InputError(parsing.TOO_LONG)
    starts = np.cumsum(widths) - widths
    sizes = parsing.indices(values[starts[vertex_count:]])
    if (widths[:vertex_count] < 3).any() or ((sizes < 0) | (sizes >= widths[vertex_count:])).any():
        raise InputError("a vertex or face lacks numbers; the file is damaged or cut short")
    corners = parsing.indices(values[parsing.runs(starts[vertex_count:] + 1, sizes)])
    return Surface(values[starts[:vertex_count, None] + np.arange(3)], parsing.polygon_triangles(corners, sizes))


def _words_per_line(block: bytes) -> Indices:
    text = np.frombuffer(block + b"\n", np.uint8)
    blank = text <= ord(" ")
    word_ends = np.flatnonzero(blank[1:] & ~blank[:-1])
    counts = np.diff(np.searchsorted(word_ends, np.flatnonzero(text == ord("\n"))), prepend=0)
    return counts[counts > 0]
