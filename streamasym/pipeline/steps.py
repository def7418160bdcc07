"""The two steps of the chain that depend on a run's settings, for the stage processes and `FrameProcessor` alike."""

from collections.abc import Sequence

from streamasym.core.arrays import Pixels
from streamasym.face.landmarks.by_hand import as_triangle
from streamasym.face.observation import Observation
from streamasym.face.tracking.point_tracker import PointTracker
from streamasym.face.tracking.tracker import Tracker
from streamasym.identity.verdict import Verdict, VerifierStep
from streamasym.pipeline.settings import RunSettings


def open_tracker(settings: RunSettings) -> Tracker | PointTracker:
    """The tracker for a run, ready for its first frame: the network, or three points given by hand."""
    points = settings.points
    tracker = (
        Tracker(both_ways=settings.both_ways, small_faces=settings.at_door)
        if points is None
        else PointTracker(as_triangle(points))
    )
    tracker.warm_up()
    return tracker


class OptionalVerifier:
    """Gives each face a verdict if the run has a gallery. Without one it gives None, and imports no matcher."""

    def __init__(self, settings: RunSettings, *, live: bool) -> None:
        self._verifier = None
        if settings.gallery is not None:
            from streamasym.identity.verifier import TrackVerifier

            self._verifier = TrackVerifier(
                settings.gallery, settings.matching, live=live, recheck_s=settings.recheck_s, at_door=settings.at_door
            )

    def step(
        self, time_s: float, pixels: Pixels, faces: Sequence[Observation], follow: VerifierStep | None = None
    ) -> tuple[list[Verdict | None], VerifierStep | None]:
        """A verdict for each face of a frame, and the step that the verifier took."""
        if self._verifier is None:
            return [None] * len(faces), None
        return list(self._verifier.step(time_s, pixels, faces, follow)), self._verifier.last_step

    def close(self) -> None:
        if self._verifier:
            self._verifier.close()
