"""The turn and scale that best lay one set of points on another, without a linear algebra library."""

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.core.jit import kernel

SQUARINGS = 16


@kernel
def rigid_fit(points: Floats, chosen: Indices, model: Floats) -> tuple[Floats, Floats]:
    """The 3x3 turn of `model` (centred) onto `points[chosen]`, and those points in the model's axes and scale.

    Points that have no extent, or are not finite, give no turn and the model itself.
    """
    centred = np.empty((len(chosen), 3))
    moments = np.zeros((3, 3))
    for axis in range(3):
        total = 0.0
        for point in chosen:
            total += points[point, axis]
        for row, point in enumerate(chosen):
            centred[row, axis] = points[point, axis] - total / len(chosen)
            for model_axis in range(3):
                moments[axis, model_axis] += centred[row, axis] * model[row, model_axis]
    size = np.sqrt((moments * moments).sum())
    if not 1e-6 < size < np.inf:
        return np.eye(3), model.copy()

    turn = _nearest_turn(moments / size)
    shrink = (model * model).sum() / (turn * moments).sum()
    for row in range(len(centred)):
        x, y, z = centred[row, 0], centred[row, 1], centred[row, 2]
        for axis in range(3):
            centred[row, axis] = shrink * (x * turn[0, axis] + y * turn[1, axis] + z * turn[2, axis])
    return turn, centred


@kernel
def _nearest_turn(m: Floats) -> Floats:
    """Horn's quaternion method, for moments of unit norm. It never gives a reflection."""
    horn = np.empty((4, 4))
    trace = m[0, 0] + m[1, 1] + m[2, 2]
    # Adding 2 to the diagonal makes every eigenvalue positive, so that squaring brings out the largest.
    horn[0, 0] = 2 + trace
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        horn[i + 1, i + 1] = 2 + 2 * m[i, i] - trace
        horn[0, i + 1] = horn[i + 1, 0] = m[k, j] - m[j, k]
        horn[j + 1, k + 1] = horn[k + 1, j + 1] = m[k, j] + m[j, k]
    q = _leading_eigenvector(horn)
    turn = np.empty((3, 3))
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        turn[i, i] = 2 * (q[0] * q[0] + q[i + 1] * q[i + 1]) - 1
        turn[j, k] = 2 * (q[j + 1] * q[k + 1] - q[0] * q[i + 1])
        turn[k, j] = 2 * (q[j + 1] * q[k + 1] + q[0] * q[i + 1])
    return turn


@kernel
def _leading_eigenvector(matrix: Floats) -> Floats:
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
    vector = matrix[strongest]
    return vector / np.sqrt((vector * vector).sum())
