"""Wavefront OBJ. Only `v` and `f` lines are read, so materials and textures may be missing."""

import re

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.errors import InputError
from streamasym.scan.formats.parsing import NO_TRIANGLES, blocks, keyword_points, polygon_triangles, require_counts
from streamasym.scan.surface import Surface

_NEWLINE, _SPACE = b"\n "
_MAX_DIGITS = 10
_MIN_SHARE_USED = 0.99


def read_obj(data: bytes) -> Surface:
    """Read an OBJ file. OBJ declares no counts, so a file cut exactly between two lines may pass for whole."""
    if b"\0" in data[:1024]:
        raise InputError("not an OBJ file in plain or UTF-8 text")
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    vertices: list[Floats] = [np.empty((0, 3))]
    triangles, vertex_count, triangle_count = [NO_TRIANGLES], 0, 0
    for block in blocks(data):
        text, starts = _lines(block)
        lengths = np.diff(starts, append=len(text))
        keyword = np.where(text[np.minimum(starts + 1, len(text) - 1)] <= _SPACE, text[starts], 0)
        is_vertex, is_face = keyword == ord("v"), keyword == ord("f")
        if is_vertex.any():
            vertices.append(keyword_points(text[np.repeat(is_vertex, lengths)].tobytes()))
        if is_face.any():
            before = vertex_count + np.cumsum(is_vertex)[is_face]
            triangles.append(_triangles(text[np.repeat(is_face, lengths)], np.cumsum(lengths[is_face]), before))
            triangle_count += len(triangles[-1])
        vertex_count += int(is_vertex.sum())
        require_counts(vertex_count, triangle_count)
    surface = Surface(np.concatenate(vertices), np.concatenate(triangles))
    _check_end(data, surface)
    return surface


def _lines(block: bytes) -> tuple[np.ndarray, Indices]:
    """The text without comments, continuations and indents, and where its lines start."""
    if b"#" in block:
        block = re.sub(rb"#.*", b"", block)
    if b"\\" in block:
        block = re.sub(rb"\\\r?\n", b" ", block)
    text = np.frombuffer(block + b"\n", np.uint8)
    starts = np.concatenate([[0], np.flatnonzero(text[:-1] == _NEWLINE) + 1])
    if np.isin(text[starts], list(b" \t")).any():
        return _lines(re.sub(rb"\n[ \t]+", b"\n", block.lstrip()))
    return text, starts


def _triangles(text: np.ndarray, line_ends: Indices, vertices_before: Indices) -> Indices:
    """Reads the leading integer of every corner at once, digit by digit."""
    at = np.flatnonzero((text[:-1] <= _SPACE) & (text[1:] > _SPACE) & (text[:-1] != _NEWLINE)) + 1
    sizes = np.diff(np.searchsorted(at, line_ends), prepend=0)
    backward = text[at] == ord("-")
    at += backward
    values = np.zeros(len(at), np.intp)
    for _ in range(_MAX_DIGITS):
        digits = text[at] - np.uint8(ord("0"))
        if not (going := digits < 10).any():
            break
        values = np.where(going, values * 10 + digits, values)
        at += going
    if sizes.min() < 3 or not values.all() or ((text[at] > _SPACE) & (text[at] != ord("/"))).any():
        raise InputError("a face is not three or more vertex numbers from 1 up; the file is damaged or cut short")
    return polygon_triangles(np.where(backward, np.repeat(vertices_before, sizes) - values, values - 1), sizes)


def _check_end(data: bytes, surface: Surface) -> None:
    """A last line with no line break is taken for a cut one, unless the faces use the vertices."""
    if not len(surface.triangles) and re.search(rb"\nvt\s", data):
        raise InputError("the file seems cut short: it has texture coordinates but no faces")
    if data[data.rfind(b"\n") + 1 :].lstrip().startswith((b"f", b"v")):
        used = np.isin(np.arange(len(surface.vertices)), surface.triangles)
        if used.sum() < _MIN_SHARE_USED * len(used):
            raise InputError("the file seems cut short within its last line; if it is whole, end it with a line break")
