"""Prints events, a line each, from a thread, so that a slow reader costs a live run no frames."""

import logging
import os
import time

from streamasym.pipeline.sink import BackgroundWriter
from streamasym.pipeline.supervisor import POLL_S, Stop

MAX_WAITING = 5000
CLOSE_WAIT_S = 2.0

_log = logging.getLogger(__name__)


class Printer:
    """Loses the lines beyond `MAX_WAITING`, unless it is told to wait for its reader.

    Output that cannot be written ends the run, unless that is `unattended`, as a door is.
    """

    def __init__(self, descriptor: int = 1, *, unattended: bool = False) -> None:
        self._stop = Stop(asked=True)
        self._descriptor, self._unattended = descriptor, unattended
        self._writer = BackgroundWriter("events", MAX_WAITING)
        self._sent = self._written = 0
        self._is_broken = False

    def wait_for_reader(self, until: Stop) -> None:
        """From now on lose no line, as suits a file, until the run is asked to stop."""
        self._stop = until

    def send(self, event: bytes, *, is_last: bool = False) -> None:
        self._sent += 1
        while self._writer.is_full and not self._stop.asked:
            time.sleep(POLL_S)
        if is_last or not self._writer.is_full:
            self._writer.submit(self._write, event + b"\n")
            if not is_last:
                self._writer.catch_up()

    def close(self) -> None:
        self._writer.close(CLOSE_WAIT_S if self._stop.asked else None)
        if (lost := self._sent - self._written) and not self._is_broken:
            _log.warning("%d of %d events were not printed, as standard output was not read", lost, self._sent)

    def _write(self, line: bytes) -> None:
        if self._is_broken:
            return
        try:
            # A thread stuck in sys.stdout would hold its lock, and the interpreter could not exit.
            while line:
                line = line[os.write(self._descriptor, line) :]
            self._written += 1
        except OSError as error:
            self._is_broken = True
            if not self._unattended:
                raise
            _log.warning("standard output cannot be written (%s), so no more events are printed", error.strerror)
