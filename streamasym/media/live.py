"""Keep up with a live source by holding only its newest frame."""

import threading
import time
from dataclasses import dataclass
from typing import Protocol, Self

from streamasym.media.frame import Frame
from streamasym.media.source import Source

_JOIN_S = 0.2


@dataclass(frozen=True, slots=True)
class TimedFrame:
    """A frame, and `time.perf_counter()` at the moment it became available. `slot` was lent for it."""

    frame: Frame
    read_at_s: float
    slot: int | None = None


class Lender(Protocol):
    """Sets the source's `room` before each read, and takes that slot back if the frame is never taken."""

    def lend(self) -> int | None: ...

    def give_back(self, slot: int) -> None: ...


class LatestFrame:
    """Drains a source on a thread, so that a slow reader gets fresh frames and not a backlog.

    With `paced`, each frame is held back until its `time_s`, which plays a file as if it were a camera.
    Frames before `skip_s` are passed over.
    """

    def __init__(self, source: Source, *, paced: bool, skip_s: float = 0.0, lender: Lender | None = None) -> None:
        self.frames_read = 0
        self.frames_dropped = 0
        """Frames replaced by a newer one before they were taken."""
        self._source, self._lender = source, lender
        self._paced, self._skip_s = paced, skip_s
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._newest: TimedFrame | None = None
        self._ending: Exception | None = None
        self._thread = threading.Thread(target=self._drain, name="latest-frame", daemon=True)
        self._thread.start()

    def take(self, timeout_s: float) -> TimedFrame | None:
        """The newest frame not yet taken, or None if none comes in time.

        After the last frame, raises EOFError, or the error that ended the source.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self._ending, timeout_s)
            newest, self._newest = self._newest, None
            if newest is None and self._ending is not None:
                raise self._ending
            return newest

    def close(self) -> None:
        """Stop, and close the source, without waiting for a read that blocks."""
        self._closing.set()
        self._end(EOFError(self._source.name))
        self._source.close()
        self._thread.join(_JOIN_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _drain(self) -> None:
        start_s, slot = None, self._lender.lend() if self._lender else None
        try:
            for frame in self._source:
                if frame.time_s < self._skip_s:
                    continue
                if self._paced:
                    if start_s is None:
                        start_s = time.perf_counter() - frame.time_s
                    self._closing.wait(start_s + frame.time_s - time.perf_counter())
                with self._changed:
                    if self._closing.is_set():
                        return
                    self.frames_read += 1
                    dropped, self._newest = self._newest, TimedFrame(frame, time.perf_counter(), slot)
                    self.frames_dropped += dropped is not None
                    self._changed.notify_all()
                if self._lender:
                    if dropped and dropped.slot is not None:
                        self._lender.give_back(dropped.slot)
                    slot = self._lender.lend()
        except Exception as error:
            self._end(error)
        else:
            self._end(EOFError(self._source.name))

    def _end(self, ending: Exception) -> None:
        with self._changed:
            self._ending = self._ending or ending
            self._changed.notify_all()
