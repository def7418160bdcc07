"""Moves points to where the image says they are, by a cascade of small perceptrons on the edges around them.

Every operation is continuous in the pixels and in the starting place, so noise cannot make a point jump.
A patch on the left is read along a mirrored x axis, so both sides share one set of weights.
"""

import math

import numpy as np

from streamasym.core.arrays import Floats, Indices, Pixels
from streamasym.core.jit import kernel

NODES = 6
NODE_SPACING = 3
SIDE = (NODES - 1) * NODE_SPACING + 1
CELLS = (SIDE + 2) ** 2
GRID = np.indices((SIDE + 2, SIDE + 2)).reshape(2, CELLS) - (SIDE + 1) / 2
"""The row and the column of each cell, from the patch's middle."""
CHANNELS = 6
FEATURES = NODES * NODES * CHANNELS
FAINT_EDGE = 6.0
"""Grey levels over two cells, on mid-grey skin. Weaker edges fade out, so a flat patch moves nothing."""
MID_GREY, BLACK_LEVEL = 128.0, 20.0
FULL_STRENGTH = 0.5
LONGEST_STEP_CELLS = 6.0
FOUR_SAMPLES_FROM_MM = 2.2
SAMPLES = np.array([[-0.25, -0.25], [0.25, 0.25], [-0.25, 0.25], [0.25, -0.25]])
"""Where a cell is read. A small one takes only the first two."""
MAX_GROUP = 3
INPUTS = FEATURES + MAX_GROUP + 1
"""The edges, how far each point of the group lies below its centre, and a constant."""
UNITS, LINEAR_UNITS = 64, 8


@kernel
def _add_levels(plane: Pixels, xs: Floats, ys: Floats, patch: Floats) -> None:
    """Bilinear, with the border repeated. Only the middle loop cannot work on many places at a time."""
    last_x, last_y = plane.shape[1] - 1, plane.shape[0] - 1
    pixels, shares = np.empty((4, CELLS), np.uint32), np.empty((2, CELLS), np.float32)
    for cell in range(CELLS):
        # The comparisons send NaN to the first pixel.
        x, y = xs[cell] if xs[cell] > 0 else 0.0, ys[cell] if ys[cell] > 0 else 0.0
        x, y = x if x < last_x else float(last_x), y if y < last_y else float(last_y)
        left, top = np.int32(x), np.int32(y)
        pixels[0, cell], pixels[1, cell] = left, np.int32(left + (x < last_x))
        pixels[2, cell], pixels[3, cell] = top, np.int32(top + (y < last_y))
        shares[0, cell], shares[1, cell] = x - left, y - top
    levels = np.empty((4, CELLS), np.uint8)
    for cell in range(CELLS):
        first, second, upper, lower = pixels[0, cell], pixels[1, cell], pixels[2, cell], pixels[3, cell]
        around = plane[upper, first], plane[upper, second], plane[lower, first], plane[lower, second]
        levels[0, cell], levels[1, cell], levels[2, cell], levels[3, cell] = around
    for cell in range(CELLS):
        along, rest = shares[0, cell], np.float32(1) - shares[0, cell]
        above = np.float32(levels[0, cell]) * rest + np.float32(levels[1, cell]) * along
        below = np.float32(levels[2, cell]) * rest + np.float32(levels[3, cell]) * along
        patch[cell] += above + (below - above) * shares[1, cell]


@kernel
def _pool(rows: Floats) -> Floats:
    """`SIDE` rows as `NODES`, each row shared between the two nodes beside it."""
    pooled = np.zeros((NODES, rows.shape[1]), np.float32)
    for node in range(NODES):
        for row in range(max((node - 1) * NODE_SPACING + 1, 0), min((node + 1) * NODE_SPACING, SIDE)):
            share = np.float32(1 - abs(row / NODE_SPACING - node))
            for column in range(rows.shape[1]):
                pooled[node, column] += share * rows[row, column]
    return pooled


@kernel
def describe(plane: Pixels, x: float, y: float, axes: Floats, cell_mm: float, features: Floats) -> float:
    """Fill `features` with the edges around (x, y), pooled on a grid, and give their length, which is under 1."""
    across_x, across_y = axes[0, 0] * cell_mm, axes[0, 1] * cell_mm
    down_x, down_y = axes[1, 0] * cell_mm, axes[1, 1] * cell_mm
    cells, xs, ys = np.zeros(CELLS, np.float32), np.empty(CELLS), np.empty(CELLS)
    samples = 4 if cell_mm >= FOUR_SAMPLES_FROM_MM else 2
    for sample in range(samples):
        for cell in range(CELLS):
            u, v = GRID[1, cell] + SAMPLES[sample, 0], GRID[0, cell] + SAMPLES[sample, 1]
            xs[cell], ys[cell] = x + u * across_x + v * down_x, y + u * across_y + v * down_y
        _add_levels(plane, xs, ys, cells)
    patch = cells.reshape(SIDE + 2, SIDE + 2)

    edges = np.empty((SIDE, CHANNELS, SIDE), np.float32)
    for row in range(SIDE):
        for column in range(SIDE):
            before, after = patch[row + 1, column], patch[row + 1, column + 2]
            above, below = patch[row, column + 1], patch[row + 2, column + 1]
            # As a share of the level, an edge is the same in a shadow as in the light.
            gain = np.float32(4 * MID_GREY) / (before + after + above + below + np.float32(4 * BLACK_LEVEL * samples))
            across, down = (after - before) * gain, (below - above) * gain
            # A square root of the strength keeps glints and spectacle rims from drowning the rest.
            damping = np.float32(1) / np.sqrt(np.sqrt(across * across + down * down + np.float32(FAINT_EDGE**2)))
            across, down = across * damping, down * damping
            edges[row, 0, column], edges[row, 1, column] = across, down
            edges[row, 2, column], edges[row, 3, column] = abs(across), abs(down)
            edges[row, 4, column], edges[row, 5, column] = abs(across + down), abs(across - down)

    bands = _pool(edges.reshape(SIDE, CHANNELS * SIDE)).reshape(NODES * CHANNELS, SIDE)
    pooled, energy = _pool(bands.T.copy()), 0.0
    for band in range(NODES * CHANNELS):
        for node in range(NODES):
            features[band * NODES + node] = pooled[node, band]
            energy += pooled[node, band] * pooled[node, band]
    scale = 1 / math.sqrt(energy + FEATURES * FAINT_EDGE**2)
    for index in range(FEATURES):
        features[index] *= np.float32(scale)
    return scale * math.sqrt(energy)


@kernel
def look(plane: Pixels, places: Floats, axes: Floats, cell_mm: float) -> tuple[Floats, float]:
    """A step's `INPUTS` for a group of (x, y, z) places, and from 0 to 1 how much the patch around them shows."""
    x = y = z = 0.0
    for place in places:
        x, y, z = x + place[0] / len(places), y + place[1] / len(places), z + place[2] / len(places)
    inputs = np.zeros(INPUTS, np.float32)
    strength = describe(plane, x, y, axes, cell_mm, inputs)
    cell = cell_mm * (axes[1, 0] ** 2 + axes[1, 1] ** 2 + axes[1, 2] ** 2) + 1e-9
    for index, place in enumerate(places):
        below = ((place[0] - x) * axes[1, 0] + (place[1] - y) * axes[1, 1] + (place[2] - z) * axes[1, 2]) / cell
        inputs[FEATURES + index] = min(max(below / SIDE, -0.5), 0.5)
    inputs[-1] = 1
    return inputs, min(strength / FULL_STRENGTH, 1.0)


@kernel
def descend(plane: Pixels, start: Floats, axes: Floats, cells_mm: Floats, hidden: Floats, output: Floats) -> Floats:
    """How far each of a group's points moves from `start`, in mm along `axes`, after a step for each cell size.

    `hidden` is (steps, INPUTS, UNITS), and `output` (steps, UNITS, 2 * MAX_GROUP).
    """
    places, moves = start.copy(), np.zeros((len(start), 2))
    for step in range(len(cells_mm)):
        inputs, seen = look(plane, places, axes, cells_mm[step])
        units = np.zeros(UNITS, np.float32)
        for index in range(INPUTS):
            value, weights = inputs[index], hidden[step, index]
            for unit in range(UNITS):
                units[unit] += value * weights[unit]
        for unit in range(LINEAR_UNITS, UNITS):
            units[unit] = max(units[unit], np.float32(0))
        for index in range(len(start)):
            for way in range(2):
                cells = 0.0
                for unit in range(UNITS):
                    cells += units[unit] * output[step, unit, 2 * index + way]
                move_mm = seen * cells_mm[step] * min(max(cells, -LONGEST_STEP_CELLS), LONGEST_STEP_CELLS)
                moves[index, way] += move_mm
                for axis in range(3):
                    places[index, axis] += move_mm * axes[way, axis]
    return moves


@kernel
def refine(
    plane: Pixels,
    anatomy: Floats,
    rows: Indices,
    sides: Floats,
    trust: Floats,
    furthest_mm: float,
    cells_mm: Floats,
    hidden: Floats,
    output: Floats,
) -> None:
    """Move the (2, n) `rows` of the right and the left in place. A midline point takes the mean of both readings."""
    before, start = anatomy.copy(), np.empty((rows.shape[1], 3))
    for side in range(2):
        for index, row in enumerate(rows[side]):
            for axis in range(3):
                start[index, axis] = before[row, axis]
        moves = descend(plane, start, sides[side], cells_mm, hidden, output)
        for index, row in enumerate(rows[side]):
            outward, down = moves[index, 0], moves[index, 1]
            share = trust[row] * furthest_mm / max(math.hypot(outward, down), furthest_mm)
            share /= 2 if row == rows[1 - side, index] else 1
            for axis in range(3):
                anatomy[row, axis] += share * (outward * sides[side, 0, axis] + down * sides[side, 1, axis])
