"""Computes a recording's results again from its pixels, in one process."""

from collections.abc import Generator
from dataclasses import dataclass

from streamasym.checkpoint.events import Decision
from streamasym.face.estimator import Estimator
from streamasym.face.tracking.point_tracker import PointTracker
from streamasym.face.tracking.tracker import Tracker
from streamasym.pipeline.following import open_tracker
from streamasym.pipeline.judging import open_judge
from streamasym.pipeline.results import FrameResult, face_results
from streamasym.pipeline.settings import RunSettings
from streamasym.recording.door_replay import DoorReplay
from streamasym.recording.reader import Recording
from streamasym.recording.records import Shot


@dataclass(frozen=True, slots=True)
class Replayed:
    """One frame, then and now, with the door's decisions since the frame before. Its arrays may be kept."""

    recorded: Shot
    result: FrameResult
    recorded_decisions: list[Decision]
    decisions: list[Decision]


def replay(
    recording: Recording, settings: RunSettings, door: DoorReplay | None = None
) -> Generator[Replayed, None, None]:
    """Whatever timing decided is taken from the recording: drops, restarts, latency and the verifier's steps."""
    tracker, estimator = open_tracker(settings), Estimator()
    restarts = _Restarts(tracker)
    with open_judge(settings, live=False) as judge:
        for position in range(len(recording)):
            take = recording.take(position)
            shot, pixels = take.shot, take.pixels
            restarts.follow(shot)
            observed, normalised = estimator.from_tracked(pixels, tracker.step(pixels, shot.time_s))
            restarts.next_track = max([restarts.next_track, *(face.track + 1 for face in observed)])
            follow = shot.verifier_step if recording.opening.live else None
            verdicts, step = judge(shot.time_s, pixels, observed, follow)
            faces = face_results(observed, normalised, verdicts)
            result = FrameResult(
                shot.frame, shot.time_s, pixels, faces, shot.latency_ms, shot.frames_dropped, shot.resumed, step
            )
            last_events = recording.events.get(len(recording), ()) if position == len(recording) - 1 else ()
            yield Replayed(
                shot,
                result,
                door.recorded([*take.events, *last_events]) if door else [],
                door.see(position, take.events, result) + door.hear(last_events) if door else [],
            )


class _Restarts:
    """A restart ends every track, and the first face after it says where the numbers go on."""

    def __init__(self, tracker: Tracker | PointTracker) -> None:
        self.next_track = 0
        self._tracker, self._awaiting_face = tracker, False

    def follow(self, shot: Shot) -> None:
        renumber = (self._awaiting_face or shot.resumed) and bool(shot.faces)
        if renumber:
            self.next_track = max(self.next_track, min(face.track for face in shot.faces))
        if (shot.resumed or renumber) and isinstance(self._tracker, Tracker):
            self._tracker.start_afresh(self.next_track)
            self._awaiting_face = not renumber
