"""D-face, S-face and their means: Liu et al. 2001, section 2.2 and Table 1.

The kept half is the normalised image's left, which is the subject's right.
"""

import math
from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import kernel

# An edge of this many grey levels per pixel counts half; flat skin, whose direction is noise, hardly at all.
HALF_WEIGHT_GRADIENT = 2.0
PROFILE_SIGMA_PX = 2.0


@dataclass(frozen=True, slots=True)
class AsymFaces:
    """The paper's Table 1, under its names. `edge_weight` (0..1) is the weight of `sh` in every mean of it."""

    dh: Floats
    sh: Floats
    edge_weight: Floats
    dhx: Floats
    dhy: Floats
    shx: Floats
    shy: Floats
    sdhx: Floats
    sdhy: Floats
    sshx: Floats
    sshy: Floats
    d_mean: float
    s_mean: float

    @property
    def d_face(self) -> Floats:
        """The whole D-face, whose halves are opposites."""
        return np.hstack([self.dh, -self.dh[:, ::-1]])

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
    smoothed = smooth(dhx), smooth(dhy), smooth(shx), smooth(shy)
    return AsymFaces(dh, sh, edge_weight, dhx, dhy, shx, shy, *smoothed, d_mean, s_mean)


def unfold(half: Floats) -> Floats:
    """The whole of a map whose halves are equal."""
    return np.hstack([half, half[:, ::-1]])


@kernel
def d_face_half(face: Floats) -> Floats:
    """Dh, equation 1: the face minus its mirror image. Positive where the subject's right is brighter."""
    height, width = face.shape
    dh = np.empty((height, width // 2), np.float32)
    for row in range(height):
        line, out = face[row], dh[row]
        for column in range(width // 2):
            out[column] = line[column] - line[np.uint64(width - 1 - column)]
    return dh


@kernel
def s_face_half(face: Floats) -> tuple[Floats, Floats]:
    """Sh, equation 2: the cosine between the edges of the face and of its mirror image; and its weight.

    Where either side has no edge at all, both are zero.
    """
    height, width = face.shape
    sh, weight = np.empty((height, width // 2), np.float32), np.empty((height, width // 2), np.float32)
    across, down = np.empty(width, np.float32), np.empty(width, np.float32)
    scratch = np.empty((2, width + 2), np.float32)
    half_weight, tiny, one = np.float32(HALF_WEIGHT_GRADIENT), np.float32(1e-12), np.float32(1)
    for row in range(height):
        _sobel_row(face[max(row - 1, 0)], face[row], face[min(row + 1, height - 1)], scratch, across, down)
        cosines, weights = sh[row], weight[row]
        for column in range(width // 2):
            partner = np.uint64(width - 1 - column)
            x, y, mirror_x, mirror_y = across[column], down[column], -across[partner], down[partner]
            lengths = np.sqrt((x * x + y * y) * (mirror_x * mirror_x + mirror_y * mirror_y))
            cosines[column] = min(max((x * mirror_x + y * mirror_y) / (lengths + tiny), -one), one)
            weights[column] = lengths / (lengths + half_weight * half_weight)
    return sh, weight


@kernel
def _sobel_row(above: Floats, line: Floats, below: Floats, scratch: Floats, across: Floats, down: Floats) -> None:
    """One row's gradient in grey levels per pixel, with the edge pixels repeated."""
    total, step = scratch[0], scratch[1]
    two, eighth = np.float32(2), np.float32(1 / 8)
    for column in range(len(line)):
        total[column + 1] = above[column] + two * line[column] + below[column]
        step[column + 1] = below[column] - above[column]
    total[0], total[-1], step[0], step[-1] = total[1], total[-2], step[1], step[-2]
    for column in range(len(line)):
        across[column] = (total[column + 2] - total[column]) * eighth
        down[column] = (step[column] + two * step[column + 1] + step[column + 2]) * eighth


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
    out = np.zeros(len(profile), np.float32)
    total = 0.0
    for offset in range(-radius, radius + 1):
        weight = math.exp(-0.5 * (offset / PROFILE_SIGMA_PX) ** 2)
        total += weight
        for index in range(len(profile)):
            out[index] += weight * profile[min(max(index + offset, 0), len(profile) - 1)]
    return out / np.float32(total)
