"""dlib holds the interpreter's lock while it works, so a live run hands it to a process of low priority.

A chip goes in on standard input and its descriptor comes out on standard output. The process ends with its input,
and so with its parent.
"""

import contextlib
import os
import signal
import subprocess
import sys

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.errors import PipelineError
from streamasym.identity.descriptor import NETWORK

DESCRIPTOR_BYTES = NETWORK.LENGTH * 4
CHIP_BYTES = 3 * NETWORK.CHIP_PX**2
NICENESS = 10


class EmbeddingProcess:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )

    def embed(self, chip: Pixels) -> Floats:
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(OSError, ValueError):
            self._process.stdin.write(chip.tobytes())
            self._process.stdin.flush()
            if len(answer := self._process.stdout.read(DESCRIPTOR_BYTES)) == DESCRIPTOR_BYTES:
                return np.frombuffer(answer, np.float32).copy()
        raise PipelineError("the verifier's embedding process died")

    def close(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError), self._process:
            pass


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # It loads while the verifier does, and before this process starts to give way.
    NETWORK.load()
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    while len(chip := sys.stdin.buffer.read(CHIP_BYTES)) == CHIP_BYTES:
        pixels = np.frombuffer(bytearray(chip), np.uint8).reshape(NETWORK.CHIP_PX, -1, 3)
        sys.stdout.buffer.write(NETWORK.embed(pixels).tobytes())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
