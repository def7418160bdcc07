"""Verdicts for a run, with or without a gallery."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from streamasym.core.arrays import Pixels
from streamasym.face.observation import Observation
from streamasym.identity.verdict import Verdict
from streamasym.identity.verifier_step import VerifierStep
from streamasym.pipeline.settings import RunSettings

if TYPE_CHECKING:
    from streamasym.identity.verifier import TrackVerifier


class Judge:
    """A verdict for each face of a frame, and the step that the verifier took; all None without a verifier."""

    def __init__(self, verifier: "TrackVerifier | None") -> None:
        self._verifier = verifier

    def __call__(
        self,
        time_s: float,
        pixels: Pixels,
        faces: Sequence[Observation],
        follow: VerifierStep | None = None,
    ) -> tuple[list[Verdict | None], VerifierStep | None]:
        if self._verifier is None:
            return [None] * len(faces), None
        return list(self._verifier.step(time_s, pixels, faces, follow)), self._verifier.last_step


@contextmanager
def open_judge(settings: RunSettings, *, live: bool) -> Iterator[Judge]:
    """Without a gallery no matcher is even imported."""
    if settings.gallery is None:
        yield Judge(None)
        return

    from streamasym.identity.verifier import TrackVerifier

    with closing(
        TrackVerifier(settings.gallery, settings.matching, live=live, recheck_s=settings.recheck_s)
    ) as verifier:
        yield Judge(verifier)
