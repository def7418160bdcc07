"""Mirror-exact landmarks for one picture: its mirror image gives the same points, mirrored."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from streamasym.core.arrays import Pixels
from streamasym.core.crop import Crop
from streamasym.face.detector import Detection, Detector, whole_view
from streamasym.face.network import LandmarkNetwork, Sighting

QUARTER_TURNS_RAD = (0.0, math.pi / 2, -math.pi / 2, math.pi)
# Detectors expect some room around a face, which a tight crop lacks.
TIGHT_CROP_ROOM = 1.7
SMALLEST_TILE_PX = 320
TILE_LEVELS = 3
SETTLED_OFFSET = 0.002
MOST_PASSES = 5
# Round letters and logos reach a logit of 18; clear frontal faces, 20 to 30.
CERTAIN_LOGIT = 21.0
CLOSE_LOOK_ROOM = 2.5


class FaceFinder:
    """Searches stills much harder than the tracker can afford to search video."""

    @cached_property
    def network(self) -> LandmarkNetwork:
        return LandmarkNetwork()

    @cached_property
    def far(self) -> Detector:
        return Detector()

    @cached_property
    def near(self) -> Detector:
        return Detector(short_range=True)

    def find(self, image: Pixels, *, every_face: bool = False) -> list[Sighting]:
        """The faces, at any angle, largest first. Small ones are sought with `every_face` or as a last resort."""
        whole = whole_view(image)
        detections = []
        for angle_rad in QUARTER_TURNS_RAD:
            view = Crop(whole.x, whole.y, whole.side_px, angle_rad)
            detections += self.far.detect(image, view, thorough=True)
            detections += self.near.detect(image, view, thorough=True)
        faces = self._confirm(image, detections, [])
        if not faces:
            for angle_rad in QUARTER_TURNS_RAD:
                view = Crop(whole.x, whole.y, whole.side_px * TIGHT_CROP_ROOM, angle_rad)
                faces = self._confirm(image, self.near.detect(image, view, thorough=True), faces)
        if every_face or not faces:
            small = [found for tile in _tiles(image) for found in self.far.detect(image, tile, thorough=True)]
            faces = self._confirm(image, small, faces)
        return sorted(faces, key=lambda face: -face.crop.side_px)

    def settle(self, image: Pixels, crop: Crop) -> Sighting:
        """Look both ways, and again in the crop that the answer suggests, until that crop stays put."""
        for _ in range(MOST_PASSES):
            sighting = self.network.look_both_ways(image, crop)
            previous, crop = crop, sighting.crop
            if crop.offset_from(previous) < SETTLED_OFFSET:
                break
        return sighting

    def is_face(self, image: Pixels, sighting: Sighting, *, thorough: bool = True) -> bool:
        """Whether a new sighting is a face. Where the network is unsure, the detector takes a close look."""
        if not 0 < sighting.logit < CERTAIN_LOGIT:
            return sighting.logit > 0
        crop = sighting.crop
        view = Crop(crop.x, crop.y, crop.side_px * CLOSE_LOOK_ROOM, crop.angle_rad)
        scores = [found.score for found in self.far.detect(image, view, thorough=thorough) if found.crop.covers(crop)]
        # People seldom hold their heads aslant, and false faces lie at any angle.
        slant = abs(math.remainder(crop.angle_rad, math.pi / 2)) / (math.pi / 4)
        return max(scores, default=0) > 0.8 - 0.35 * sighting.logit / CERTAIN_LOGIT + 0.2 * slant**2

    def _confirm(self, image: Pixels, detections: list[Detection], known: list[Sighting]) -> list[Sighting]:
        """`known`, and those other detections in which the network too sees a face."""
        faces = list(known)
        for detection in sorted(detections, key=lambda detection: -detection.score):
            if any(face.crop.covers(detection.crop) for face in faces):
                continue
            sighting = self.settle(image, detection.crop)
            if not any(face.crop.covers(sighting.crop) for face in faces) and self.is_face(image, sighting):
                faces.append(sighting)
        return faces


def _tiles(image: Pixels) -> Iterator[Crop]:
    """Ever smaller squares that overlap by a quarter, laid symmetrically over the image."""
    height, width = image.shape[:2]
    for level in range(1, TILE_LEVELS + 1):
        side_px = max(width, height) / 2**level
        if side_px < SMALLEST_TILE_PX:
            return
        for y in _centres(height, side_px):
            for x in _centres(width, side_px):
                yield Crop(x, y, side_px)


def _centres(length_px: int, side_px: float) -> list[float]:
    room_px = max(length_px - side_px, 0)
    offsets = np.linspace(-room_px / 2, room_px / 2, math.ceil(room_px / (0.75 * side_px)) + 1)
    return [(length_px - 1) / 2 + float(offset) for offset in offsets]
