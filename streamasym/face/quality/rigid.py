"""The turn and scale that best lay one set of points on another, without a linear algebra library."""

import math

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.core.jit import inner, kernel

SQUARINGS = 16


def rigid_fit(points: Floats, chosen: Indices, model: Floats) -> tuple[Floats, Floats]:
    """The 3x3 turn of `model` (centred) onto `points[chosen]`, and those points in the model's axes and scale.

    Points that have no extent, or are not finite, give no turn and the model itself.
    """
    turn, fitted = np.empty((3, 3)), np.empty((len(chosen), 3))
    return (turn, fitted) if _fit(points, chosen, model, turn, fitted) else (np.eye(3), model.copy())


@kernel
def _fit(points: Floats, chosen: Indices, model: Floats, turn: Floats, centred: Floats) -> bool:
    moments, squares, model_squares, fit = np.empty((3, 3)), 0.0, 0.0, 0.0
    for axis in range(3):
        total = 0.0
        for row in range(len(chosen)):
            total += points[chosen[row], axis]
        for row in range(len(chosen)):
            centred[row, axis] = points[chosen[row], axis] - total / len(chosen)
            model_squares += model[row, axis] * model[row, axis]
        for model_axis in range(3):
            moment = 0.0
            for row in range(len(chosen)):
                moment += centred[row, axis] * model[row, model_axis]
            moments[axis, model_axis], squares = moment, squares + moment * moment
    size = math.sqrt(squares)
    if not 1e-6 < size < math.inf:
        return False

    _nearest_turn(moments, size, turn)
    for cell in range(9):
        fit += turn[cell // 3, cell % 3] * moments[cell // 3, cell % 3]
    for row in range(len(centred)):
        x, y, z = centred[row, 0], centred[row, 1], centred[row, 2]
        for axis in range(3):
            centred[row, axis] = model_squares / fit * (x * turn[0, axis] + y * turn[1, axis] + z * turn[2, axis])
    return True


@inner
def _nearest_turn(m: Floats, size: float, turn: Floats) -> None:
    """Horn's quaternion method, for moments whose norm is `size`. It never gives a reflection."""
    horn = np.empty((4, 4))
    trace = m[0, 0] + m[1, 1] + m[2, 2]
    # Adding twice that to the diagonal makes every eigenvalue positive, so that squaring brings out the largest.
    horn[0, 0] = 2 * size + trace
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        horn[i + 1, i + 1] = 2 * size + 2 * m[i, i] - trace
        horn[0, i + 1] = horn[i + 1, 0] = m[k, j] - m[j, k]
        horn[j + 1, k + 1] = horn[k + 1, j + 1] = m[k, j] + m[j, k]
    q = _leading_eigenvector(horn)
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        turn[i, i] = 2 * (q[0] * q[0] + q[i + 1] * q[i + 1]) - 1
        turn[j, k] = 2 * (q[j + 1] * q[k + 1] - q[0] * q[i + 1])
        turn[k, j] = 2 * (q[j + 1] * q[k + 1] + q[0] * q[i + 1])


@inner
def _leading_eigenvector(matrix: Floats) -> tuple[float, float, float, float]:
    """Of a symmetric, positive 4x4 matrix, which is overwritten."""
    square = np.empty((4, 4))
    for _ in range(SQUARINGS):
        trace = matrix[0, 0] + matrix[1, 1] + matrix[2, 2] + matrix[3, 3]
        for i in range(4):
            for j in range(4):
                total = 0.0
                for k in range(4):
                    total += matrix[i, k] * matrix[j, k]
                square[i, j] = total / (trace * trace)
        matrix, square = square, matrix
    strongest = 0
    for i in range(4):
        if matrix[i, i] > matrix[strongest, strongest]:
            strongest = i
    w, x, y, z = matrix[strongest, 0], matrix[strongest, 1], matrix[strongest, 2], matrix[strongest, 3]
    length = math.sqrt(w * w + x * x + y * y + z * z)
    return w / length, x / length, y / length, z / length
