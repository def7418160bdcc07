"""Tells whether something hides an eye, the nose, the mouth or a brow. docs/evidence/occlusion.md has its errors.

The network places points on a hand as readily as on a face, so the edges around each point are judged instead.
"""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import inner, kernel
from streamasym.core.normalise import CANONICAL_TRIANGLE, FACE_PX
from streamasym.face.landmarks.points import Point

FIT_FILE = Path(__file__).with_name("occlusion.npz")
# For the eye, the nose, the mouth and the brow: the point on the right, and how far inward the patch's centre lies.
MARKS = np.array([Point.IRIS_RIGHT, Point.NOSE_WING_RIGHT, Point.MOUTH_RIGHT, Point.BROW_RIGHT])
INWARD_PX = np.array([6, 9, 9, 6])
# A cell of the normalised face, about 2.7 mm each way.
CELL_WIDTH_PX, CELL_HEIGHT_PX = 4, 2
CELLS, POOLS, CHANNELS = 13, 6, 6
FEATURES = CHANNELS * POOLS * POOLS
# In grey levels from one cell to the next. Weaker edges fade out.
FAINT_EDGE = 3.0
# Scores are log odds, counted from the threshold. In a clip, a covered part stays so until its score falls to this.
CLEAR_AGAIN_BELOW = -6.0


@dataclass(frozen=True)
class Occlusion:
    """What is hidden. Occlusion of one side of the nose or mouth drags the other's point, so it counts for both.

    A fringe is worn all day and spoils only its brow, so a face with one still equals `UNOCCLUDED`.
    """

    right_eye: bool = False
    left_eye: bool = False
    nose: bool = False
    mouth: bool = False
    right_brow: bool = field(default=False, compare=False)
    left_brow: bool = field(default=False, compare=False)


UNOCCLUDED = Occlusion()


@dataclass(frozen=True)
class OcclusionFit:
    """What tools/fitting/occlusion.py learns: for each part, a one-hidden-layer perceptron that both sides share."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats


@cache
def shipped_fit() -> OcclusionFit:
    with np.load(FIT_FILE) as file:
        return OcclusionFit(**file)


def find_occlusion(normalised: Floats, anatomy: Floats, before: Occlusion = UNOCCLUDED) -> Occlusion:
    """Judge a normalised face, given the anatomical points from which it was made and its occlusion a frame ago."""
    eyes, nose, mouth, brows = occlusion_scores(describe_parts(normalised, anatomy), shipped_fit()).tolist()
    parts = (
        (eyes[0], before.right_eye),
        (eyes[1], before.left_eye),
        (max(nose), before.nose),
        (max(mouth), before.mouth),
        (brows[0], before.right_brow),
        (brows[1], before.left_brow),
    )
    return Occlusion(*[score > (CLEAR_AGAIN_BELOW if was_occluded else 0) for score, was_occluded in parts])


def occlusion_scores(edges: Floats, fit: OcclusionFit) -> Floats:
    """A score for each part and side; above zero means covered."""
    return _scores(edges, fit.hidden, fit.hidden_bias, fit.output, fit.output_bias)


@kernel
def describe_parts(normalised: Floats, anatomy: Floats) -> Floats:
    """The edges of each part and side, (parts, 2, FEATURES). The left side is read mirrored."""
    edges = np.empty((len(MARKS), 2, FEATURES), np.float32)
    for part in range(len(MARKS)):
        for side in range(2):
            x, y = _place_px(anatomy, MARKS[part] + side, side)
            left = _whole(x + INWARD_PX[part] + 1 - CELLS * CELL_WIDTH_PX / 2)
            top = _whole(y + 1 - CELLS * CELL_HEIGHT_PX / 2)
            _pool_edges(_cells(normalised, left, top, side), edges[part, side])
    return edges


@inner
def _place_px(anatomy: Floats, row: int, side: int) -> tuple[float, float]:
    """A point in the normalised face, with x counted from the edge on its own side."""
    near, far = Point.EYE_INNER_RIGHT.value + side, Point.EYE_INNER_LEFT.value - side
    across = anatomy[far, 0] - anatomy[near, 0], anatomy[far, 1] - anatomy[near, 1]
    down = anatomy[Point.PHILTRUM.value, 0] - anatomy[near, 0], anatomy[Point.PHILTRUM.value, 1] - anatomy[near, 1]
    x, y = anatomy[row, 0] - anatomy[near, 0], anatomy[row, 1] - anatomy[near, 1]
    area = across[0] * down[1] - across[1] * down[0]
    to_far, to_philtrum = (x * down[1] - y * down[0]) / area, (across[0] * y - across[1] * x) / area
    first, second, third = CANONICAL_TRIANGLE[0], CANONICAL_TRIANGLE[1], CANONICAL_TRIANGLE[2]
    return (
        first[0] + to_far * (second[0] - first[0]) + to_philtrum * (third[0] - first[0]),
        first[1] + to_philtrum * (third[1] - first[1]),
    )


@inner
def _whole(px: float) -> int:
    """The comparison keeps NaN from becoming an index."""
    return int(np.floor(px)) if abs(px) < 2 * FACE_PX else 0


@inner
def _cells(normalised: Floats, left: int, top: int, side: int) -> Floats:
    """Mean grey levels. A cell that would cross the face's edge stops there."""
    cells = np.empty((CELLS, CELLS), np.float32)
    for column in range(CELLS):
        x = min(max(left + column * CELL_WIDTH_PX, 0), FACE_PX - CELL_WIDTH_PX)
        x = FACE_PX - CELL_WIDTH_PX - x if side else x
        for row in range(CELLS):
            y, total = min(max(top + row * CELL_HEIGHT_PX, 0), FACE_PX - CELL_HEIGHT_PX), np.float32(0)
            for down in range(CELL_HEIGHT_PX):
                for along in range(CELL_WIDTH_PX):
                    total += normalised[np.uint64(y + down), np.uint64(x + along)]
            cells[row, column] = total / np.float32(CELL_WIDTH_PX * CELL_HEIGHT_PX)
    return cells


@inner
def _pool_edges(cells: Floats, edges: Floats) -> None:
    """Signed and unsigned edges, summed over squares of four. Their overall strength is divided out."""
    edges[:] = 0
    for row in range(CELLS - 1):
        for column in range(CELLS - 1):
            falling = cells[row + 1, column + 1] - cells[row, column]
            rising = cells[row, column + 1] - cells[row + 1, column]
            damping = np.float32(1) / np.sqrt(np.sqrt(falling * falling + rising * rising + np.float32(FAINT_EDGE**2)))
            falling, rising = falling * damping, rising * damping
            pool = np.uint64((row // 2 * POOLS + column // 2) * CHANNELS)
            values = falling, rising, abs(falling), abs(rising), abs(falling + rising), abs(falling - rising)
            for channel in range(CHANNELS):
                edges[pool + np.uint64(channel)] += values[channel]
    energy = np.float32(FEATURES * FAINT_EDGE**2)
    for index in range(FEATURES):
        energy += edges[index] * edges[index]
    for index in range(FEATURES):
        edges[index] *= np.float32(1) / np.sqrt(energy)


@kernel
def _scores(edges: Floats, hidden: Floats, hidden_bias: Floats, output: Floats, output_bias: Floats) -> Floats:
    scores = np.empty((len(edges), 2))
    for part in range(len(edges)):
        for side in range(2):
            units = hidden_bias[part].copy()
            for index in range(edges.shape[2]):
                edge, weights = edges[part, side, index], hidden[part, index]
                for unit in range(len(units)):
                    units[unit] += edge * weights[unit]
            scores[part, side] = output_bias[part]
            for unit in range(len(units)):
                scores[part, side] += output[part, unit] * max(units[unit], 0)
    return scores
