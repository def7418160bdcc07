"""Writes a run's rows, best frames and summary as the results come in."""

import contextlib
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from streamasym.core.arrays import Pixels
from streamasym.media.images import write_image
from streamasym.outputs.folder import writing
from streamasym.outputs.rows import FRAME_COLUMNS, frame_rows
from streamasym.outputs.summary import RunCounter, RunSummary, TrackSummary
from streamasym.outputs.tables import Table, write_json
from streamasym.pipeline.results import FaceResult, FrameResult

FRAMES_FILE, SUMMARY_FILE, VIDEO_FILE = "frames.csv", "summary.json", "overlay.mp4"
RUN_FILES = (FRAMES_FILE, SUMMARY_FILE, VIDEO_FILE, "tracks/track-*")
FLUSH_EVERY_S = 0.25
# Ended tracks that may wait for the disk, each with a frame in memory, before the run waits too.
MOST_WAITING = 8


@dataclass
class _OpenTrack:
    summary: TrackSummary
    best_pixels: Pixels


class RunFiles:
    """With no folder it only counts, and stores nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._table = Table(folder / FRAMES_FILE, FRAME_COLUMNS) if folder else None
        self._counter = RunCounter()
        self._tracks: list[TrackSummary] = []
        self._open: dict[int, _OpenTrack] = {}
        self._saver = ThreadPoolExecutor(1)
        self._saving: list[Future[None]] = []
        self._flushed_s = 0.0

    def add(self, result: FrameResult) -> None:
        if self._table:
            for row in frame_rows(result):
                self._table.add(row)
            if time.monotonic() - self._flushed_s > FLUSH_EVERY_S:
                self._flushed_s = time.monotonic()
                self._table.flush()
        self._counter.add(result)
        for number in self._open.keys() - {face.track for face in result.faces}:
            self._end_track(number)
        for face in result.faces:
            self._note(face, result)

    def finish(self, source: str, ended: str) -> RunSummary:
        """Save whatever can still be saved, even if one part fails."""
        summary = self._counter.summarise(source, ended, self._tracks)
        with contextlib.ExitStack() as last_steps:
            if self._folder and self._table:
                path = self._folder / SUMMARY_FILE
                last_steps.callback(lambda: write_json(path, msgspec.to_builtins(summary)))
                last_steps.callback(self._table.close)
            last_steps.enter_context(self._saver)
            for number in list(self._open):
                self._end_track(number)
            for saving in self._saving:
                saving.result()
        return summary

    def _note(self, face: FaceResult, result: FrameResult) -> None:
        if face.track not in self._open:
            self._tracks.append(TrackSummary(face.track, result.frame, result.frame, result.frame))
            self._open[face.track] = _OpenTrack(self._tracks[-1], result.pixels)
        track = self._open[face.track]
        track.summary.last_frame, track.summary.verdict = result.frame, face.verdict
        if face.is_best:
            track.best_pixels = result.pixels.copy()
            track.summary.best_frame, track.summary.best_quality = result.frame, round(float(face.quality.score), 4)
            corners = np.concatenate([face.points[:, :2].min(axis=0), face.points[:, :2].max(axis=0)])
            track.summary.best_box = np.rint(corners).astype(int).tolist()

    def _end_track(self, number: int) -> None:
        track = self._open.pop(number)
        if self._folder:
            self._saving.append(self._saver.submit(_save_track, self._folder, track))
        while self._saving and (self._saving[0].done() or len(self._saving) > MOST_WAITING):
            self._saving.pop(0).result()


def _save_track(folder: Path, track: _OpenTrack) -> None:
    name = f"tracks/track-{track.summary.track}-best.png"
    with writing(folder):
        (folder / name).parent.mkdir(exist_ok=True)
    write_image(folder / name, track.best_pixels)
    track.summary.best_image = name
