"""What the readers share: limits, numbers from text, triangles from polygons and strips, and repeated rows."""

import codecs
import io
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Array, Element, Floats, Indices
from streamasym.errors import InputError
from streamasym.media.files import File

MAX_BYTES = 1_000_000_000
MAX_VERTICES = 5_000_000
MAX_FACES = 10_000_000
CUT_SHORT = "the file is cut short: it holds less than its header declares"
TOO_LONG = "the file is damaged: it holds more than its header declares"
NO_SUCH_VERTEX = "a face refers to a vertex that the file does not have"
NO_TRIANGLES: Indices = np.empty((0, 3), np.intp)
# What a header of the wrong shape raises as it is taken apart.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RuntimeError)
_BLOCK_BYTES = 1 << 20
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def scan_bytes(path: File) -> bytes:
    if isinstance(path, Path) and path.stat().st_size > MAX_BYTES:
        raise InputError(f"larger than {MAX_BYTES // 10**6:,} MB, which is the limit for a scan")
    with path.open("rb") as file:
        return file.read().removeprefix(codecs.BOM_UTF8)


def require_counts(vertices: int = 0, faces: int = 0) -> None:
    """Refuse more vertices or faces than the limits. To be called before room is made for them."""
    for count, most, what in ((vertices, MAX_VERTICES, "vertices"), (faces, MAX_FACES, "faces")):
        if count < 0:
            raise InputError(f"declares a negative number of {what}")
        if count > most:
            raise InputError(f"has more than {most:,} {what}, which is the limit")


def blocks(data: bytes, start: int = 0) -> Iterator[bytes]:
    """Whole lines, a megabyte at a time, which keeps working arrays small. A backslash continues a line."""
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK_BYTES) + 1
        while end and data.endswith((b"\\\n", b"\\\r\n"), 0, end):
            end = data.find(b"\n", end) + 1
        yield data[start : end or None]
        start = end or len(data)


def numbers(data: bytes, start: int = 0) -> Floats:
    """Every word of the text, as float64."""
    parts = [np.empty(0)]
    for block in blocks(data, start):
        if block.isspace():
            continue
        whole = not block.translate(None, b"0123456789 \t\r\n")
        with warnings.catch_warnings(action="error", category=DeprecationWarning):
            try:
                parts.append(np.fromstring(block, np.int64 if whole else float, sep=" "))
            except (ValueError, DeprecationWarning) as error:
                raise InputError("holds something that is not a number among its coordinates or faces") from error
    return np.concatenate(parts)


def keyword_points(lines: bytes) -> Floats:
    """From lines of a keyword, x, y, z and perhaps more."""
    if not lines:
        return np.empty((0, 3))
    try:
        return np.loadtxt(io.BytesIO(lines), usecols=(1, 2, 3), ndmin=2, comments=None, encoding="latin-1")
    except ValueError as error:
        raise InputError("a vertex is not three numbers; the file is damaged or cut short") from error


def indices(values: Floats | Indices) -> Indices:
    """Refuses what a cast would round."""
    whole = values.astype(np.intp)
    if values.dtype.kind == "f" and (whole != values).any():
        raise InputError("a face has an index that is not a whole number")
    return whole


def runs(starts: Indices, lengths: Indices, step: int = 1) -> Indices:
    """Ranges, end to end."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths) * step, lengths) + np.arange(lengths.sum()) * step


def polygon_triangles(corners: Indices, sizes: Indices) -> Indices:
    """A fan over each polygon, whose corners are given end to end."""
    if (sizes == 3).all():
        return corners.reshape(-1, 3)
    firsts, counts = np.cumsum(sizes) - sizes, np.maximum(sizes - 2, 0)
    require_counts(faces=int(counts.sum()))
    seconds = runs(firsts + 1, counts)
    return np.column_stack([corners[np.repeat(firsts, counts)], corners[seconds], corners[seconds + 1]])


def strip_triangles(corners: Indices) -> Indices:
    """The triangles of strips. An index of -1 starts a new strip."""
    a, b, c = corners[:-2], corners[1:-1], corners[2:]
    real = (a != -1) & (b != -1) & (c != -1) & (a != b) & (b != c) & (a != c)
    place = np.arange(len(a))
    odd = (place - np.maximum.accumulate(np.where(a == -1, place + 1, 0))) % 2 == 1
    return np.column_stack([np.where(odd, b, a)[real], np.where(odd, a, b)[real], c[real]])


def distinct_rows(rows: Array[Element]) -> tuple[Array[Element], Indices]:
    """The distinct rows of an (n, 3) array in order of first appearance, and each row's place among them.

    Sorting by a hash is many times faster than `np.unique` over rows. A collision only leaves a repeat in.
    """
    key = np.zeros(len(rows), np.uint64)
    for column, mixer in zip(rows.T, _MIXERS, strict=True):
        key ^= column.view(f"u{column.itemsize}")
        key ^= key >> np.uint64(32)
        key *= mixer
    order = np.argsort(key)
    new = np.zeros(len(rows), bool)
    new[:1] = True
    for column in rows.T:
        values = column[order]
        new[1:] |= values[1:] != values[:-1]
    firsts = np.minimum.reduceat(order, np.flatnonzero(new))
    kept = np.zeros(len(rows), bool)
    kept[firsts] = True
    places = np.empty_like(order)
    places[order] = (np.cumsum(kept) - 1)[firsts][np.cumsum(new) - 1]
    return rows[kept], places
