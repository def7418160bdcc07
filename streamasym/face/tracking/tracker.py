"""Follows up to four faces through a video, running the detector only now and then."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.crop import Crop
from streamasym.face.landmarks.finder import FaceFinder, tiles
from streamasym.face.landmarks.mesh import MAX_FACES, mean_face_mm
from streamasym.face.landmarks.network import Landmarks, crop_around
from streamasym.face.observation import TrackedFace
from streamasym.face.quality.pose import rigid_pose
from streamasym.face.tracking.continuity import Continuity, appearance_of
from streamasym.face.tracking.lookout import Lookout
from streamasym.face.tracking.smoother import Smoother

# The network looks again when the face lay further than this share of its crop from the middle.
OFF_CENTRE = 0.04
MAX_INFERENCES = 3
# A face takes the smallest one's place only if it is this many times as large, so that two of a size never take turns.
CLEARLY_LARGER = 1.25
# Small faces are looked for in squares of this side, or of this share of a larger picture's length.
TILE_PX, TILE_SHARE = 720, 9 / 16


@dataclass(frozen=True, slots=True)
class _Inference:
    """A sighting, the crop that the network was shown, and the crop that the sighting asks for."""

    landmarks: Landmarks
    shown: Crop
    crop: Crop


@dataclass(slots=True)
class _Track:
    number: int
    crop: Crop
    continuity: Continuity
    smoother: Smoother = field(default_factory=Smoother)
    points: Floats = field(init=False)


class Tracker:
    """The same frames give the same faces. A cut or a lost face ends a track; numbers are never reused.

    The largest faces get the places. `left_faces_out` says whether the last search found one that has none.
    With `both_ways`, the network sees every frame flipped too, so that a mirrored video gives mirrored points.
    With `small_faces`, each search beside a followed face also takes a closer look at the picture, tile by tile.
    """

    def __init__(self, *, both_ways: bool = False, small_faces: bool = False) -> None:
        self.both_ways, self._small_faces = both_ways, small_faces
        self._finder = FaceFinder()
        self._tracks: list[_Track] = []
        self._numbers = itertools.count()
        self._lookout = Lookout(strict=small_faces)
        self.left_faces_out = False

    def warm_up(self) -> None:
        """Load the networks and every kernel, so that the first face costs no more than the next."""
        blank = np.zeros((64, 64, 3), np.uint8)
        self._detect(blank, thoroughly=True)
        rigid_pose(self._infer(blank, Crop(32.0, 32.0, 400.0)).landmarks.points)
        warm_up_following()

    def start_afresh(self, next_track: int) -> None:
        """End every track, and give the next this number."""
        self._tracks, self._numbers = [], itertools.count(next_track)
        self._lookout = Lookout(strict=self._small_faces)

    def step(self, image: Pixels, time_s: float) -> list[TrackedFace]:
        """The faces in the next frame, oldest track first."""
        image = np.ascontiguousarray(image)
        followed: list[_Track] = []
        lost: list[_Track] = []
        for track in self._tracks:
            inference = self._infer(image, track.crop)
            found = inference.landmarks.logit > 0 and not _is_taken(inference.crop, followed)
            (followed if found and self._continue(track, image, inference) else lost).append(track)

        if self._lookout.is_due(image, time_s, [track.crop for track in followed]) or lost:
            crops = self._detect(image, thoroughly=not followed)
            self._search(image, crops, followed, lost)
            self._lookout.note_search(image, time_s, [track.crop for track in followed], saw_something=bool(crops))
        self._tracks = sorted(followed, key=lambda track: track.number)
        return [TrackedFace(track.number, track.points) for track in self._tracks]

    def _search(self, image: Pixels, crops: list[Crop], followed: list[_Track], lost: list[_Track]) -> None:
        """Add the detector's faces to `followed`: as a track that jumped out of its crop, or as a new one."""
        self.left_faces_out = False
        for crop in crops:
            if _is_taken(crop, followed):
                continue
            inference = self._infer(image, crop)
            if inference.landmarks.logit <= 0 or _is_taken(inference.crop, followed):
                continue
            smallest = min(followed, key=lambda track: track.crop.side_px) if len(followed) == MAX_FACES else None
            if smallest and inference.crop.side_px < CLEARLY_LARGER * smallest.crop.side_px:
                if self._finder.is_face(image, inference.landmarks, thorough=False):
                    self.left_faces_out = True
                    return  # The rest are smaller still, so a crowd costs no more than five faces.
            elif track := self._take_up(image, inference, lost):
                followed[:] = [*(other for other in followed if other is not smallest), track]
                self.left_faces_out |= smallest is not None

    def _take_up(self, image: Pixels, inference: _Inference, lost: list[_Track]) -> _Track | None:
        nearest = min(lost, key=lambda track: inference.crop.offset_from(track.crop), default=None)
        if nearest and inference.crop.offset_from(nearest.crop) < 0.5 and self._continue(nearest, image, inference):
            lost.remove(nearest)
            return nearest
        both_ways = self._finder.network.infer_both_ways(image, inference.shown)
        if not self._finder.is_face(image, both_ways, thorough=False):
            return None
        # The detector's crop would leave the first frames' points up to 3 mm off, and rest is often taken from those.
        settled = self._finder.refine(image, both_ways.crop) if self.both_ways else both_ways
        inference = self._infer(image, settled.crop)
        continuity = Continuity(appearance_of(image, inference.landmarks.points, inference.crop))
        self._advance(track := _Track(next(self._numbers), inference.crop, continuity), image, inference)
        return track

    def _detect(self, image: Pixels, *, thoroughly: bool) -> list[Crop]:
        """Largest first, so that the nearest four are the ones followed."""
        found = self._finder.far.detect(image)
        if thoroughly and not found:
            found = self._finder.near.detect(image)
        elif self._small_faces and not thoroughly and (length_px := max(image.shape)) > TILE_PX:
            for tile in tiles(image, max(TILE_PX, TILE_SHARE * length_px)):
                found += self._finder.far.detect(image, tile)
        return sorted((detection.crop for detection in found), key=lambda crop: -crop.side_px)

    def _infer(self, image: Pixels, crop: Crop) -> _Inference:
        for _ in range(MAX_INFERENCES):
            landmarks = self._finder.network.infer(image, crop, quick=True)
            shown, crop = crop, landmarks.crop
            if crop.offset_from(shown) < OFF_CENTRE:
                break
        return _Inference(landmarks, shown, crop)

    def _continue(self, track: _Track, image: Pixels, inference: _Inference) -> bool:
        if not track.continuity.continues(appearance_of(image, inference.landmarks.points, inference.crop)):
            return False
        self._advance(track, image, inference)
        return True

    def _advance(self, track: _Track, image: Pixels, inference: _Inference) -> None:
        straight = inference.landmarks.points
        if self.both_ways:
            track.smoother.forget_bias()
        if track.smoother.needs_flipped_pass(straight):
            flipped = self._finder.network.infer(image, inference.shown, flipped=True, quick=True)
            track.smoother.learn_bias(straight, flipped.points, inference.shown)
        track.points = track.smoother.smooth(straight, inference.shown)
        track.crop = crop_around(track.points)


def warm_up_following() -> None:
    """Load the kernels that follow a face from one frame to the next."""
    points, smoother = mean_face_mm().astype(np.float32), Smoother()
    crop = crop_around(points)
    appearance = appearance_of(np.zeros((64, 64, 3), np.uint8), points, crop)
    Continuity(appearance).continues(appearance)
    for _ in range(2):
        smoother.learn_bias(points, points, crop)
        smoother.smooth(points, crop)


def _is_taken(crop: Crop, tracks: list[_Track]) -> bool:
    return any(track.crop.covers(crop) for track in tracks)
