"""D-face, S-face and their means: Liu et al. 2001, section 2.2 and Table 1.

The kept half is the normalised image's left, which is the subject's right.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from streamasym.core.arrays import Array, Element, Floats
from streamasym.core.jit import inner, kernel
from streamasym.core.lanes import LANES, absolute, greater, lesser, load, reverse, root, spread, store, sum_of
from streamasym.core.normalise import FACE_PX

# An edge of this many grey levels per pixel counts half; flat skin, whose direction is noise, hardly at all.
HALF_WEIGHT_GRADIENT = 2.0
PROFILE_SIGMA_PX = 2.0
EVEN_WEIGHTS = np.ones((FACE_PX, FACE_PX // 2), np.float32)


@dataclass(frozen=True, slots=True)
class AsymFaces:
    """The paper's Table 1, under its names. `edge_weight` (0..1) is the weight of `sh` in every mean of it.

    A name that starts with `sd` or `ss` is the smoothed form of the rest.
    """

    dh: Floats
    sh: Floats
    edge_weight: Floats
    dhx: Floats
    dhy: Floats
    shx: Floats
    shy: Floats
    d_mean: float
    s_mean: float

    @property
    def sdhx(self) -> Floats:
        return smooth(self.dhx)

    @property
    def sdhy(self) -> Floats:
        return smooth(self.dhy)

    @property
    def sshx(self) -> Floats:
        return smooth(self.shx)

    @property
    def sshy(self) -> Floats:
        return smooth(self.shy)

    @property
    def d_face(self) -> Floats:
        """The whole D-face, whose halves are opposites."""
        return unfold_opposite(self.dh)

    @property
    def s_face(self) -> Floats:
        """The whole S-face, whose halves are equal."""
        return unfold(self.sh)


def asymfaces(face: Floats) -> AsymFaces:
    """Every AsymFace of a normalised face."""
    face = np.ascontiguousarray(face, np.float32).reshape(FACE_PX, FACE_PX)  # The kernels check no size.
    dh = d_face_half(face)
    sh, edge_weight = s_face_half(face)
    dhx, dhy, _, d_mean = weighted_means(dh, EVEN_WEIGHTS)
    shx, shy, s_mean, _ = weighted_means(sh, edge_weight)
    return AsymFaces(dh, sh, edge_weight, dhx, dhy, shx, shy, d_mean, s_mean)


def unfold(half: Array[Element]) -> Array[Element]:
    """The whole of a map whose halves are equal."""
    return np.hstack([half, half[:, ::-1]])


def unfold_opposite(half: Floats) -> Floats:
    """The whole of a map whose halves are opposites."""
    return np.hstack([half, -half[:, ::-1]])


@kernel
def d_face_half(face: Floats) -> Floats:
    """Dh, equation 1: the face minus its mirror image. Positive where the subject's right is brighter."""
    height, width = face.shape
    dh = np.empty((height, width // 2), np.float32)
    for row in range(height):
        for column in range(width // 2):
            dh[row, column] = face[row, column] - face[row, np.uint64(width - 1 - column)]
    return dh


@kernel
def s_face_half(face: Floats) -> tuple[Floats, Floats]:
    """Sh, equation 2: the cosine between the edges of the face and of its mirror image; and its weight.

    Where either side has no edge at all, both are zero.
    """
    height, width = face.shape
    half, padded = width // 2, np.empty((height, width + 2), np.float32)
    for row in range(height):
        for column in range(0, width, LANES):
            store(padded, row * (width + 2) + column + 1, load(face, row * width + column))
        padded[row, 0], padded[row, width + 1] = face[row, 0], face[row, width - 1]
    sh, weight = np.empty((height, half), np.float32), np.empty((height, half), np.float32)
    for row in range(height):
        up, down = (width + 2) * (row > 0), (width + 2) * (row < height - 1)
        for column in range(0, half, LANES):
            x, y = _sobel(padded, row * (width + 2) + 1 + column, up, down)
            other_x, other_y = _sobel(padded, row * (width + 2) + 1 + width - LANES - column, up, down)
            other_x, other_y = reverse(other_x), reverse(other_y)
            lengths = root((x * x + y * y) * (other_x * other_x + other_y * other_y))
            cosine = (y * other_y - x * other_x) / (lengths + 1e-12)
            store(sh, row * half + column, greater(lesser(cosine, spread(1.0)), spread(-1.0)))
            store(weight, row * half + column, lengths / (lengths + HALF_WEIGHT_GRADIENT**2))
    return sh, weight


@inner
def _sobel(padded: Floats, at: int, up: int, down: int) -> Any:
    """The gradient across and down, in grey levels per pixel."""
    falling = load(padded, at + down + 1) - load(padded, at - up - 1)
    rising = load(padded, at - up + 1) - load(padded, at + down - 1)
    across, downward = load(padded, at + 1) - load(padded, at - 1), load(padded, at + down) - load(padded, at - up)
    return (falling + rising + across + across) / 8, (falling - rising + downward + downward) / 8


@kernel
def weighted_means(values: Floats, weights: Floats) -> tuple[Floats, Floats, float, float]:
    """Section 4.2: the column means, the row means, the mean, and the mean size. Zero where nothing has weight."""
    height, width = values.shape
    columns, rows = np.empty(width, np.float32), np.empty(height, np.float32)
    total = size = weight = 0.0
    for row in range(height):
        row_total = row_size = row_weight = spread(0.0)
        for at in range(row * width, (row + 1) * width, LANES):
            term = load(values, at) * load(weights, at)
            row_total, row_size, row_weight = (
                row_total + term,
                row_size + absolute(term),
                row_weight + load(weights, at),
            )
        rows[row] = sum_of(row_total) / (sum_of(row_weight) + 1e-12)
        total, size, weight = total + sum_of(row_total), size + sum_of(row_size), weight + sum_of(row_weight)
    for column in range(0, width, LANES):
        column_total = column_weight = spread(0.0)
        for at in range(column, height * width, width):
            column_total += load(values, at) * load(weights, at)
            column_weight += load(weights, at)
        store(columns, column, column_total / (column_weight + 1e-12))
    return columns, rows, total / (weight + 1e-12), size / (weight + 1e-12)


def smooth(profile: Floats) -> Floats:
    """The "smoothed" forms of Table 1: a Gaussian of two pixels, with the end values repeated."""
    return _smoothing(len(profile)) @ profile


@cache
def _smoothing(length: int) -> Floats:
    offsets = np.arange(-(radius := int(3 * PROFILE_SIGMA_PX)), radius + 1)
    taps, rows = np.exp(-0.5 * (offsets / PROFILE_SIGMA_PX) ** 2), np.arange(length)[:, None]
    matrix = np.zeros((length, length), np.float32)
    np.add.at(matrix, (rows, np.clip(rows + offsets, 0, length - 1)), taps / taps.sum())
    return matrix
