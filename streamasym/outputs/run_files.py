"""Writes a run's rows, best frames and summary as the results come in."""

import contextlib
import re
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from streamasym.errors import StreamasymError
from streamasym.outputs.documents import REPORT_FILES
from streamasym.outputs.rows import FRAME_COLUMNS, frame_rows
from streamasym.outputs.summary import RunCounter, RunSummary, TrackSummary
from streamasym.outputs.tables import Table, write_json
from streamasym.outputs.track_files import TrackFiles, TrackRecord
from streamasym.pipeline.results import FrameResult
from streamasym.recording.records import RECORDING_FILE

FRAMES_FILE, SUMMARY_FILE, VIDEO_FILE = "frames.csv", "summary.json", "overlay.mp4"
CHANGES_FILE, DECISIONS_FILE = "changes.csv", "decisions.jsonl"
RUN_FILES = (
    *map(re.escape, (FRAMES_FILE, SUMMARY_FILE, VIDEO_FILE, RECORDING_FILE, CHANGES_FILE, DECISIONS_FILE)),
    rf"tracks/track-\d+(-best\.png|{REPORT_FILES})",
)
FLUSH_EVERY_S = 0.25
# Ended tracks that may wait for the disk, each with a frame in memory, before the run waits too.
MAX_WAITING = 8
# A run that saves nothing may go on for months, and needs its tracks only for its last words.
MAX_UNSAVED_TRACKS = 1000


class RunFiles:
    """With no folder it only counts, and stores nothing."""

    def __init__(self, folder: Path | None, source: str) -> None:
        self._folder, self._source = folder, source
        self._track_files = TrackFiles(folder, source) if folder else None
        self._table = Table(folder / FRAMES_FILE, FRAME_COLUMNS) if folder else None
        self._counter = RunCounter()
        self._tracks: list[TrackSummary] = []
        self._open: dict[int, TrackRecord] = {}
        self._saver = ThreadPoolExecutor(1)
        self._saving: list[Future[None]] = []
        self._flushed_s = 0.0

    def add(self, result: FrameResult) -> None:
        if self._table:
            self._table.add(frame_rows(result))
            if time.monotonic() - self._flushed_s > FLUSH_EVERY_S:
                self._flushed_s = time.monotonic()
                self._table.flush()
        self._counter.add(result)
        for number in self._open.keys() - {face.track for face in result.faces}:
            # Points given by hand keep their number while they are hidden, and may come back.
            if result.faces or not self._open[number].best_face.by_hand:
                self._end_track(number)
        for face in result.faces:
            if face.track not in self._open:
                self._open[face.track] = TrackRecord(face, result)
                self._tracks.append(self._open[face.track].summary)
                if not self._folder:
                    del self._tracks[:-MAX_UNSAVED_TRACKS]
            self._open[face.track].add(face, result)

    def finish(self, ended: str) -> RunSummary:
        """Save whatever can still be saved, even if one part fails."""
        summary = self._counter.summarise(self._source, ended, self._tracks)
        try:
            with contextlib.ExitStack() as last_steps:
                if self._table:
                    last_steps.callback(self._table.close)
                last_steps.enter_context(self._saver)
                for number in list(self._open):
                    self._end_track(number)
                for saving in self._saving:
                    saving.result()
        except BaseException as error:
            if ended in ("complete", "stopped"):
                summary.ended = str(error) if isinstance(error, StreamasymError) else "failed"
            raise
        finally:
            if self._folder:
                write_json(self._folder / SUMMARY_FILE, summary)
        return summary

    def _end_track(self, number: int) -> None:
        track = self._open.pop(number)
        if self._track_files:
            self._saving.append(self._saver.submit(self._track_files.save, track))
        while self._saving and (self._saving[0].done() or len(self._saving) > MAX_WAITING):
            self._saving.pop(0).result()
