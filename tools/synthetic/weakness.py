"""Photos with a known weakness: droops of known size, and smiles of which one half is held at rest."""

from collections.abc import Iterator

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.face.landmarks.points import Point
from tools.synthetic.palsy import Pull, pull_at, pulled
from tools.synthetic.warps import Warp

# The point on the right, the move (outward and down) and the least reach of the warp, in mm.
DROOPS = {
    **{f"mouth corner down {size} mm": [(Point.MOUTH_RIGHT, (0, size), 9)] for size in (5, 10, 15)},
    "mouth corner out 8 mm": [(Point.MOUTH_RIGHT, (8, 0), 9)],
    **{f"brow down {size} mm": [(Point.BROW_RIGHT, (0, size), 7)] for size in (4, 8)},
    **{f"brow up {size} mm": [(Point.BROW_RIGHT, (0, -size), 7)] for size in (5, 15)},
    **{f"chin aside {size} mm": [(Point.CHIN, (size, 0), 22)] for size in (6, 15)},
    "nose wing out 3 mm": [(Point.NOSE_WING_RIGHT, (3, 0), 8)],
    "eye corner down 4 mm": [(Point.EYE_OUTER_RIGHT, (0, 4), 6)],
    "whole side": [
        (Point.BROW_RIGHT, (0, 5), 7),
        (Point.EYE_OUTER_RIGHT, (0, 3), 6),
        (Point.NOSE_WING_RIGHT, (-2, 2), 9),
        (Point.MOUTH_RIGHT, (-4, 10), 12),
    ],
}
UPPER_FACE = [33, 133, 362, 263, 168, 6, 197]


def drooped(
    image: Pixels, anatomy_px: Floats, name: str, px_per_mm: float, rng: np.random.Generator
) -> tuple[Pixels, Floats]:
    """One of `DROOPS` on a random side, by a warp of random shape, and where it takes the points.

    But for brows, half of the time it is a `Warp`, a shape that the landmarks were not fitted on.
    """
    side = int(rng.integers(2))
    for point, (outward, down), least_mm in DROOPS[name]:
        place = anatomy_px[point if point == Point.CHIN else point + side]
        shift_mm = np.array([outward * (2 * side - 1), down])
        if point == Point.BROW_RIGHT:
            # A brow moves over an eye that stays put, and cannot come down further than the lid.
            lid_px = anatomy_px[Point.LID_UPPER_RIGHT + side, 1]
            shift = np.array([0, min(down * px_per_mm, 0.7 * (lid_px - place[1]))])
            reach_px = rng.uniform([14, 16], [28, 30]) * px_per_mm
            image, anatomy_px = pulled(image, anatomy_px, [Pull(place + shift, shift, reach_px, "cosine", lid_px)])
        elif rng.random() < 0.5:
            radius_mm = max(1.6 * least_mm, 2.3 * float(np.hypot(*shift_mm))) * rng.uniform(1, 1.4)
            warp = Warp(place, shift_mm * px_per_mm, radius_mm * px_per_mm)
            image, anatomy_px = warp.apply(image), warp.move(anatomy_px)
        else:
            image, anatomy_px = pulled(image, anatomy_px, [pull_at(place, shift_mm, least_mm, px_per_mm, rng)])
    return image, anatomy_px


def held_halves(
    rest: Pixels, rest_points: Floats, smile: Pixels, smile_points: Floats, *, by_eye_corners: bool = False
) -> Iterator[Pixels]:
    """The rest picture laid on the smile by the upper face; then the smile with its right, and left, half held.

    Laid `by_eye_corners`, the two halves' eyes agree better, and the nose worse.
    """
    if by_eye_corners:
        start, end = (points[UPPER_FACE[:4], :2] @ [1, 1j] for points in (rest_points, smile_points))
        turn, shift = np.polyfit(start, end, 1)
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    else:
        start, end = rest_points[UPPER_FACE, :2], smile_points[UPPER_FACE, :2]
        matrix = np.asarray(cv2.estimateAffinePartial2D(start, end, method=cv2.LMEDS)[0])
    laid = cv2.warpAffine(rest, matrix, smile.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    yield laid
    across = smile_points[263, :2] - smile_points[33, :2]
    places = np.indices(smile.shape[:2])[::-1].transpose(1, 2, 0) - smile_points[[168, 0], :2].mean(axis=0)
    on_left = np.clip(places @ across / (across @ across) * 12 + 0.5, 0, 1).astype(np.float32)
    yield cv2.blendLinear(smile, laid, on_left, 1 - on_left)
    yield cv2.blendLinear(laid, smile, on_left, 1 - on_left)
