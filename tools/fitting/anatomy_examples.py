"""Faces with known anatomy, and warped, relit and degraded copies whose truth follows from it.

London's neutral photos have hand-placed points. Its smiles, Pointing'04 and ORL are model-labelled.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from streamasym.core.crop import Crop, transform, warp_filtered
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.anatomy import anchored, face_axes
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.landmarks.network import crop_around
from streamasym.face.landmarks.points import Point
from tools.data import HAND_LIP_BORDERS, hand_placed_points, london, true_anatomy, with_lips_halfway
from tools.synthetic import occluders
from tools.synthetic.lighting import Relief, side_lit
from tools.synthetic.palsy import pulled, random_pulls
from tools.synthetic.retakes import Take, Takes

FINDER = FaceFinder()
PICTURE_PX, PX_PER_MM = 320, 1.5
MESH_LIP_BORDERS = np.array(
    [[40, 37, 0, 267, 270], [80, 82, 13, 312, 310], [88, 87, 14, 317, 318], [91, 84, 17, 314, 321]]
)
# A face's marks are its anatomy, its lips' borders, and the points of the mesh that set the network's crop.
BORDERS = slice(len(Point), len(Point) + MESH_LIP_BORDERS.size)
OUTLINE = [mesh.EYE_OUTER_RIGHT, mesh.EYE_OUTER_LEFT, mesh.FOREHEAD, mesh.CHIN, 234, 454]
LOWER_LIP = [point for point in Point if point.name.startswith("LOWER_LIP")]
COPIES = {"neutral": 110, "smiling": 56, "pointing04": 8, "orl": 12}


@dataclass(frozen=True)
class Face:
    """An upright grey picture at `PX_PER_MM`, with the network's points, and hand-placed ones if there are any."""

    person: str
    kind: str
    plane: np.ndarray
    points: np.ndarray
    hand_px: np.ndarray | None


@dataclass(frozen=True)
class Examples:
    """A row for each copy: its picture, the network's points on it, the true anatomy, and what it was made from."""

    planes: np.ndarray
    points: np.ndarray
    truth_px: np.ndarray
    photo: np.ndarray
    person: np.ndarray
    by_hand: np.ndarray


def upright(take: Take, kind: str) -> Face:
    across, down = face_axes(take.points)
    step = float(np.linalg.norm(across)) / PX_PER_MM
    x, y, _ = take.points[[133, 362]].mean(axis=0) + 22 * down
    matrix = Crop(x, y, step * PICTURE_PX, np.arctan2(across[1], across[0])).matrix(PICTURE_PX)
    plane = warp_filtered(take.image[..., 1].copy(), matrix, (PICTURE_PX, PICTURE_PX))
    back = cv2.invertAffineTransform(matrix)
    points = np.column_stack([transform(take.points[:, :2], back), take.points[:, 2] / step]).astype(np.float32)
    hand_px = transform(hand_placed_points(london("neutral_front")[take.person]), back) if kind == "neutral" else None
    return Face(take.person, kind, plane, points, hand_px)


def faces(takes: Takes) -> list[Face]:
    sets = {
        "neutral": takes.london_fronts(),
        "smiling": takes.london_fronts("smiling"),
        "pointing04": takes.pointing04(furthest_deg=15),
        "orl": takes.orl(every=2),
    }
    return [upright(take, kind) for kind, each in sets.items() for take in each]


def _network_marks(face: Face) -> np.ndarray:
    return np.vstack([anchored(face.points, face_axes(face.points)), face.points[MESH_LIP_BORDERS.ravel()]])[:, :2]


def labelled(sitters: list[Face]) -> Iterator[tuple[Face, np.ndarray]]:
    """Each face with its marks. Without hand-placed ones, they lie at the mean offsets from the network's."""
    by_hand = {
        index: np.vstack([true_anatomy(face.hand_px), face.hand_px[HAND_LIP_BORDERS.ravel()]])
        for index, face in enumerate(sitters)
        if face.hand_px is not None
    }
    offsets = np.mean([marks - _network_marks(sitters[index]) for index, marks in by_hand.items()], axis=0)
    for index, face in enumerate(sitters):
        marks = by_hand.get(index, _network_marks(face) + offsets @ face_axes(face.points)[:, :2] / PX_PER_MM)
        yield face, np.vstack([marks, face.points[OUTLINE, :2]])


def copy_of(face: Face, marks: np.ndarray, relief: Relief, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The face with other hair, light, expression and weakness, through another camera; and its marks."""
    plane, points = face.plane, face.points
    if rng.random() < 0.12:
        plane = occluders.bearded(plane, points, rng)
    if rng.random() < 0.12:
        plane = occluders.lids_lowered(plane, points, rng)
    if rng.random() < 0.5:
        plane = relief.under_any_lamp(plane, rng)
    if face.kind == "neutral" and rng.random() < 0.15:
        on_jaw = marks[:, 1] > marks[Point.LOWER_LIP_OUTER_MIDDLE, 1]
        on_jaw[LOWER_LIP] = on_jaw[BORDERS][10:] = True
        every = np.vstack([points, np.pad(marks, ((0, 0), (0, 1)))])
        plane, every = occluders.jaw_dropped(plane, every, np.pad(on_jaw, (len(points), 0)), rng)
        marks = every[len(points) :, :2]
    pulls = random_pulls(marks, PX_PER_MM, rng) if rng.random() < 0.7 else []
    drift_px = rng.normal(0, rng.uniform(0, 2) * PX_PER_MM, (6, 6, 2))
    plane, marks = pulled(plane, marks, pulls, drift_px)
    return degrade(plane, rng, sharp=face.kind in ("neutral", "smiling")), marks


def degrade(plane: np.ndarray, rng: np.random.Generator, *, sharp: bool) -> np.ndarray:
    """Another camera: gamma, exposure, uneven light and noise; for a `sharp` photo also blur and fewer pixels."""
    scale = rng.uniform(0.3, 0.9) if sharp and rng.random() < 0.5 else 1
    small = cv2.resize(plane, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if sharp and rng.random() < 0.2:
        small = cv2.GaussianBlur(small, (0, 0), rng.uniform(0.5, 1.6) * PX_PER_MM * scale)
    curve = (255 * np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.5, 0.6))).astype(np.float32)
    knots = int(rng.integers(2, 12))
    light = np.exp(rng.normal(rng.uniform(-0.6, 0.3), rng.uniform(0, 0.25), (knots, knots))).astype(np.float32)
    lit = cv2.LUT(small, curve) * cv2.resize(light, small.shape[::-1], interpolation=cv2.INTER_CUBIC)
    lit += 14 * rng.random() ** 2 * (rng.random(small.shape, np.float32) - 0.5)
    return cv2.resize(np.clip(lit + 0.5, 0, 255).astype(np.uint8), plane.shape[::-1])


def _network_points(plane: np.ndarray, marks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    outline = np.tile(marks[Point.PHILTRUM], (mesh.POINT_COUNT, 1))
    outline[OUTLINE] = marks[-len(OUTLINE) :]
    image = cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB)
    return FINDER.network.infer(image, crop_around(outline), flipped=rng.random() < 0.5, quick=True).points


def in_window_light(plane: np.ndarray, points: np.ndarray, seed: int) -> np.ndarray:
    """Now and then, with one side dimmer. The network hardly minds that, so its points are kept."""
    rng = np.random.default_rng(seed)
    if rng.random() < 0.6:
        return plane
    return side_lit(plane[..., None], points + rng.normal(0, 10), np.exp(rng.uniform(0, 2.5)), rng.choice([-1, 1]))[
        ..., 0
    ]


def make_examples(sitters: list[Face]) -> Examples:
    """The same every time."""
    rows: list[tuple] = []
    planes = np.empty((sum(COPIES[face.kind] for face in sitters), PICTURE_PX, PICTURE_PX), np.uint8)
    for photo, (face, marks) in enumerate(labelled(sitters)):
        rng, relief = np.random.default_rng(photo), Relief(face.plane, face.points)
        for _ in range(COPIES[face.kind]):
            plane, moved = copy_of(face, marks, relief, rng)
            points = _network_points(plane, moved, rng)
            planes[len(rows)] = in_window_light(plane, points, len(rows))
            truth = with_lips_halfway(moved[: len(Point)], moved[BORDERS].reshape(4, 5, 2))
            rows.append((points, truth, photo, face.person, face.hand_px is not None))
    return Examples(planes, *map(np.array, zip(*rows, strict=True)))


def examples(cache: Path | None) -> Examples:
    """With a `cache` folder, they are made once and kept there, in about 1.3 GB."""
    if cache is None:
        return make_examples(faces(Takes()))
    paths = {name: cache / f"examples {name}.npy" for name in Examples.__annotations__}
    if not all(path.exists() for path in paths.values()):
        made = make_examples(faces(Takes(cache)))
        for name, path in paths.items():
            np.save(path, getattr(made, name))
    return Examples(**{name: np.asarray(np.load(path, mmap_mode="c")) for name, path in paths.items()})
