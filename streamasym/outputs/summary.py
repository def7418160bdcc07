"""What `summary.json` says of a run."""

import math
import time
from collections import Counter
from typing import Any

import msgspec

from streamasym.face.landmarks.mesh import MAX_FACES
from streamasym.media.interpretation import Interpretation
from streamasym.pipeline.results import FrameResult

# Latencies are counted in bins 1 % wide, so that a run of any length needs the same memory.
BIN_RATIO = 1.01


class TrackSummary(msgspec.Struct):
    """`best_image` is relative to the folder; `best_box` is the face in it, as left, top, right, bottom."""

    track: int
    first_frame: int
    last_frame: int
    best_frame: int
    best_quality: float = 0.0
    best_box: list[int] = []
    best_image: str | None = None
    verdict: dict[str, Any] | None = None
    report: str | None = None
    best: dict[str, Any] | None = None
    """The best frame measured again as a still, with mirror-exact landmarks."""
    rest: dict[str, Any] | None = None
    peak: dict[str, Any] | None = None
    peak_frame: int | None = None
    rest_frames: list[int] = []
    movement: dict[str, Any] | None = None
    """How each side moves and blinks, in the fields of an exam."""
    findings: list[str] = []
    """The sentences that open its report."""


class Latency(msgspec.Struct):
    p50: float | None
    p99: float | None


class RunSummary(msgspec.Struct):
    """`ended` is "complete", "stopped", or the error that cut the run short."""

    source: str
    ended: str
    frames_read: int
    frames_dropped: int
    fps: float
    latency_ms: Latency
    tracks: list[TrackSummary]
    frames_with_faces_left_out: int = 0
    format_version: int = 1
    mirrored: bool = False
    mirror_tag: bool = False
    capture_fps: float | None = None
    notes: list[str] = []
    """Sentences on how the source's sides and times were taken."""

    @property
    def findings(self) -> list[str]:
        """The first sentence on each track, under its number if there are several."""
        prefix = "Track {}: " if len(self.tracks) > 1 else ""
        return [prefix.format(each.track) + each.findings[0] for each in self.tracks if each.findings]

    @property
    def remark(self) -> str | None:
        """What the user should know of faces that have no track."""
        if not self.frames_with_faces_left_out:
            return None
        return (
            f"{self.source}: faces were left out in {self.frames_with_faces_left_out} of {self.frames_read} frames, "
            f"since only the {MAX_FACES} largest are followed"
        )


class RunCounter:
    """Frames, drops, rate and latency."""

    def __init__(self) -> None:
        self._latencies: Counter[int] = Counter()
        self._read = self._dropped = self._crowded = 0
        self._first_read_s = self._last_row_s = 0.0

    def add(self, result: FrameResult) -> None:
        self._last_row_s = time.perf_counter()
        if not self._read:
            self._first_read_s = self._last_row_s - result.latency_ms / 1000
        self._read, self._dropped = result.frame + 1, result.frames_dropped
        self._crowded += result.left_faces_out
        self._latencies[round(math.log(max(result.latency_ms, 1e-3), BIN_RATIO))] += 1

    def summarise(self, source: str, ended: str, tracks: list[TrackSummary], taken: Interpretation) -> RunSummary:
        span_s = self._last_row_s - self._first_read_s
        fps = (self._read - self._dropped) / span_s if span_s else 0.0
        latency = Latency(self._percentile(0.5), self._percentile(0.99))
        return RunSummary(
            source,
            ended,
            self._read,
            self._dropped,
            round(fps, 2),
            latency,
            tracks,
            self._crowded,
            mirrored=taken.mirrored,
            mirror_tag=taken.mirror_tag,
            capture_fps=taken.capture_fps,
            notes=list(taken.notes),
        )

    def _percentile(self, share: float) -> float | None:
        remaining = share * self._latencies.total()
        for level, count in sorted(self._latencies.items()):
            remaining -= count
            if remaining <= 0:
                return round(BIN_RATIO**level, 2)
        return None
