"""Claims from a badge reader that types a line, as a keyboard would."""

import contextlib
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from streamasym.pipeline.sink import Sink

# More than any name takes, so that a line that is cut here names nobody.
MAX_LINE_BYTES = 4096


class BadgeReader(Sink):
    """Takes a claim from each line, from the first frame on. The end of the input ends only the reading."""

    def __init__(self, claim: Callable[[str], object], descriptor: int = 0) -> None:
        self._claim, self._descriptor = claim, descriptor

    def begin(self, folder: Path | None) -> None:
        # A background job that reads its terminal would be suspended, and the door with it.
        if hasattr(signal, "SIGTTIN"):
            signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        threading.Thread(target=self._read, name="badge", daemon=True).start()

    def _read(self) -> None:
        with contextlib.suppress(OSError):
            for line in _lines(self._descriptor):
                if line:
                    self._claim(line[:MAX_LINE_BYTES].decode("utf-8-sig", errors="replace"))


def _lines(descriptor: int) -> Iterator[bytes]:
    """A text file would hold back a line that ends in a bare carriage return, as many readers' do."""
    rest = b""
    while typed := os.read(descriptor, MAX_LINE_BYTES):
        *lines, rest = re.split(rb"[\r\n]", rest[:MAX_LINE_BYTES] + typed)
        yield from lines
    yield rest
