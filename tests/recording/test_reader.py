import contextlib
import random
import tracemalloc

import msgspec
import numpy as np
import pytest

from streamasym.errors import InputError
from streamasym.recording import container
from streamasym.recording.reader import Recording

START = len(container.SIGNATURE) + container.VERSION.size


def blocks_of(path):
    with path.open("rb") as file, contextlib.suppress(container.CutShortError):
        offset = START
        while block := container.read_block(file, offset):
            yield [block.record, container.read_picture(file, block)]
            offset = block.end


def write(path, blocks):
    with path.open("wb") as file:
        container.write_signature(file)
        for record, picture in blocks:
            container.write_block(file, record, picture)


def read_all(path):
    """The frames that could be read, and what was said of the rest."""
    frames = []
    try:
        with Recording(path) as recording:
            frames.extend(recording.take(position).pixels for position in range(len(recording)))
            return frames, recording.flaw
    except InputError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)
        return frames, str(error)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"frame,time_s\n" * 9, "not a streamasym recording"),
        (container.SIGNATURE[:9], "cut short before its first frame"),
        (container.SIGNATURE + container.VERSION.pack(2), "needs a newer streamasym"),
        (container.SIGNATURE + container.VERSION.pack(1) + b"\xff" * 99, "damaged before its first frame"),
    ],
)
def test_what_is_no_recording_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match="holds no recording"):
        Recording(tmp_path)
    (tmp_path / "recording.bin").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Recording(tmp_path)


def test_any_cut_or_damage_is_noticed_and_no_wrong_frame_is_given(kept, tmp_path):
    whole, (truth, _), rng, path = kept.read_bytes(), read_all(kept), random.Random(0), tmp_path / "mutant"
    for trial in range(150):
        at = (
            rng.randrange(len(whole))
            if trial % 2
            else rng.choice([rng.randrange(500), len(whole) - rng.randint(1, 99)])
        )
        flipped = bytes([whole[at] ^ 1 << rng.randrange(8)])
        rest = [b"", flipped + whole[at + 1 :], flipped + whole[at:], whole[at + 1 :]][trial // 2 % 4]
        path.write_bytes(whole[:at] + rest)
        frames, flaw = read_all(path)
        assert flaw and (rest or not at or "cut short" in flaw)
        assert all(np.array_equal(frame, true) for frame, true in zip(frames, truth, strict=False))


def mutate(content, rng):
    """Put an odd value somewhere within."""
    key = rng.choice(list(content) if isinstance(content, dict) else range(len(content)))
    if isinstance(content[key], dict | list) and content[key] and rng.random() < 0.8:
        mutate(content[key], rng)
    else:
        content[key] = rng.choice(
            [None, -1, 0, 2**31, 2**62, float("nan"), float("inf"), "x", b"", [], {}, [[2**40], 2**33]]
        )


def test_nonsense_under_true_checksums_is_read_or_refused_in_little_memory(kept, tmp_path):
    blocks, rng, refused = list(blocks_of(kept)), random.Random(1), 0
    tracemalloc.start()
    try:
        for _ in range(300):
            mutant = [list(block) for block in [*blocks[:3], blocks[-1]]]
            block = rng.choice(mutant)
            if block[1] and rng.random() < 0.4:
                at = rng.choice([rng.randrange(16), rng.randrange(300), rng.randrange(len(block[1]))])
                block[1] = block[1][:at] + rng.randbytes(4) + block[1][at + 4 :] * rng.randrange(2)
            else:
                record = msgspec.msgpack.decode(block[0])
                mutate(record, rng)
                block[0] = msgspec.msgpack.encode(record)
            write(tmp_path / "mutant", mutant)
            refused += read_all(tmp_path / "mutant")[1] is not None
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
    assert refused > 200
