"""Tells a face that moved from a cut to another face in the same place.

The landmark network follows either without complaint, so the pixels have to say. Four cues are added,
each in units of about its largest value when a head turns 15 degrees between frames.
"""

from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.crop import Crop
from streamasym.core.jit import inner, kernel
from streamasym.face.quality.pose import rigid_pose
from streamasym.face.tracking.smoother import shape_distance

SKIN_UNIT, SCENE_UNIT, TONE_UNIT, HUE_UNIT = 0.2, 0.1, 0.07, 0.007
# A camera that pans changes the whole scene, so that cue cannot decide alone.
MAX_SCENE_CHANGE = 2.0
CUT_CHANGE = 3.7
# After calm frames a smaller jump is a cut too, unless the head has turned this far.
CALM_CUT_CHANGE, CALM_CUT_RATIO = 2.4, 4.0
# Of a new track it is not yet known how calm it is.
FIRST_CUT_CHANGE = 3.0
TURN_DEG, NOD_DEG = 6.0, 10.0
TURN_COLOUR_CHANGE = 1.7
# Two people in one pose differ in shape by less than this, and in their skin's pattern by more than that.
OTHER_PERSON_SHAPE, SAME_SKIN_PATTERN = 0.1, 0.05
# What is left of that change at the median point, once a lamp's slope of light across the face is taken out.
SAME_SKIN_UNDER_LAMP = 0.025
# A lesser jump than any of those is a cut if the skin's hues lie otherwise, which only a turn to the side explains.
JUMP_CHANGE, JUMP_RATIO = 1.6, 3.0
OTHER_SKIN_HUES, HUES_TURN_DEG = 0.012, 7.0

HEAD_GRID, SCENE_GRID, BINS = 24, 12, 64
HUE_RANGE = (0.2, 0.5)
# Keeps noise in a black picture from counting as change.
DARK = 0.02


@dataclass(frozen=True, slots=True)
class Appearance:
    """Colours at points of the mesh and of the frame; cumulative histograms of the head's tones and hues."""

    points: Floats
    skin: Floats
    scene: Floats
    tones: Floats
    hues: Floats


class Continuity:
    """The look of one track in its last frame, and how much it has been changing."""

    def __init__(self, first: Appearance) -> None:
        self._last = first
        self._usual_change = FIRST_CUT_CHANGE / CALM_CUT_RATIO

    def continues(self, appearance: Appearance) -> bool:
        """Whether this is the same shot of the same face; if so it becomes the look to compare with."""
        amount = change(self._last, appearance)
        allowed = min(CUT_CHANGE, max(CALM_CUT_CHANGE, CALM_CUT_RATIO * self._usual_change))
        if amount > allowed and not _is_explained(self._last, appearance, amount):
            return False
        if self._is_jump(amount) and _is_other_skin(self._last, appearance):
            return False
        self._follow(appearance, amount)
        return True

    def jumps(self, appearance: Appearance) -> bool:
        """Follow the face in any case, and say whether its look changed enough for it to be someone else's."""
        amount = change(self._last, appearance)
        is_jump = self._is_jump(amount)
        self._follow(appearance, amount)
        return is_jump

    def _is_jump(self, amount: float) -> bool:
        return amount > max(JUMP_CHANGE, JUMP_RATIO * self._usual_change)

    def _follow(self, appearance: Appearance, amount: float) -> None:
        self._last = appearance
        self._usual_change += (amount - self._usual_change) * (0.7 if amount > self._usual_change else 0.15)


def appearance_of(image: Pixels, points: Floats, crop: Crop) -> Appearance:
    """Sample the frame, the head in `crop`, and the face at its points."""
    return Appearance(points, *_sample(image, points, crop.matrix(HEAD_GRID), crop.side_px / 96))


def change(before: Appearance, after: Appearance) -> float:
    """Zero for equal looks; near 2 for a turn of 15 degrees; usually above 4 for another person."""
    return (
        relative_difference(before.skin, after.skin, DARK) / SKIN_UNIT
        + min(relative_difference(before.scene, after.scene, DARK) / SCENE_UNIT, MAX_SCENE_CHANGE)
        + _colour_change(before, after)
    )


def _colour_change(before: Appearance, after: Appearance) -> float:
    """The two cues that a turn of the head hardly moves."""
    hue_floor = HUE_RANGE[0] / (HUE_RANGE[1] - HUE_RANGE[0])
    tones = relative_difference(before.tones, after.tones, DARK)
    return tones / TONE_UNIT + relative_difference(before.hues, after.hues, hue_floor) / HUE_UNIT


def _is_explained(before: Appearance, after: Appearance, amount: float) -> bool:
    """Whether so large a change is only a turn of the head, a step in the camera's exposure, or a lamp."""
    turn_allowance = 1 + min(5 * max(shape_distance(before.points, after.points) - OTHER_PERSON_SHAPE, 0), 0.5)
    first, second = (rigid_pose(each.points)[0] for each in (before, after))
    has_turned = abs(first.yaw_deg - second.yaw_deg) > TURN_DEG or abs(first.pitch_deg - second.pitch_deg) > NOD_DEG
    if (
        has_turned
        and amount <= CUT_CHANGE * turn_allowance
        and _colour_change(before, after) < TURN_COLOUR_CHANGE * turn_allowance
    ):
        return True
    return _has_same_pattern(before, after)


def _is_other_skin(before: Appearance, after: Appearance) -> bool:
    """Light and shade scale the three colours alike, and a white balance scales all points alike, so both drop out.

    The median point decides, since any movement changes the few that lie on lips or on the rim of glasses.
    """
    ratios = np.log((before.skin + DARK) / (after.skin + DARK))
    hues = ratios - ratios.mean(axis=1, keepdims=True)
    if np.median(np.abs(hues - np.median(hues, axis=0))) < OTHER_SKIN_HUES or _has_same_pattern(before, after):
        return False
    return abs(rigid_pose(before.points)[0].yaw_deg - rigid_pose(after.points)[0].yaw_deg) < HUES_TURN_DEG


def _has_same_pattern(before: Appearance, after: Appearance) -> bool:
    gains = (before.skin.mean(axis=0) + DARK) / (after.skin.mean(axis=0) + DARK)
    if relative_difference(before.skin, after.skin * gains, DARK) < SAME_SKIN_PATTERN:
        return True
    ratios = np.log((before.skin + DARK) / (after.skin + DARK))
    plane = np.column_stack([np.ones(len(ratios)), after.points[::3][: len(ratios), :2]])
    unexplained = np.abs(ratios - plane @ np.linalg.lstsq(plane, ratios, rcond=None)[0])
    return bool(np.median(unexplained) < SAME_SKIN_UNDER_LAMP)


@kernel
def relative_difference(first: Floats, second: Floats, floor: float) -> float:
    """The mean absolute difference over the mean value plus `floor`.

    For two histograms summed from the top, that is the earth mover's distance over the mean level.
    """
    difference = total = 0.0
    for row in range(len(first)):
        for channel in range(3):
            difference += abs(first[row, channel] - second[row, channel])
            total += (first[row, channel] + second[row, channel]) / 2 + floor
    return difference / total


@kernel
def _sample(image: Pixels, points: Floats, head: Floats, reach_px: float) -> tuple[Floats, Floats, Floats, Floats]:
    skin = np.zeros((len(points) // 3, 3), np.float32)
    for index in range(len(skin)):
        _add_patch(image, points[3 * index, 0], points[3 * index, 1], reach_px, skin, index)

    scene = np.zeros((SCENE_GRID * SCENE_GRID, 3), np.float32)
    cell_x, cell_y = image.shape[1] / SCENE_GRID, image.shape[0] / SCENE_GRID
    for index in range(len(scene)):
        x, y = (index % SCENE_GRID + 0.5) * cell_x, (index // SCENE_GRID + 0.5) * cell_y
        _add_patch(image, x, y, cell_y / 4, scene, index)

    tones, hues = np.zeros((BINS, 3), np.float32), np.zeros((BINS, 3), np.float32)
    share, (least_hue, most_hue) = 1 / HEAD_GRID**2, HUE_RANGE
    for row in range(HEAD_GRID):
        for column in range(HEAD_GRID):
            x = _clamp(head[0, 0] * column + head[0, 1] * row + head[0, 2], image.shape[1])
            y = _clamp(head[1, 0] * column + head[1, 1] * row + head[1, 2], image.shape[0])
            # The added 8 levels keep the hue of dark, noisy pixels near grey.
            brightness = 24.0 + image[y, x, 0] + image[y, x, 1] + image[y, x, 2]
            for channel in range(3):
                tones[image[y, x, channel] * BINS // 256, channel] += share
                hue = ((image[y, x, channel] + 8) / brightness - least_hue) / (most_hue - least_hue)
                hues[_clamp(hue * BINS, BINS), channel] += share
    for level in range(BINS - 2, -1, -1):
        for channel in range(3):
            tones[level, channel] += tones[level + 1, channel]
            hues[level, channel] += hues[level + 1, channel]
    return skin, scene, tones, hues


@inner
def _add_patch(image: Pixels, x: float, y: float, reach_px: float, colours: Floats, index: int) -> None:
    for row in (_clamp(y - reach_px, image.shape[0]), _clamp(y + reach_px, image.shape[0])):
        for column in (_clamp(x - reach_px, image.shape[1]), _clamp(x + reach_px, image.shape[1])):
            for channel in range(3):
                colours[index, channel] += image[row, column, channel] / (4 * 255)


@inner
def _clamp(position: float, size: int) -> int:
    return min(max(int(position), 0), size - 1)
