"""Follows up to four faces through a video, running the detector only now and then."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.crop import Crop
from streamasym.face.continuity import Continuity, appearance_of
from streamasym.face.finder import FaceFinder
from streamasym.face.mesh import MOST_FACES
from streamasym.face.network import Sighting, crop_around
from streamasym.face.observation import TrackedFace
from streamasym.face.pose import rigid_pose
from streamasym.face.steadying import Steadier

DETECT_EVERY_S = 0.5
# The network looks again when the face lay further than this share of its crop from the middle.
OFF_CENTRE = 0.04
MOST_LOOKS = 3


@dataclass(frozen=True, slots=True)
class _Look:
    """A sighting, the crop that the network was shown, and the crop that the sighting asks for."""

    sighting: Sighting
    shown: Crop
    crop: Crop


@dataclass(slots=True)
class _Track:
    number: int
    crop: Crop
    continuity: Continuity
    steadier: Steadier = field(default_factory=Steadier)
    points: Floats = field(init=False)


class Tracker:
    """The same frames give the same faces. A cut or a lost face ends a track; numbers are never reused."""

    def __init__(self) -> None:
        self._finder = FaceFinder()
        self._tracks: list[_Track] = []
        self._numbers = itertools.count()
        self._detected_s = -math.inf

    def warm_up(self) -> None:
        """Load the networks and every kernel, so that the first face costs no more than the next."""
        blank = np.zeros((64, 64, 3), np.uint8)
        self._detect(blank, thoroughly=True)
        look = self._look(blank, Crop(32.0, 32.0, 48.0))
        track = _Track(-1, look.crop, Continuity(appearance_of(blank, look.sighting.points, look.crop)))
        self._advance(track, blank, look)
        self._continue(track, blank, look)
        rigid_pose(look.sighting.points)

    def start_afresh(self, next_track: int) -> None:
        """End every track, and give the next this number."""
        self._tracks, self._numbers = [], itertools.count(next_track)

    def step(self, image: Pixels, time_s: float) -> list[TrackedFace]:
        """The faces in the next frame, oldest track first."""
        image = np.ascontiguousarray(image)
        followed: list[_Track] = []
        lost: list[_Track] = []
        for track in self._tracks:
            look = self._look(image, track.crop)
            found = look.sighting.logit > 0 and not _is_taken(look.crop, followed)
            (followed if found and self._continue(track, image, look) else lost).append(track)

        due = not 0 <= time_s - self._detected_s < DETECT_EVERY_S
        if lost or not followed or (due and len(followed) < MOST_FACES):
            self._detected_s = time_s
            self._search(image, followed, lost)
        self._tracks = sorted(followed, key=lambda track: track.number)
        return [TrackedFace(track.number, track.points) for track in self._tracks]

    def _search(self, image: Pixels, followed: list[_Track], lost: list[_Track]) -> None:
        """Add the detector's faces to `followed`: as a track that jumped out of its crop, or as a new one."""
        for crop in self._detect(image, thoroughly=not followed):
            if len(followed) == MOST_FACES or _is_taken(crop, followed):
                continue
            look = self._look(image, crop)
            if look.sighting.logit <= 0 or _is_taken(look.crop, followed):
                continue
            nearest = min(lost, key=lambda track: look.crop.offset_from(track.crop), default=None)
            if nearest and look.crop.offset_from(nearest.crop) < 0.5 and self._continue(nearest, image, look):
                lost.remove(nearest)
                followed.append(nearest)
            elif self._finder.is_face(image, self._finder.network.look_both_ways(image, look.shown), thorough=False):
                continuity = Continuity(appearance_of(image, look.sighting.points, look.crop))
                followed.append(_Track(next(self._numbers), look.crop, continuity))
                self._advance(followed[-1], image, look)

    def _detect(self, image: Pixels, *, thoroughly: bool) -> list[Crop]:
        """Largest first, so that the nearest four are the ones followed."""
        found = self._finder.far.detect(image)
        if thoroughly and not found:
            found = self._finder.near.detect(image)
        return sorted((detection.crop for detection in found), key=lambda crop: -crop.side_px)

    def _look(self, image: Pixels, crop: Crop) -> _Look:
        for _ in range(MOST_LOOKS):
            sighting = self._finder.network.look(image, crop, quick=True)
            shown, crop = crop, sighting.crop
            if crop.offset_from(shown) < OFF_CENTRE:
                break
        return _Look(sighting, shown, crop)

    def _continue(self, track: _Track, image: Pixels, look: _Look) -> bool:
        if not track.continuity.continues(appearance_of(image, look.sighting.points, look.crop)):
            return False
        self._advance(track, image, look)
        return True

    def _advance(self, track: _Track, image: Pixels, look: _Look) -> None:
        straight = look.sighting.points
        if track.steadier.needs_flipped_pass(straight):
            flipped = self._finder.network.look(image, look.shown, flipped=True, quick=True)
            track.steadier.learn_bias(straight, flipped.points, look.shown)
        track.points = track.steadier.steady(straight, look.shown)
        track.crop = crop_around(track.points)


def _is_taken(crop: Crop, tracks: list[_Track]) -> bool:
    return any(track.crop.covers(crop) for track in tracks)
