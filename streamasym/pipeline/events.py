"""The life cycle of a track, told as events. This is the one place that decides when a track starts and ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import msgspec

from streamasym.face.observation import Observation
from streamasym.identity.verdict import Verdict


class _TrackEvent(msgspec.Struct, frozen=True, tag_field="type"):
    track: int


class TrackStarted(_TrackEvent, frozen=True, tag="track_started"):
    """The face is seen for the first time."""


class NewBestFrame(_TrackEvent, frozen=True, tag="best_frame"):
    """No earlier frame of the track had so high a quality score."""

    quality: float


class Identified(_TrackEvent, frozen=True, tag="identified"):
    """The face matches an enrolled person, whose id is `person`. It is told again only for another person."""

    person: str
    name: str | None
    score: float | None


class TrackHidden(_TrackEvent, frozen=True, tag="track_hidden"):
    """The face has gone out of sight, and may come back under its number."""


class TrackEnded(_TrackEvent, frozen=True, tag="track_ended"):
    """The track's number will not be seen again.

    With `face_changed`, the verifier has found another person in its place, who may have come at any time since the
    `last_sample_s` of the track's last verdict.
    """

    face_changed: bool = False


TrackEvent = TrackStarted | NewBestFrame | Identified | TrackHidden | TrackEnded


class Ending(StrEnum):
    """How a run came to its end."""

    COMPLETE = "complete"
    STOPPED = "stopped"
    FAILED = "failed"


class RunEnded(msgspec.Struct, frozen=True, tag_field="type", tag="run_ended"):
    """The last event of a run. `events` end the tracks that were still open, and `error` explains a failure."""

    how: Ending
    error: str | None = None
    events: tuple[TrackEnded, ...] = ()

    def cut_short_by(self, *, is_endless: bool) -> str | None:
        """Why only a part of the source was read, if so. To be stopped is the ordinary end of an endless one."""
        is_whole = self.how == Ending.COMPLETE or (self.how == Ending.STOPPED and is_endless)
        return None if is_whole else self.error or self.how.value


@dataclass(slots=True)
class _OpenTrack:
    can_come_back: bool
    person: str | None = None


class TrackLifeCycle:
    """Turns the faces of successive frames into events. `hidden` holds the open tracks that the last frame lacks."""

    def __init__(self) -> None:
        self.hidden: tuple[int, ...] = ()
        self._open: dict[int, _OpenTrack] = {}

    def step(
        self, faces: Sequence[Observation], verdicts: Sequence[Verdict | None], split: Sequence[int] = ()
    ) -> tuple[TrackEvent, ...]:
        """The events of the next frame: first of the tracks that it lacks, then of each face in turn."""
        events: list[TrackEvent] = []
        absent = sorted(self._open.keys() - {face.track for face in faces})
        hidden = tuple(number for number in absent if self._open[number].can_come_back and not faces)
        for number in absent:
            if number not in hidden:
                del self._open[number]
                events.append(TrackEnded(number, face_changed=number in split))
            elif number not in self.hidden:
                events.append(TrackHidden(number))
        self.hidden = hidden
        for face, verdict in zip(faces, verdicts, strict=True):
            if (track := self._open.get(face.track)) is None:
                # Points given by hand keep their number while something covers them.
                track = self._open[face.track] = _OpenTrack(can_come_back=face.has_three_points)
                events.append(TrackStarted(face.track))
            if face.is_best:
                events.append(NewBestFrame(face.track, float(face.quality.score)))
            if verdict and verdict.person and verdict.person != track.person:
                track.person = verdict.person
                events.append(Identified(face.track, verdict.person, verdict.name, verdict.score))
        return tuple(events)
