import os
import queue

from streamasym.checkpoint.badge import MAX_LINE_BYTES, BadgeReader


def test_a_line_is_a_claim_as_soon_as_it_ends():
    (reading, writing), claims = os.pipe(), queue.Queue()
    BadgeReader(claims.put, reading).begin(None)
    for typed, claim in [
        (b"0042\r", "0042"),
        ("\nZoë\r\n".encode(), "Zoë"),
        (b"\xff\n", "\ufffd"),
        (b"x" * 200_000 + b"0042\n", "x" * MAX_LINE_BYTES),
    ]:
        os.write(writing, typed)
        assert claims.get(timeout=30) == claim
    os.write(writing, b"last")
    os.close(writing)
    assert claims.get(timeout=30) == "last"
    os.close(reading)
