"""D-face, S-face and their means: Liu et al. 2001, section 2.2 and Table 1.

The kept half is the normalised image's left, which is the subject's right.
"""

import math
from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Array, Element, Floats
from streamasym.core.jit import kernel

# An edge of this many grey levels per pixel counts half; flat skin, whose direction is noise, hardly at all.
HALF_WEIGHT_GRADIENT = 2.0
PROFILE_SIGMA_PX = 2.0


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
    """Every AsymFace of a normalised face (float32, with an even number of columns)."""
    dh = d_face_half(face)
    sh, edge_weight = s_face_half(face)
    dhx, dhy, _, d_mean = weighted_means(dh, np.ones_like(dh))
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
    half = width // 2
    own, mirrored = _padded_halves(face)
    sh, weight = np.empty((height, half), np.float32), np.empty((height, half), np.float32)
    half_weight, tiny, one = np.float32(HALF_WEIGHT_GRADIENT), np.float32(1e-12), np.float32(1)
    for row in range(height):
        for column in range(half):
            x, y = _sobel(own, row, column)
            mirror_x, mirror_y = _sobel(mirrored, row, column)
            lengths = np.sqrt((x * x + y * y) * (mirror_x * mirror_x + mirror_y * mirror_y))
            cosine = (x * mirror_x + y * mirror_y) / (lengths + tiny)
            sh[row, column] = one if cosine > one else -one if cosine < -one else cosine
            weight[row, column] = lengths / (lengths + half_weight * half_weight)
    return sh, weight


@kernel
def _padded_halves(face: Floats) -> tuple[Floats, Floats]:
    """The kept half of the face and of its mirror image, each with a pixel more all round."""
    height, width = face.shape
    own, mirrored = (
        np.empty((height + 2, width // 2 + 2), np.float32),
        np.empty((height + 2, width // 2 + 2), np.float32),
    )
    for row in range(height + 2):
        source = np.uint64(min(max(row - 1, 0), height - 1))
        for column in range(width // 2):
            own[row, column + 1] = face[source, column]
        for column in range(width // 2):
            mirrored[row, column + 1] = face[source, np.uint64(width - 1 - column)]
        own[row, 0], own[row, -1], mirrored[row, 0], mirrored[row, -1] = (
            own[row, 1],
            mirrored[row, -2],
            mirrored[row, 1],
            own[row, -2],
        )
    return own, mirrored


@kernel
def _sobel(padded: Floats, row: int, column: int) -> tuple[np.float32, np.float32]:
    """The gradient across and down, in grey levels per pixel."""
    top, level, bottom = np.uint64(row), np.uint64(row + 1), np.uint64(row + 2)
    left, middle, right = np.uint64(column), np.uint64(column + 1), np.uint64(column + 2)
    falling, rising = padded[bottom, right] - padded[top, left], padded[top, right] - padded[bottom, left]
    across, down = padded[level, right] - padded[level, left], padded[bottom, middle] - padded[top, middle]
    return (falling + rising + across + across) * np.float32(1 / 8), (falling - rising + down + down) * np.float32(
        1 / 8
    )


@kernel
def weighted_means(values: Floats, weights: Floats) -> tuple[Floats, Floats, float, float]:
    """Section 4.2: the column means, the row means, the mean, and the mean size. Zero where nothing has weight."""
    height, width = values.shape
    columns, column_weights = np.zeros(width, np.float32), np.zeros(width, np.float32)
    rows = np.empty(height, np.float32)
    total = size = weight = 0.0
    for row in range(height):
        row_total = row_size = row_weight = np.float32(0)
        for column in range(width):
            term = values[row, column] * weights[row, column]
            columns[column] += term
            column_weights[column] += weights[row, column]
            row_total += term
            row_size += abs(term)
            row_weight += weights[row, column]
        rows[row] = float(row_total) / max(float(row_weight), 1e-12)
        total, size, weight = total + float(row_total), size + float(row_size), weight + float(row_weight)
    for column in range(width):
        columns[column] /= max(column_weights[column], 1e-12)
    return columns, rows, total / max(weight, 1e-12), size / max(weight, 1e-12)


@kernel
def smooth(profile: Floats) -> Floats:
    """The "smoothed" forms of Table 1: a Gaussian of two pixels, with the end values repeated."""
    radius = int(3 * PROFILE_SIGMA_PX)
    out, padded = np.zeros(len(profile), np.float32), np.empty(len(profile) + 2 * radius, np.float32)
    for index in range(len(padded)):
        padded[index] = profile[min(max(index - radius, 0), len(profile) - 1)]
    total = 0.0
    for tap in range(2 * radius + 1):
        weight = math.exp(-0.5 * ((tap - radius) / PROFILE_SIGMA_PX) ** 2)
        total += weight
        for index in range(len(profile)):
            out[index] += np.float32(weight) * padded[np.uint64(index + tap)]
    return out / np.float32(total)
