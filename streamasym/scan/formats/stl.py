"""STL, binary or text. Its repeated corners are joined into shared vertices."""

import re

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.errors import InputError
from streamasym.scan.formats.parsing import CUT_SHORT, TOO_LONG, blocks, distinct_rows, keyword_points, require_counts
from streamasym.scan.surface import Surface

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def read_stl(data: bytes) -> Surface:
    """Read an STL file. A binary file may begin with "solid" too, but its count of facets holds a zero byte."""
    if data[:256].lstrip().lower().startswith(b"solid") and b"\0" not in data[:_HEADER_BYTES]:
        return _text(data)
    count = int.from_bytes(data[80:_HEADER_BYTES], "little")
    spare_bytes = len(data) - _HEADER_BYTES - count * _FACET.itemsize
    if spare_bytes < 0:
        raise InputError(f"not an STL file, or {CUT_SHORT}")
    if spare_bytes >= _FACET.itemsize and data[-spare_bytes:].strip(b"\0"):
        raise InputError(TOO_LONG)
    require_counts(faces=count)
    return _joined(np.frombuffer(data, _FACET, count, _HEADER_BYTES)["corners"].reshape(-1, 3))


def _text(data: bytes) -> Surface:
    if b"endsolid" not in data[-1024:].lower().replace(b" ", b""):
        raise InputError("the file is cut short: it does not end with 'endsolid'")
    parts, count = [], 0
    for block in blocks(data):
        # A corner is written about six times, and reading numbers is the slow step.
        lines = re.findall(rb"vertex[ \t]+[-+.\dni].*", block if b"vertex" in block else block.lower())
        firsts: dict[bytes, int] = {}
        order = np.fromiter(map(firsts.setdefault, lines, range(len(lines))), np.intp, len(lines))
        places = np.cumsum(order == np.arange(len(order))) - 1
        parts.append(keyword_points(b"\n".join(firsts))[places[order]])
        count += len(order)
        require_counts(faces=count // 3)
    if count % 3:
        raise InputError("a facet does not have three vertices")
    return _joined(np.concatenate(parts))


def _joined(corners: Floats) -> Surface:
    vertices, numbers = distinct_rows(corners)
    return Surface(vertices.astype(float), numbers.reshape(-1, 3))
