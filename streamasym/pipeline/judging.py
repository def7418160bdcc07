"""Verdicts for a run, with or without a gallery."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

from streamasym.core.arrays import Pixels
from streamasym.face.observation import Observation
from streamasym.identity.verdict import Verdict
from streamasym.pipeline.settings import RunSettings

Judge = Callable[[int, float, Pixels, Sequence[Observation]], list[Verdict | None]]


@contextmanager
def open_judge(settings: RunSettings, *, live: bool) -> Iterator[Judge]:
    """A function of (frame, time_s, pixels, faces). Without a gallery no matcher is even imported."""
    if settings.gallery is None:
        yield lambda _frame, _time_s, _pixels, faces: [None] * len(faces)
        return

    from streamasym.identity.verifier import TrackVerifier

    with closing(
        TrackVerifier(settings.gallery, settings.matching, live=live, recheck_s=settings.recheck_s)
    ) as verifier:
        yield lambda *frame: list(verifier.step(*frame))
