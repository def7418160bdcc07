"""Takes the jitter and the left-right bias out of one track's landmarks.

The bias is half the difference between a straight pass of the network and a flipped one. It changes
only as the face does, so the flipped pass is repeated only then, and now and again.
"""

import math

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.crop import Crop
from streamasym.core.jit import kernel

# A share of the crop's side: about 0.6 mm.
JITTER_SHARE = 0.0022
RESTING_GAIN = 0.15
BIAS_LASTS_FRAMES = 12
# While the face keeps its shape, the bias is a running mean of about this many measurements.
BIAS_MEAN_OF = 3
# The shape distance of a turn of about 5 degrees, or of a mouth that opens.
RESHAPED = 0.04


class Smoother:
    """Smooths more the less a point moves, so that its lag never passes 0.3 mm, however fast the head."""

    def __init__(self) -> None:
        self._points: Floats | None = None
        self._bias: Floats = np.zeros((0, 3), np.float32)
        self._shape_at_bias = self._bias
        self._bias_age, self._bias_count = BIAS_LASTS_FRAMES, 0

    def forget_bias(self) -> None:
        """Have the next frame's own flipped pass count alone."""
        self._bias = self._bias[:0]

    def needs_flipped_pass(self, straight: Floats) -> bool:
        """Whether the known bias is old, or was measured on another pose or expression."""
        return self._bias_age >= BIAS_LASTS_FRAMES or self._has_reshaped(straight)

    def learn_bias(self, straight: Floats, flipped: Floats, crop: Crop) -> None:
        """Take the bias from two passes in one crop. It is kept in the crop's own axes."""
        bias = (flipped - straight) @ (_axes(crop).T / np.float32(2 * crop.side_px**2))
        self._bias_count = 1 if self._has_reshaped(straight) else min(self._bias_count + 1, BIAS_MEAN_OF)
        self._bias = bias if self._bias_count == 1 else self._bias + (bias - self._bias) / self._bias_count
        self._shape_at_bias, self._bias_age = straight, 0

    def smooth(self, straight: Floats, crop: Crop) -> Floats:
        """The track's points for this frame, from a straight pass in `crop`."""
        points = self._bias.dot(_axes(crop))
        points += straight
        if self._points is not None:
            follow(self._points, points, JITTER_SHARE * crop.side_px)
        self._points = points
        self._bias_age += 1
        return points

    def _has_reshaped(self, straight: Floats) -> bool:
        return not len(self._bias) or shape_distance(self._shape_at_bias, straight) > RESHAPED


def _axes(crop: Crop) -> Floats:
    cos, sin = crop.side_px * math.cos(crop.angle_rad), crop.side_px * math.sin(crop.angle_rad)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, crop.side_px]], np.float32)


@kernel
def shape_distance(first: Floats, second: Floats) -> float:
    """What no shift, turn or scaling in the picture's plane removes, as a share of the points' spread."""
    count = len(first)
    sum_x = sum_y = sum_u = sum_v = squares = other_squares = dot = cross = 0.0
    for index in range(count):
        x, y = np.float64(first[index, 0]), np.float64(first[index, 1])
        u, v = np.float64(second[index, 0]), np.float64(second[index, 1])
        sum_x, sum_y, sum_u, sum_v = sum_x + x, sum_y + y, sum_u + u, sum_v + v
        squares, other_squares = squares + x * x + y * y, other_squares + u * u + v * v
        dot, cross = dot + x * u + y * v, cross + y * u - x * v
    dot, cross = dot - (sum_x * sum_u + sum_y * sum_v) / count, cross - (sum_y * sum_u - sum_x * sum_v) / count
    squares -= (sum_x * sum_x + sum_y * sum_y) / count
    other_squares -= (sum_u * sum_u + sum_v * sum_v) / count
    return math.sqrt(max(1 - (dot * dot + cross * cross) / (squares * other_squares), 0.0))


@kernel
def follow(previous: Floats, points: Floats, jitter_px: float) -> None:
    """Pull each of `points` back toward where it was, by a share that fades with the distance."""
    for index in range(len(points)):
        moved = (points[index, 0] - previous[index, 0]) ** 2 + (points[index, 1] - previous[index, 1]) ** 2
        kept = (1 - RESTING_GAIN) / (1 + (moved / jitter_px**2) ** 2)
        for axis in range(3):
            points[index, axis] += kept * (previous[index, axis] - points[index, axis])
