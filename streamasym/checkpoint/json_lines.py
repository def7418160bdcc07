"""Decisions as lines of JSON, written by a thread so that a stuck reader holds up nothing."""

import json
import logging
import os

import msgspec

from streamasym.checkpoint.outlet import Notice, Outlet
from streamasym.pipeline.sink import BackgroundWriter

MAX_WAITING = 1000
CLOSE_WAIT_S = 2.0

_log = logging.getLogger(__name__)


class JsonLines(Outlet):
    """Prints the door's decisions. Each is either written or counted in a warning."""

    def __init__(self, descriptor: int = 1) -> None:
        self._descriptor = descriptor
        self._writer = BackgroundWriter("decisions", MAX_WAITING)
        self._announced = self._written = 0
        self._losing = False

    def announce(self, notice: Notice) -> None:
        self._announced += 1
        if self._writer.is_full:
            self._lose(notice, "is not being read")
        else:
            self._writer.submit(self._write, notice)

    def close(self) -> None:
        self._writer.close(CLOSE_WAIT_S)
        if unwritten := self._announced - self._written:
            _log.warning("%d of %d decisions were not printed; see the audit log", unwritten, self._announced)

    def _write(self, notice: Notice) -> None:
        line = f"{json.dumps(msgspec.to_builtins(notice))}\n".encode()
        try:
            # A thread stuck in sys.stdout would hold its lock, and the interpreter could not exit.
            while line:
                line = line[os.write(self._descriptor, line) :]
            self._written, self._losing = self._written + 1, False
        except OSError as error:
            self._lose(notice, f"cannot be written ({error.strerror})")

    def _lose(self, notice: Notice, cause: str) -> None:
        if not self._losing:
            self._losing = True
            _log.warning("standard output %s: from entry %s, decisions are only in the audit log", cause, notice.entry)
