"""A face's points in the head's own axes, whatever its pose and the camera's distance; and what they say of it.

The landmark network's depths and the turn that follows from them are off in ways that depend on the face's shape, its
expression and the pose. A linear correction, learnt from rendered and real heads, takes that out. It is mirror-exact,
and has no term that draws one side toward the other. docs/reference/movement.md has the method.
"""

import math
from typing import NamedTuple

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.core.jit import inner, kernel
from streamasym.face.landmarks.points import OUTWARD, Point
from streamasym.face.measurement.scale import face_width_px
from streamasym.face.model.fit import shipped_fit
from streamasym.face.quality.pose import Pose, rotation_of

OUT, UP = range(2)
"""The last axis of places and moves: toward the point's own ear (on the midline, toward the left), and up."""
INNER_BROW, NETWORK_BROW, PLACES = len(Point), len(Point) + 2, len(Point) + 4
"""The places are the anatomical points, and then the network's own for the brows' inner ends and middles."""
_LIP_MIDDLES = (0, 13, 14, 17, 164)
"""The network's points stand in for the anatomy's on the lips' middle, which can slip to a shadow."""
SIGNS = np.column_stack([np.r_[np.where(OUTWARD, OUTWARD, 1), -1, 1, -1, 1], -np.ones(PLACES)]).astype(np.float32)
"""From the picture's x and y to `OUT` and `UP`, and back."""
NOMINAL_WIDTH_MM = 88.0
"""Places are given at the size of a face that is so wide."""
POSED_COMPONENTS = 24
"""How many of the shape's components have effects that depend on the pose."""


class HeadShape(NamedTuple):
    """The places, (`PLACES`, 2); the face's width in the picture; and how far it seems to be from rest, in about mm."""

    places_mm: Floats
    width_px: float
    expressiveness: float


def head_shape(points: Floats, anatomy: Floats, rigid: Pose) -> HeadShape:
    """Of a face whose upper part has the `rigid` pose. All is NaN if any point is."""
    fit, width_px = shipped_fit(), face_width_px(points, anatomy)
    places_mm, widening, expressiveness = _head_shape(
        points,
        anatomy,
        rotation_of(rigid),
        width_px,
        fit.shape_points,
        fit.shape_basis,
        fit.correction,
        fit.gains,
        fit.neutrality_hidden,
        fit.neutrality_output,
    )
    return HeadShape(places_mm, width_px / widening, expressiveness)


def activations(places_mm: Floats, rest_mm: Floats) -> Floats:
    """For each row of places, the log odds that each expression is made by at least one side."""
    fit = shipped_fit()
    return _activations(places_mm, rest_mm, fit.activation_hidden, fit.activation_output)


def lid_gaps_mm(places_mm: Floats) -> Floats:
    """Of the right eye and the left. Of moves, how much each has widened."""
    upper, lower = Point.LID_UPPER_RIGHT, Point.LID_LOWER_RIGHT
    return places_mm[..., upper : upper + 2, UP] - places_mm[..., lower : lower + 2, UP]


@kernel
def aligned(points: Floats, anatomy: Floats, turn: Floats, width_px: float, shape_points: Indices) -> Floats:
    """The anatomy and the `shape_points` with the turn undone, at the nominal size, from the middle of the eyes."""
    shape = np.empty((len(anatomy) + len(shape_points), 3), np.float32)
    # A wide smile lifts the outer corners more than the inner.
    x0 = (anatomy[0, 0] + anatomy[1, 0] + 3.0 * anatomy[2, 0] + 3.0 * anatomy[3, 0]) / 8
    y0 = (anatomy[0, 1] + anatomy[1, 1] + 3.0 * anatomy[2, 1] + 3.0 * anatomy[3, 1]) / 8
    z0 = (anatomy[0, 2] + anatomy[1, 2] + 3.0 * anatomy[2, 2] + 3.0 * anatomy[3, 2]) / 8
    for row in range(len(shape)):
        source, at = (anatomy, row) if row < len(anatomy) else (points, shape_points[row - len(anatomy)])
        if Point.UPPER_LIP_OUTER_MIDDLE.value <= row <= Point.PHILTRUM_GROOVE.value:
            source, at = points, _LIP_MIDDLES[row - Point.UPPER_LIP_OUTER_MIDDLE.value]
        x, y, z = source[at, 0] - x0, source[at, 1] - y0, source[at, 2] - z0
        for axis in range(3):
            shape[row, axis] = (x * turn[0, axis] + y * turn[1, axis] + z * turn[2, axis]) * NOMINAL_WIDTH_MM / width_px
    return shape


@kernel
def correction_terms(shape: Floats, turn: Floats, basis: Floats) -> Floats:
    """The shape's components, the pose, and their products."""
    components = affine(shape.reshape(-1), basis)
    count, yaw, pitch = len(components), 5 * turn[2, 0], 5 * turn[2, 1]
    terms = np.empty(count + 2 * POSED_COMPONENTS + 5, np.float32)
    for index in range(count):
        terms[index] = components[index]
    for index in range(POSED_COMPONENTS):
        terms[count + 2 * index], terms[count + 2 * index + 1] = yaw * components[index], pitch * components[index]
    terms[-5], terms[-4], terms[-3], terms[-2], terms[-1] = yaw, pitch, yaw * pitch, yaw * yaw, pitch * pitch
    return terms


@kernel
def _head_shape(
    points: Floats,
    anatomy: Floats,
    turn: Floats,
    width_px: float,
    shape_points: Indices,
    basis: Floats,
    correction: Floats,
    gains: Floats,
    hidden: Floats,
    output: Floats,
) -> tuple[Floats, float, float]:
    shape = aligned(points, anatomy, turn, width_px, shape_points)
    off_by = affine(correction_terms(shape, turn, basis), correction)
    places = np.empty((PLACES, 2), np.float32)
    for row in range(PLACES):
        for axis in range(2):
            places[row, axis] = gains[row, axis] * (SIGNS[row, axis] * shape[row, axis] + off_by[2 * row + axis])
    for upper in (Point.LID_UPPER_RIGHT.value, Point.LID_UPPER_LEFT.value):
        gap_px = math.hypot(anatomy[upper, 0] - anatomy[upper + 2, 0], anatomy[upper, 1] - anatomy[upper + 2, 1])
        places[upper, UP] = places[upper + 2, UP] + gap_px * NOMINAL_WIDTH_MM / width_px
    widening = math.exp(min(max(off_by[-1], -0.1), 0.1)) if abs(off_by[-1]) < math.inf else 1.0
    return places, widening, _perceptron(places.reshape(-1), hidden, output)[0]


@kernel
def _activations(places: Floats, rest: Floats, hidden: Floats, output: Floats) -> Floats:
    odds, both = np.empty((len(places), output.shape[1]), np.float32), np.empty(4 * PLACES, np.float32)
    for row in range(len(places)):
        for at in range(2 * PLACES):
            both[at], both[2 * PLACES + at] = places[row, at // 2, at % 2], rest[at // 2, at % 2]
        found = _perceptron(both, hidden, output)
        for column in range(len(found)):
            odds[row, column] = found[column]
    return odds


@inner
def _perceptron(values: Floats, hidden: Floats, output: Floats) -> Floats:
    units = affine(values, hidden)
    for unit in range(len(units)):
        if units[unit] < 0:
            units[unit] = 0
    return affine(units, output)


@kernel
def affine(values: Floats, matrix: Floats) -> Floats:
    """The values times the matrix's first rows, plus its last."""
    sums = matrix[len(values)].copy()
    for row in range(len(values)):
        value, weights = values[row], matrix[row]
        for column in range(len(sums)):
            sums[column] += value * weights[column]
    return sums
