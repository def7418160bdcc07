"""London's front photos with their true anatomy, and degraded and warped copies whose truth follows from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from streamasym.face.landmarks.anatomy import EYE_SPAN_MM, green_plane
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.landmarks.network import crop_around
from streamasym.face.landmarks.points import Point
from streamasym.media.images import read_image
from tools.data import hand_placed_points, london
from tools.synthetic.warps import Warp, droop

UPPER_LIDS = ([18, 19, 20, 21, 22], [23, 24, 25, 26, 27])
FINDER = FaceFinder()


@dataclass(frozen=True)
class Photo:
    """A face cut from its photo. `hand_px` is all 189 hand-placed points, which smiles lack."""

    image: np.ndarray
    points: np.ndarray
    hand_px: np.ndarray | None


@dataclass(frozen=True)
class Example:
    """A changed copy of a photo: resized by `scale`, then with each `Point` moved by `moves_px`."""

    person: str
    view: str
    plane: np.ndarray
    points: np.ndarray
    scale: float
    moves_px: np.ndarray


def resized(points_px: np.ndarray, scale: float) -> np.ndarray:
    return (points_px + 0.5) * scale - 0.5


@cache
def photo(person: str, view: str = "neutral_front") -> Photo:
    path = london(view)[person]
    image = read_image(path)
    face = FINDER.refine(image, FINDER.far.detect(image)[0].crop)
    half = round(face.crop.side_px * 0.55)
    left, top = max(round(face.crop.x) - half, 0), max(round(face.crop.y) - half, 0)
    hand_px = hand_placed_points(path) - (left, top) if view == "neutral_front" else None
    cut = image[top : top + 2 * half, left : left + 2 * half].copy()
    return Photo(cut, face.points - np.float32((left, top, 0)), hand_px)


def examples_of(person: str, view: str, anatomy_px: np.ndarray, count: int) -> Iterator[Example]:
    """Copies of one photo, most of them warped around the rows of `anatomy_px`. The same every time."""
    source, random = photo(person, view), np.random.default_rng([int(person), len(view)])
    for index in range(count):
        scale = 1.0 if index < 2 else float(np.exp(random.uniform(np.log(0.15), np.log(0.7))))
        image = cv2.resize(source.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        before = after = resized(anatomy_px, scale)
        px_per_mm = np.linalg.norm(before[Point.IRIS_LEFT] - before[Point.IRIS_RIGHT]) / EYE_SPAN_MM
        for side in (0, 1) if index % 4 else ():
            kind = random.choice(["brow", "lid", "droop"], p=[0.45, 0.15, 0.4])
            if kind == "droop" and source.hand_px is not None:
                opening_px = before[Point.LID_LOWER_RIGHT + side, 1] - before[Point.LID_UPPER_RIGHT + side, 1]
                drop_px = random.uniform(0.1, 0.7) * opening_px
                image = droop(image, resized(source.hand_px[UPPER_LIDS[side]], scale), drop_px)
                after = after.copy()
                after[Point.LID_UPPER_RIGHT + side, 1] += drop_px
            eye = {"brow": [Point.BROW_RIGHT], "lid": [Point.LID_UPPER_RIGHT], "droop": []}[kind]
            for point in (*eye, Point.MOUTH_RIGHT if random.random() < 0.75 else Point.NOSE_WING_RIGHT):
                spread_mm = {Point.MOUTH_RIGHT: (5, 5), Point.NOSE_WING_RIGHT: (2, 2)}.get(point, (1.5, 5.5))
                shift_mm = random.uniform(-1, 1, 2) * spread_mm
                least_mm = max(9, 2.3 * np.linalg.norm(shift_mm))
                radius_mm = least_mm + (28 - least_mm) * random.random() ** 2
                warp = Warp(after[point + side], shift_mm * px_per_mm, radius_mm * px_per_mm)
                image, after = warp.apply(image), warp.move(after)
        if index >= 2:
            image = degrade(image, px_per_mm, random)
        points = FINDER.network.infer_both_ways(image, crop_around(resized(source.points, scale))).points
        yield Example(person, view, green_plane(image).copy(), points, scale, after - before)


def degrade(image: np.ndarray, px_per_mm: float, random: np.random.Generator) -> np.ndarray:
    """Another camera and another lamp: grey, blur, gamma, uneven light and noise."""
    if random.random() < 0.25:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if random.random() < 0.4:
        image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.3, 1.2) * px_per_mm)
    curve = (255 * np.linspace(0, 1, 256) ** np.exp(random.uniform(-0.5, 0.6))).astype(np.float32)
    knots = int(random.integers(2, 10))
    light = np.exp(random.normal(random.uniform(-0.6, 0), random.uniform(0, 0.35), (knots, knots))).astype(np.float32)
    lit = cv2.LUT(image, curve) * cv2.resize(light, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None]
    lit += random.uniform(0, 5) * random.standard_normal((*image.shape[:2], 1), np.float32)
    return np.clip(lit, 0, 255).round().astype(np.uint8)
