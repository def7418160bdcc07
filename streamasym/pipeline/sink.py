"""Where a run's results go: the one interface of files, window, console, recorder and door, and their slow writes."""

import contextlib
import queue
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from streamasym.pipeline.events import RunEnded
from streamasym.pipeline.messages import Ready
from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.supervisor import Pipeline


class Sink:
    """Follows a run. Each method is called from the run's thread, in this order, and does nothing unless overridden.

    No sink may count on being called before or after another. One that feeds others owns them, as the door does.
    """

    def connect(self, pipeline: Pipeline | None, ready: Ready) -> None:
        """The source is open, and no frame has come yet. There is no pipeline in a run of one process."""

    def begin(self, folder: Path | None) -> None:
        """The first frame has come, and the `--out` folder, if there is one, may be written."""

    def add(self, result: FrameResult) -> None:
        """Each result, with its events. Time spent here holds up the run, and its arrays last only for the call."""

    def idle(self) -> None:
        """About 20 times a second while no result comes."""

    def close(self) -> None:
        """No more frames will come. It is always called, however the run ends."""

    def end(self, ended: RunEnded) -> None:
        """How a run that began has ended. It comes after every sink has closed, since closing can fail too."""


class SinkGroup(Sink):
    """Several sinks as one. Each is closed once and told of the end, even if another fails at that."""

    def __init__(self, sinks: Sequence[Sink]) -> None:
        self._sinks, self._closing = sinks, contextlib.ExitStack()
        for sink in sinks:
            self._closing.callback(sink.close)

    def connect(self, pipeline: Pipeline | None, ready: Ready) -> None:
        for sink in self._sinks:
            sink.connect(pipeline, ready)

    def begin(self, folder: Path | None) -> None:
        for sink in self._sinks:
            sink.begin(folder)

    def add(self, result: FrameResult) -> None:
        for sink in self._sinks:
            sink.add(result)

    def idle(self) -> None:
        for sink in self._sinks:
            sink.idle()

    def close(self) -> None:
        self._closing.close()

    def end(self, ended: RunEnded) -> None:
        with contextlib.ExitStack() as ending:
            for sink in self._sinks:
                ending.callback(sink.end, ended)


class BackgroundWriter:
    """Does a sink's slow writes in order on one thread, so that they cost a live source no frames.

    The first failure is raised, once, by a later `catch_up` or `close`. The writes after it are still tried.
    """

    def __init__(self, name: str, max_waiting: int) -> None:
        self._max_waiting, self._waiting = max_waiting, 0
        self._writes: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._progress = threading.Condition()
        self._failure: BaseException | None = None
        self._has_failed = False
        # A write that is stuck must not keep the interpreter from exiting.
        self._thread = threading.Thread(target=self._write_all, name=name, daemon=True)

    @property
    def is_full(self) -> bool:
        """For a sink that would rather lose a write than wait."""
        return self._waiting >= self._max_waiting

    def submit(self, write: Callable[..., object], *arguments: Any) -> None:
        """Queue a write. It never waits and never raises."""
        with self._progress:
            self._waiting += 1
        self._writes.put(partial(write, *arguments))
        if self._thread.ident is None:
            self._thread.start()

    def catch_up(self) -> None:
        """Wait until no more than `max_waiting` writes are left, which bounds the memory that they hold."""
        with self._progress:
            self._progress.wait_for(lambda: self._waiting <= self._max_waiting)
        self._raise_failure()

    def close(self, timeout_s: float | None = None) -> None:
        """Wait for every write."""
        self._writes.put(None)
        if self._thread.is_alive():
            self._thread.join(timeout_s)
        self._raise_failure()

    def _raise_failure(self) -> None:
        if (failure := self._failure) is not None:
            self._failure = None
            raise failure

    def _write_all(self) -> None:
        while write := self._writes.get():
            try:
                write()
            except BaseException as error:
                if not self._has_failed:
                    self._has_failed, self._failure = True, error
            del write  # It may hold a frame.
            with self._progress:
                self._waiting -= 1
                self._progress.notify()
