"""Decisions as lines of JSON, written by a thread so that a stuck reader holds up nothing."""

import json
import logging
import os
import queue
import threading

import msgspec

from streamasym.checkpoint.outlet import Notice, Outlet

MAX_WAITING = 1000
CLOSE_WAIT_S = 2.0

_log = logging.getLogger(__name__)


class JsonLines(Outlet):
    """Every decision is either written or counted in a warning."""

    def __init__(self, descriptor: int = 1) -> None:
        self._descriptor = descriptor
        self._waiting: queue.SimpleQueue[Notice | None] = queue.SimpleQueue()
        self._announced = self._written = 0
        self._losing = False
        self._thread = threading.Thread(target=self._write_all, name="decisions", daemon=True)
        self._thread.start()

    def announce(self, notice: Notice) -> None:
        self._announced += 1
        if self._waiting.qsize() < MAX_WAITING:
            self._waiting.put(notice)
        else:
            self._lose(notice, "is not being read")

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join(CLOSE_WAIT_S)
        if unwritten := self._announced - self._written:
            _log.warning("%d of %d decisions were not printed; see the audit log", unwritten, self._announced)

    def _write_all(self) -> None:
        while notice := self._waiting.get():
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
