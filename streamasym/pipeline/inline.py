"""The five stages in one process, one after the other. It gives the same rows as the five processes."""

import contextlib
import time
from collections.abc import Iterator

import numpy as np

from streamasym.face.estimator import Estimator
from streamasym.media.frame import Frame
from streamasym.media.live import LatestFrame
from streamasym.media.source import Source
from streamasym.media.sources import open_source
from streamasym.pipeline.following import open_tracker
from streamasym.pipeline.judging import open_judge
from streamasym.pipeline.results import FrameResult, face_results
from streamasym.pipeline.settings import RunSettings


def run_inline(settings: RunSettings) -> Iterator[FrameResult]:
    """Each result owns its arrays, and may be kept."""
    with open_source(settings.source, mirrored=settings.mirrored) as source:
        live = source.live or settings.realtime
        tracker, estimator = open_tracker(settings), Estimator()
        with open_judge(settings, live=live) as judge:
            frames = _newest(source) if live else ((frame, time.perf_counter()) for frame in source)
            for delivered, (frame, read_at_s) in enumerate(frames):
                pixels = np.require(frame.pixels, requirements=["C", "W"])
                observed, normalised = estimator.from_tracked(pixels, tracker.step(pixels, frame.time_s))
                verdicts, step = judge(frame.time_s, pixels, observed)
                faces = face_results(observed, normalised, verdicts)
                latency_ms = 1000 * (time.perf_counter() - read_at_s)
                dropped = frame.index - delivered
                yield FrameResult(frame.index, frame.time_s, pixels, faces, latency_ms, dropped, verifier_step=step)


def _newest(source: Source) -> Iterator[tuple[Frame, float]]:
    with LatestFrame(source, paced=not source.live) as latest, contextlib.suppress(EOFError):
        while True:
            if newest := latest.take(timeout_s=1):
                yield newest.frame, newest.read_at_s
