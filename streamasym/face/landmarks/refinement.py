"""Moves points to where the image says they are, by a cascade of small perceptrons on the edges around them.

Every operation is continuous in the pixels and in the starting place, so noise cannot make a point jump.
A patch on the left is read along a mirrored x axis, so both sides share one set of weights.
"""

import math
from typing import Any

import numpy as np

from streamasym.core.arrays import Floats, Indices, Pixels
from streamasym.core.jit import inner, kernel
from streamasym.core.lanes import (
    LANES,
    absolute,
    load,
    mix,
    multiply_add,
    prefetch,
    root,
    spread,
    store,
    sum_of,
    tile_of,
)
from streamasym.core.sampling import green_at

NODES = 6
NODE_SPACING = 3
SIDE = (NODES - 1) * NODE_SPACING + 1
"""A row of edges fills the lanes."""
CELLS = -(-((SIDE + 2) ** 2) // LANES) * LANES
GRID = (np.array(np.divmod(np.arange(CELLS), SIDE + 2)) - (SIDE + 1) / 2).astype(np.float32)
"""The row and the column of each cell, from the patch's middle. A few more cells fill the last lanes."""
POOLING = np.maximum(1 - abs(np.arange(SIDE)[:, None] / NODE_SPACING - np.arange(LANES)), 0).astype(np.float32)
"""The share of each row, or column, that each node takes."""
POOLING[:, NODES:] = 0
_FIRST_POOLED = np.clip((np.arange(NODES) - 1) * NODE_SPACING + 1, 0, SIDE - 2 * NODE_SPACING + 1)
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
UNITS, LINEAR_UNITS = 4 * LANES, 8
_CHANNELS = tuple(range(CHANNELS))
# The scratch memory holds the cells and then the pooled rows, and after those the edges.
_EDGES = NODES * CHANNELS * SIDE
_SCRATCH = _EDGES + SIDE * CHANNELS * SIDE


@inner
def _describe(
    image: Pixels, x: float, y: float, axes: Floats, cell_mm: float, scratch: Floats, features: Floats
) -> float:
    """Fill `features` with the edges around (x, y), pooled on a grid, and give their length, which is under 1."""
    across_x, across_y = axes[0, 0] * cell_mm, axes[0, 1] * cell_mm
    down_x, down_y = axes[1, 0] * cell_mm, axes[1, 1] * cell_mm
    samples = 4 if cell_mm >= FOUR_SAMPLES_FROM_MM else 2
    for cell in range(0, CELLS, LANES):
        total = spread(0.0)
        for sample in range(samples):
            u, v = load(GRID, CELLS + cell) + SAMPLES[sample, 0], load(GRID, cell) + SAMPLES[sample, 1]
            total += green_at(image, x, y, u * across_x + v * down_x, u * across_y + v * down_y)
        store(scratch, cell, total)

    for row in range(SIDE):
        at = (row + 1) * (SIDE + 2) + 1
        before, after = load(scratch, at - 1), load(scratch, at + 1)
        above, below = load(scratch, at - SIDE - 2), load(scratch, at + SIDE + 2)
        # As a share of the level, an edge is the same in a shadow as in the light.
        gain = spread(4 * MID_GREY) / (before + after + above + below + 4 * BLACK_LEVEL * samples)
        across, down = (after - before) * gain, (below - above) * gain
        # A square root of the strength keeps glints and spectacle rims from drowning the rest.
        damping = spread(1.0) / root(root(across * across + down * down + FAINT_EDGE**2))
        across, down = across * damping, down * damping
        edges = across, down, absolute(across), absolute(down), absolute(across + down), absolute(across - down)
        store(scratch, _EDGES + row * CHANNELS * SIDE, edges)

    for node in range(NODES):
        for channel in range(CHANNELS):
            total = spread(0.0)
            for row in range(_FIRST_POOLED[node], _FIRST_POOLED[node] + 2 * NODE_SPACING - 1):
                total += load(scratch, _EDGES + (row * CHANNELS + channel) * SIDE) * POOLING[row, node]
            store(scratch, (node * CHANNELS + channel) * SIDE, total)
    for node in range(NODES):
        pooled = tile_of(spread(0.0), _CHANNELS)
        for column in range(SIDE):
            pooled = mix(scratch, node * CHANNELS * SIDE + column, SIDE, load(POOLING, column * LANES), pooled)
        # Each writes over the zeros with which the one before ends.
        for channel in range(CHANNELS):
            store(features, (node * CHANNELS + channel) * NODES, pooled[channel])

    squares = spread(0.0)
    for index in range(0, FEATURES, LANES):
        squares += load(features, index) * load(features, index)
    energy = float(sum_of(squares))
    scale = 1 / math.sqrt(energy + FEATURES * FAINT_EDGE**2)
    for index in range(0, FEATURES, LANES):
        store(features, index, load(features, index) * scale)
    return scale * math.sqrt(energy)


@inner
def _look(image: Pixels, places: Floats, axes: Floats, cell_mm: float, scratch: Floats, inputs: Floats) -> float:
    x = y = z = 0.0
    count = len(places)
    for index in range(count):
        x, y, z = x + places[index, 0] / count, y + places[index, 1] / count, z + places[index, 2] / count
    strength = _describe(image, x, y, axes, cell_mm, scratch, inputs)
    cell = cell_mm * (axes[1, 0] ** 2 + axes[1, 1] ** 2 + axes[1, 2] ** 2) + 1e-9
    for index in range(count):
        below = (places[index, 0] - x) * axes[1, 0] + (places[index, 1] - y) * axes[1, 1]
        below += (places[index, 2] - z) * axes[1, 2]
        inputs[FEATURES + index] = min(max(below / cell / SIDE, -0.5), 0.5)
    inputs[INPUTS - 1] = 1
    return min(strength / FULL_STRENGTH, 1.0)


@kernel
def look(image: Pixels, places: Floats, axes: Floats, cell_mm: float) -> tuple[Floats, float]:
    """A step's `INPUTS` for a group of (x, y, z) places, and from 0 to 1 how much the patch around them shows."""
    inputs = np.empty(INPUTS + LANES, np.float32)
    return inputs[:INPUTS], _look(image, places, axes, cell_mm, np.empty(_SCRATCH, np.float32), inputs)


@inner
def _weigh(inputs: Floats, hidden: Any, step: int, units: Floats) -> None:
    a = b = c = d = spread(0.0)
    for index in range(INPUTS):
        value, at = spread(inputs[index]), (step * INPUTS + index) * UNITS
        prefetch(hidden, at + INPUTS * UNITS)
        prefetch(hidden, at + INPUTS * UNITS + UNITS // 2)
        a, b = multiply_add(value, load(hidden, at), a), multiply_add(value, load(hidden, at + LANES), b)
        c, d = (
            multiply_add(value, load(hidden, at + 2 * LANES), c),
            multiply_add(value, load(hidden, at + 3 * LANES), d),
        )
    store(units, 0, (a, b, c, d))
    for unit in range(LINEAR_UNITS, UNITS):
        units[unit] = units[unit] if units[unit] > 0 else 0


@kernel
def refine(
    image: Pixels,
    anatomy: Floats,
    rows: Indices,
    sides: Floats,
    trust: Floats,
    furthest_mm: float,
    cells_mm: Floats,
    hidden: Any,
    output: Floats,
) -> None:
    """Move the (2, n) `rows` of the right and the left in place, by a step for each cell size.

    A midline point takes the mean of both readings. `hidden` is (steps, INPUTS, UNITS) and packed, and `output` is
    (steps, 2 * MAX_GROUP, UNITS).
    """
    count = rows.shape[1]
    places, moves = np.empty((2, count, 3)), np.zeros((2, count, 2))
    scratch, inputs = np.empty(_SCRATCH, np.float32), np.empty(INPUTS + LANES, np.float32)
    for side in range(2):
        for index in range(count):
            for axis in range(3):
                places[side, index, axis] = anatomy[rows[side, index], axis]
    for turn in range(2 * len(cells_mm)):
        step, side = turn >> 1, turn & 1
        seen = _look(image, places[side], sides[side], cells_mm[step], scratch, inputs)
        _weigh(inputs, hidden, step, scratch)
        for way in range(2 * count):
            cells, at = spread(0.0), (step * 2 * MAX_GROUP + way) * UNITS
            for unit in range(0, UNITS, LANES):
                cells += load(scratch, unit) * load(output, at + unit)
            move_mm = seen * cells_mm[step] * min(max(float(sum_of(cells)), -LONGEST_STEP_CELLS), LONGEST_STEP_CELLS)
            moves[side, way >> 1, way & 1] += move_mm
            for axis in range(3):
                places[side, way >> 1, axis] += move_mm * sides[side, way & 1, axis]
    for side in range(2):
        for index in range(count):
            row, outward, down = rows[side, index], moves[side, index, 0], moves[side, index, 1]
            share = trust[row] * furthest_mm / max(math.hypot(outward, down), furthest_mm)
            share /= 2 if row == rows[1 - side, index] else 1
            for axis in range(3):
                anatomy[row, axis] += share * (outward * sides[side, 0, axis] + down * sides[side, 1, axis])
