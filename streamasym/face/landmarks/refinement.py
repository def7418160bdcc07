"""Moves a point to where the image says it is, by linear regression on the edges around it.

Every operation is continuous in the pixels and in the starting place, so noise cannot make a point jump.
A patch on the left is read along a mirrored x axis, so both sides share one set of weights.
"""

import math

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.jit import kernel

NODES = 6
NODE_SPACING = 3
SIDE = (NODES - 1) * NODE_SPACING + 1
CHANNELS = 6
FEATURES = NODES * NODES * CHANNELS
FAINT_EDGE = 6.0
"""Grey levels over two cells. Weaker edges fade out, so a flat patch moves nothing."""
LONGEST_STEP_CELLS = 5.0


@kernel
def _level(plane: Pixels, x: float, y: float) -> float:
    """Bilinear, with the border repeated. The comparisons send NaN to the first pixel."""
    last_x, last_y = plane.shape[1] - 1, plane.shape[0] - 1
    x = min(x, float(last_x)) if x > 0 else 0.0
    y = min(y, float(last_y)) if y > 0 else 0.0
    left, top = np.uint32(x), np.uint32(y)
    right, bottom = np.uint32(min(left + 1, last_x)), np.uint32(min(top + 1, last_y))
    along, down = x - left, y - top
    upper = plane[top, left] * (1 - along) + plane[top, right] * along
    lower = plane[bottom, left] * (1 - along) + plane[bottom, right] * along
    return upper + (lower - upper) * down


@kernel
def describe(plane: Pixels, x: float, y: float, cell: Floats) -> Floats:
    """Edge strengths around (x, y), pooled on a grid. The rows of `cell` are one step across and down, in pixels."""
    patch = np.empty((SIDE + 2, SIDE + 2), np.float32)
    aside_x, aside_y = (cell[0, 0] + cell[1, 0]) / 4, (cell[0, 1] + cell[1, 1]) / 4
    for row in range(SIDE + 2):
        for column in range(SIDE + 2):
            u, v = column - (SIDE + 1) / 2, row - (SIDE + 1) / 2
            at_x, at_y = x + u * cell[0, 0] + v * cell[1, 0], y + u * cell[0, 1] + v * cell[1, 1]
            both = _level(plane, at_x - aside_x, at_y - aside_y) + _level(plane, at_x + aside_x, at_y + aside_y)
            patch[row, column] = both / 2

    edges = np.empty((CHANNELS, SIDE), np.float32)
    bands = np.zeros((NODES + 1, CHANNELS * SIDE), np.float32)
    flat = edges.reshape(-1)
    for row in range(SIDE):
        for column in range(SIDE):
            across = patch[row + 1, column + 2] - patch[row + 1, column]
            down = patch[row + 2, column + 1] - patch[row, column + 1]
            # A square root of the strength keeps glints and spectacle rims from drowning the rest.
            damping = np.float32(1) / np.sqrt(np.sqrt(across * across + down * down + np.float32(FAINT_EDGE**2)))
            across, down = across * damping, down * damping
            edges[0, column], edges[1, column] = across, down
            edges[2, column], edges[3, column] = abs(across), abs(down)
            edges[4, column], edges[5, column] = abs(across + down), abs(across - down)
        node, share = row // NODE_SPACING, np.float32(row % NODE_SPACING / NODE_SPACING)
        for index in range(CHANNELS * SIDE):
            bands[node, index] += (np.float32(1) - share) * flat[index]
        for index in range(CHANNELS * SIDE):
            bands[node + 1, index] += share * flat[index]

    features = np.empty(FEATURES, np.float32)
    energy = FEATURES * FAINT_EDGE**2
    for band in range(NODES * CHANNELS):
        for node in range(NODES):
            total = 0.0
            for offset in range(1 - NODE_SPACING, NODE_SPACING):
                column = node * NODE_SPACING + offset
                if 0 <= column < SIDE:
                    total += (1 - abs(offset) / NODE_SPACING) * bands[band // CHANNELS, band % CHANNELS * SIDE + column]
            features[band * NODES + node] = total
            energy += total * total
    features *= np.float32(1 / math.sqrt(energy))
    return features


@kernel
def refine(plane: Pixels, x: float, y: float, axes: Floats, cells_mm: Floats, weights: Floats) -> Floats:
    """The move from (x, y), in mm along `axes`, after a step for each cell size and its (2, FEATURES) weights."""
    move = np.zeros(2)
    for step in range(len(cells_mm)):
        at_x = x + move[0] * axes[0, 0] + move[1] * axes[1, 0]
        at_y = y + move[0] * axes[0, 1] + move[1] * axes[1, 1]
        features = describe(plane, at_x, at_y, axes * cells_mm[step])
        longest_mm = LONGEST_STEP_CELLS * cells_mm[step]
        for axis in range(2):
            total = np.float32(0)
            for index in range(FEATURES):
                total += weights[step, axis, index] * features[index]
            move[axis] += min(max(total, -longest_mm), longest_mm)
    return move
