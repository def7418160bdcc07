"""Large, many-sided warps of an upright face: droops, pulls and whole-side palsies, of many shapes."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from streamasym.face.landmarks.points import Point
from tools.data import data_folder

GRID_PX = 4
PROFILES = ("gaussian", "cosine", "plateau")
# Multi-PIE's points on the brows, eye corners, nose, lips and jaw, and the network's that match them. Each is the mean
# of a pair, so that a shape's open mouth does not stretch a face's lips.
SHAPE_POINTS = np.array(
    [(each, each) for each in (17, 19, 21, 22, 24, 26, 36, 39, 42, 45, 30, 31, 35, 48, 54, 4, 8, 12)]
    + [(61, 67), (62, 66), (63, 65)]
)
MESH_POINTS = np.array(
    [(each, each) for each in (70, 105, 107, 336, 334, 300, 33, 133, 362, 263, 1, 98, 327, 61, 291, 172, 152, 397)]
    + [(81, 178), (13, 14), (311, 402)]
)
SHAPE_PARTNERS = [5, 4, 3, 2, 1, 0, 9, 8, 7, 6, 10, 12, 11, 14, 13, 17, 16, 15, 20, 19, 18]
SHAPE_EYE_DISTANCE = 63.0


@dataclass(frozen=True)
class Pull:
    """Brings the skin `shift_px` further to `landing_px`, and half as far at `reach_px` (along x and y) from there.

    Nothing moves at or below `floor_px`, which lets a brow come down over an eye that stays put.
    """

    landing_px: np.ndarray
    shift_px: np.ndarray
    reach_px: np.ndarray
    profile: str = "gaussian"
    floor_px: float | None = None

    def sources(self, targets_px: np.ndarray) -> np.ndarray:
        """Where the skin at (2, ...) places came from."""
        (x, y), (reach_x, reach_y) = self.landing_px.tolist(), self.reach_px.tolist()
        squared = ((targets_px[0] - x) / reach_x) ** 2 + ((targets_px[1] - y) / reach_y) ** 2
        if self.profile == "gaussian":
            weight = np.exp2(-np.minimum(squared, 30))
        else:
            fade = 2.0 if self.profile == "cosine" else 1.2
            weight = 0.5 - 0.5 * np.sin(np.pi * np.clip((np.sqrt(squared) - 1) / fade, -0.5, 0.5))
        if self.floor_px is not None:
            weight *= np.clip((self.floor_px - targets_px[1]) / max(self.floor_px - y, 1), 0, 1)
        return targets_px - weight * self.shift_px.astype(np.float32)[:, None, None]


class Reshaping:
    """Moves a face's points as a patient's lie off the usual face, by a thin-plate spline. `departure` is one of
    `palsy_departures`."""

    def __init__(self, points: np.ndarray, departure: np.ndarray) -> None:
        places = points[MESH_POINTS, :2].mean(axis=1)
        across = (places[8:10].mean(axis=0) - places[6:8].mean(axis=0)) / SHAPE_EYE_DISTANCE
        axes = np.array([across, [-across[1], across[0]]])
        held = places.mean(axis=0) + 130 * (np.delete(np.indices((3, 3)).reshape(2, -1).T, 4, axis=0) - 1) @ axes
        shifts = np.vstack([departure @ axes, np.zeros_like(held)])
        self._shift_at = RBFInterpolator(np.vstack([places, held]) + shifts, shifts, smoothing=10 * across @ across)

    def sources(self, targets_px: np.ndarray) -> np.ndarray:
        return targets_px - self._shift_at(targets_px.reshape(2, -1).T).T.reshape(targets_px.shape).astype(np.float32)


def turn_departure(points: np.ndarray, yaw_rad: float, pitch_rad: float) -> np.ndarray:
    """A departure for `Reshaping` that makes the head seem turned a little further."""
    places = points[MESH_POINTS].mean(axis=1)
    places -= places[6:10].mean(axis=0)
    places *= SHAPE_EYE_DISTANCE / np.linalg.norm(places[8:10].mean(axis=0) - places[6:8].mean(axis=0))
    angles = np.array([yaw_rad, pitch_rad])
    return places[:, :2] * (np.cos(angles) - 1) - places[:, 2:] * np.sin(angles)


def grimace_departure(rng: np.random.Generator) -> np.ndarray:
    """A departure for `Reshaping` that purses or spreads the lips, slants them, and pulls them aside."""
    departure, along = np.zeros((len(MESH_POINTS), 2)), np.array([-1, 1, -0.4, 0, 0.4])
    shift = rng.uniform((-14, -2), (14, 9))
    departure[[13, 14, 18, 19, 20]] = shift + np.outer(along, (rng.uniform(-13, 5), rng.normal(0, 4)))
    departure[13:15, 1] += rng.normal(0, 3)
    departure[16] = shift * rng.random()
    return departure


def palsy_departures(*, held_out: bool) -> np.ndarray:
    """How far each real shape, and its mirror image, lies off their mean: (shapes, points, 2). A third are held out."""
    shapes = np.loadtxt(data_folder() / "palsy_shapes.csv", delimiter=",", skiprows=1).reshape(-1, 68, 2)
    shapes = shapes[(np.arange(len(shapes)) % 3 == 0) == held_out][:, SHAPE_POINTS].mean(axis=2)
    shapes -= shapes[:, 6:10].mean(axis=1, keepdims=True)
    shapes = np.concatenate([shapes, shapes[:, SHAPE_PARTNERS] * [-1, 1]])
    return shapes - shapes.mean(axis=0)


def pulled(
    image: np.ndarray, points_px: np.ndarray, pulls: Sequence[Pull | Reshaping], drift_px: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The picture after all `pulls`, and where its (n, 2) points went. `drift_px` is a (k, k, 2) field on top."""
    rows, columns = (-(-length // GRID_PX) for length in image.shape[:2])
    field = (np.indices((rows, columns), np.float32)[::-1] + 0.5) * GRID_PX - 0.5
    for pull in pulls[::-1]:
        field = pull.sources(field)
    field = np.ascontiguousarray(field.transpose(1, 2, 0))
    if drift_px is not None:
        field += cv2.resize(drift_px.astype(np.float32), (columns, rows), interpolation=cv2.INTER_CUBIC)
    full = cv2.resize(field, None, fx=GRID_PX, fy=GRID_PX)[: image.shape[0], : image.shape[1]]
    warped = cv2.remap(image, full, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    return warped, _landings(field, full, points_px)


def _landings(field: np.ndarray, full: np.ndarray, points_px: np.ndarray) -> np.ndarray:
    """Inverts the map: the nearest node, then Newton's steps."""
    nodes = field.reshape(-1, 2)
    nearest = ((nodes[:, 0] ** 2 + nodes[:, 1] ** 2) - 2 * points_px.astype(np.float32) @ nodes.T).argmin(axis=1)
    at = (np.column_stack(np.divmod(nearest, field.shape[1])[::-1]) + 0.5) * GRID_PX - 0.5
    for _ in range(4):
        x, y = np.clip(at.round().astype(int), 0, np.subtract(full.shape[1::-1], 2)).T
        slopes = np.stack([full[y, x + 1] - full[y, x], full[y + 1, x] - full[y, x]], axis=-1) + 1e-3 * np.eye(2)
        steps = np.linalg.solve(slopes, (points_px - full[y, x])[..., None])[..., 0]
        at = np.column_stack([x, y]) + np.clip(steps, -GRID_PX, GRID_PX)
    return at


def pull_at(
    place_px: np.ndarray, shift_mm: np.ndarray, least_mm: float, px_per_mm: float, rng: np.random.Generator
) -> Pull:
    """A pull of random shape and size, which reaches at least `least_mm` and does not fold the skin."""
    shift_mm, profile = np.asarray(shift_mm, float), PROFILES[rng.integers(len(PROFILES))]
    steepest = {"gaussian": 0.85, "cosine": 0.95, "plateau": 1.5}[profile]
    reach_mm = max(least_mm, steepest * float(np.hypot(*shift_mm))) * np.exp(
        rng.uniform(0, 0.45) + rng.uniform(0, 0.35, 2)
    )
    centre_px = place_px + (shift_mm * rng.choice([1, rng.random()]) + rng.normal(0, 0.12, 2) * reach_mm) * px_per_mm
    return Pull(centre_px, shift_mm * px_per_mm, reach_mm * px_per_mm, profile)


def random_pulls(anatomy_px: np.ndarray, px_per_mm: float, rng: np.random.Generator) -> list[Pull]:
    """Any mixture of weak and overactive parts, up to 18 mm, on either side or both."""
    pulls, between = [], rng.uniform

    def add(row: int, shift_mm: tuple[float, float], least_mm: float) -> None:
        pulls.append(pull_at(anatomy_px[row], np.array(shift_mm), least_mm, px_per_mm, rng))

    weak = int(rng.integers(2))
    for side, outward in ((0, -1), (1, 1)):
        if rng.random() < 0.2:
            iris, aside = anatomy_px[Point.IRIS_RIGHT + side], np.array([between(-5, 5), 0]) * px_per_mm
            pulls.append(Pull(iris + aside, aside, np.array([7.5, 5.5]) * px_per_mm, "plateau"))
        if rng.random() < 0.3:
            add(Point.EYE_OUTER_RIGHT + side, (rng.normal(0, 1.2), between(-3, 8)), 5)
        if rng.random() < 0.1:
            add(Point.EYE_INNER_RIGHT + side, (rng.normal(0, 1), rng.normal(0, 1.5)), 5)
        if rng.random() < 0.35:
            brow, lid_px = anatomy_px[Point.BROW_RIGHT + side], anatomy_px[Point.LID_UPPER_RIGHT + side, 1]
            shift = np.array([rng.normal(0, 1) * px_per_mm, between(-13 * px_per_mm, 0.7 * (lid_px - brow[1]))])
            pulls.append(
                Pull(brow + shift, shift, between([17, 20], [30, 35]) * px_per_mm, "plateau", lid_px - px_per_mm)
            )
        elif rng.random() < 0.4:
            add(Point.BROW_RIGHT + side, (rng.normal(0, 1.2), between(-12, 16) * rng.random() ** 0.4), 7)
        if rng.random() < 0.25:
            add(Point.NOSE_WING_RIGHT + side, (between(-5, 5), between(-4, 5)), 7)
        if side == weak and rng.random() < 0.6:
            add(Point.MOUTH_RIGHT + side, (rng.normal(0, 3.5), between(2, 18)), 8)
        elif rng.random() < 0.5:
            length_mm, angle = 15 * rng.random() ** 1.3, between(0, 2 * np.pi)
            add(Point.MOUTH_RIGHT + side, (outward * length_mm * np.cos(angle), length_mm * np.sin(angle)), 8)
        if rng.random() < 0.2:
            add(rng.choice([Point.UPPER_LIP_OUTER_RIGHT, Point.LOWER_LIP_OUTER_RIGHT]) + side, (0, between(-5, 5)), 7)
    if rng.random() < 0.25:
        add(Point.UPPER_LIP_INNER_MIDDLE, (between(-9, 9), rng.normal(0, 2)), 18)
    if rng.random() < 0.5:
        add(Point.CHIN, (between(-17, 17), rng.normal(0, 3)), between(16, 30))
    if rng.random() < 0.15:
        cheek = anatomy_px[Point.NOSE_WING_RIGHT + weak] + np.array([(2 * weak - 1) * 25, 10]) * px_per_mm
        pulls.append(pull_at(cheek, np.array([rng.normal(0, 2), between(2, 8)]), 28, px_per_mm, rng))
    return pulls
