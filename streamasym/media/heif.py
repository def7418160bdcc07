"""Finds the mirror property of a HEIF picture (ISO/IEC 23008-12), which the decoder applies and does not tell of."""

import struct
from collections.abc import Iterator


def is_shown_mirrored(content: bytes) -> bool:
    """Whether the primary picture has an `imir` property, in a file that the decoder has accepted."""
    meta = _boxes_in(_boxes_in(memoryview(content))[b"meta"][4:])
    primary = int.from_bytes(meta[b"pitm"][4:])
    boxes = list(_boxes(meta[b"iprp"]))
    kinds = dict(enumerate((kind for kind, _ in _boxes(dict(boxes)[b"ipco"])), start=1))
    own = [kinds.get(place) for kind, body in boxes if kind == b"ipma" for place in _properties_of(primary, body)]
    return own.count(b"imir") % 2 == 1


def _boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Each box's type and body. A size of 1 is followed by the real one, and a size of 0 runs to the end."""
    while len(data) >= 8:
        size, kind = struct.unpack_from(">I4s", data)
        start, end = (16, int.from_bytes(data[8:16])) if size == 1 else (8, size or len(data))
        yield kind, data[start:end]
        data = data[max(start, end) :]


def _boxes_in(data: memoryview) -> dict[bytes, memoryview]:
    """The first box of each type."""
    return dict(reversed(list(_boxes(data))))


def _properties_of(item: int, ipma: memoryview) -> Iterator[int]:
    """The places of an item's properties, from 1. The top bit of each only marks it as essential."""
    id_bytes, (place_bytes, mask) = 4 if ipma[0] else 2, (2, 0x7FFF) if ipma[3] & 1 else (1, 0x7F)
    entries = ipma[8:]
    while len(entries) > id_bytes:
        start = id_bytes + 1
        end = start + entries[id_bytes] * place_bytes
        if int.from_bytes(entries[:id_bytes]) == item:
            yield from (int.from_bytes(entries[at : at + place_bytes]) & mask for at in range(start, end, place_bytes))
        entries = entries[end:]
