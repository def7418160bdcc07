"""Writes a run's recording while it goes on."""

import contextlib
import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

from streamasym.checkpoint.events import DoorEvent
from streamasym.checkpoint.settings import DoorSettings
from streamasym.core.arrays import Pixels
from streamasym.errors import InputError
from streamasym.pipeline.attachment import Attachment
from streamasym.pipeline.messages import Ready, encoder
from streamasym.pipeline.results import FrameResult, observations
from streamasym.pipeline.settings import RunSettings
from streamasym.pipeline.supervisor import Pipeline
from streamasym.recording.container import write_block, write_signature
from streamasym.recording.lossless import compress
from streamasym.recording.records import RECORDING_FILE, Closing, Opening, Record, Shot

# Records that may wait for the disk before the run waits too. A live run then drops frames before it processes them.
MOST_WAITING = 8


class Recorder(Attachment):
    """Keeps every processed frame in the `--out` folder. A failed write is raised, once, by a later call."""

    def __init__(self, settings: RunSettings, door: DoorSettings | None = None) -> None:
        self._settings, self._door = settings, door
        self._encoder = encoder()
        self._writer = ThreadPoolExecutor(1, "recorder")
        self._waiting: deque[Future[None]] = deque()
        self._early: list[Record | DoorEvent] = []
        self._file: BinaryIO | None = None
        self._path = Path(RECORDING_FILE)
        self._broken = False

    def connect(self, pipeline: Pipeline, ready: Ready) -> None:
        self._early.insert(0, opening_of(self._settings, self._door, ready))

    def begin(self, folder: Path | None) -> None:
        if folder is None:
            raise InputError("--record needs --out DIR")
        self._path = folder / RECORDING_FILE
        with self._writing():
            self._file = open(self._path, "xb", opener=lambda path, flags: os.open(path, flags, 0o600))  # noqa: SIM115
            write_signature(self._file)
        for record in self._early:
            self._put(record)

    def note(self, event: DoorEvent) -> None:
        """Takes a door's events in order, each before the `add` of its frame. It never waits and never raises."""
        if self._file is None:
            self._early.append(event)
        elif not self._file.closed:
            self._put(event)

    def add(self, result: FrameResult) -> None:
        self._collect(MOST_WAITING - 1)
        self._put(shot_of(result), result.pixels.copy())

    def idle(self) -> None:
        self._collect(MOST_WAITING)

    def close(self) -> None:
        if self._file is None or self._file.closed:
            return
        try:
            self._put(Closing())
            self._collect(0)
            if not self._broken:
                with self._writing():
                    os.fsync(self._file.fileno())
        finally:
            self._writer.shutdown()
            # All was flushed, unless a write has failed and said so.
            with contextlib.suppress(OSError):
                self._file.close()

    def _put(self, record: Record | DoorEvent, pixels: Pixels | None = None) -> None:
        self._waiting.append(self._writer.submit(self._write, self._encoder.encode(record), pixels))

    def _collect(self, most_left: int) -> None:
        while self._waiting and (self._waiting[0].done() or len(self._waiting) > most_left):
            self._waiting.popleft().result()

    def _write(self, record: bytes, pixels: Pixels | None) -> None:
        if self._file and not self._broken:
            with self._writing():
                write_block(self._file, record, b"" if pixels is None else compress(pixels))

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._broken = True
            raise InputError(f"{self._path}: cannot be written ({error.strerror or error})") from error


def opening_of(settings: RunSettings, door: DoorSettings | None, ready: Ready) -> Opening:
    """The source is known by its printable name alone, since what was typed may hold a password."""
    return Opening(
        made_by=f"streamasym {version('streamasym')}",
        started_utc=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        source_name=ready.source_name,
        live=ready.live,
        fps=ready.fps,
        mirrored=settings.mirrored,
        gallery=os.fsencode(settings.gallery.absolute()) if settings.gallery else None,
        matchers=settings.matching.matchers,
        fmr=settings.matching.fmr,
        recheck_s=settings.recheck_s,
        points=None if settings.points is None else [(float(x), float(y)) for x, y in settings.points],
        door=door,
    )


def shot_of(result: FrameResult) -> Shot:
    """All of a result but its pixels, and the normalised faces that are cut from them."""
    return Shot(
        frame=result.frame,
        time_s=result.time_s,
        width=result.pixels.shape[1],
        height=result.pixels.shape[0],
        latency_ms=result.latency_ms,
        frames_dropped=result.frames_dropped,
        resumed=result.resumed,
        faces=observations(result.faces),
        verdicts=[face.verdict for face in result.faces],
        verifier_step=result.verifier_step,
    )
