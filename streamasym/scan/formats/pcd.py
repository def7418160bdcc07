"""The Point Cloud Library's PCD: text, binary or compressed."""

import re
import struct

import numpy as np

from streamasym.core.jit import kernel
from streamasym.errors import InputError
from streamasym.scan.formats.parsing import CUT_SHORT, MAX_BYTES, NO_TRIANGLES, TOO_LONG, numbers, require_counts
from streamasym.scan.surface import Surface

_MAX_HEADER_BYTES = 1 << 16


def read_pcd(data: bytes) -> Surface:
    """Read a PCD file.

    An organised cloud, or one that was flattened, marks an empty cell with NaN for all of x, y and z.
    """
    if not (
        end := re.search(rb"\ndata[ \t]+(ascii|binary|binary_compressed)[ \t\r]*\n", data[:_MAX_HEADER_BYTES].lower())
    ):
        raise InputError("not a PCD file, or its header is cut short")
    lines = map(str.split, data[: end.start()].decode("latin-1").lower().split("\n"))
    header = {words[0]: words[1:] for words in lines if words}
    fields, height = header["fields"], int(header.get("height", ["1"])[0])
    count = int(header["points"][0]) if "points" in header else int(header["width"][0]) * height
    require_counts(count)
    if not {"x", "y", "z"} <= set(fields):
        raise InputError("its points have no x, y and z")
    axes = [fields.index(axis) for axis in "xyz"]
    repeats = [int(word) for word in header.get("count", ["1"] * len(fields))]
    kinds = [np.dtype(f"<{kind}{int(size)}") for kind, size in zip(header["type"], header["size"], strict=True)]
    body = memoryview(data)[end.end() :]
    if end[1] == b"ascii":
        kinds, body = [np.dtype(float)] * len(fields), numbers(data, end.end()).view(np.uint8).data
    widths = [kind.itemsize * repeat for kind, repeat in zip(kinds, repeats, strict=True)]
    if min(widths) < 1 or count * sum(widths) > MAX_BYTES or any(kind.kind not in "fiu" for kind in kinds):
        raise InputError("its header is damaged")
    if end[1] == b"binary_compressed":
        body = _unpacked(body, count * sum(widths))
    if len(body) < count * sum(widths):
        raise InputError(CUT_SHORT)
    if end[1] == b"ascii" and len(body) > count * sum(widths):
        raise InputError(TOO_LONG)
    if end[1] == b"binary_compressed":
        columns = [np.frombuffer(body, kinds[axis], count, count * sum(widths[:axis])) for axis in axes]
    else:
        columns = [np.ndarray(count, kinds[axis], body, sum(widths[:axis]), (sum(widths),)) for axis in axes]
    points = np.column_stack(columns).astype(float)
    empty = np.isnan(points).any(axis=1) if height > 1 else np.isnan(points).all(axis=1)
    return Surface(points[~empty], NO_TRIANGLES)


def _unpacked(body: memoryview, size: int) -> memoryview:
    if len(body) < 8 or len(body) < 8 + (packed_size := struct.unpack_from("<I", body)[0]):
        raise InputError(CUT_SHORT)
    plain = np.empty(size, np.uint8)
    if unpack_lzf(np.frombuffer(body, np.uint8, packed_size, 8), plain) != size:
        raise InputError("its compressed points are damaged")
    return plain.data


@kernel
def unpack_lzf(packed: np.ndarray, plain: np.ndarray) -> int:
    """Fills `plain` and returns how many bytes it wrote, or -1 if the stream leads outside either array."""
    read = written = 0
    while read < len(packed):
        control = np.int64(packed[read]).item()
        read += 1
        if control < 32:
            length = control + 1
            if read + length > len(packed) or written + length > len(plain):
                return -1
            for step in range(length):
                plain[written + step] = packed[read + step]
            read += length
        else:
            length = (control >> 5) + 2
            if length == 9 and read < len(packed):
                length += np.int64(packed[read]).item()
                read += 1
            if read == len(packed):
                return -1
            source = written - ((control & 31) << 8) - np.int64(packed[read]).item() - 1
            read += 1
            if source < 0 or written + length > len(plain):
                return -1
            for step in range(length):
                plain[written + step] = plain[source + step]
        written += length
    return written
