"""A line drawing of each expression, as data that the window and the page both paint."""

from enum import StrEnum
from functools import cache

import msgspec
import numpy as np

from streamasym.core.arrays import Floats
from streamasym.face.movement.actions import ACTIONS, Sketch
from streamasym.face.movement.results import Expression
from streamasym.face.movement.series import BROWS, EYES, MOUTH

SIZE = 100
"""A drawing lies in a square of this side, with y downward."""
LINE_WIDTH = 1.8


class Ink(StrEnum):
    """`MOVING` is for the part that is asked for. `SOLID` shapes are filled, and the others are lines."""

    STILL = "still"
    MOVING = "moving"
    ARROW = "arrow"
    SOLID = "solid"


class Stroke(msgspec.Struct, frozen=True):
    ink: Ink
    points: list[tuple[float, float]]


@cache
def drawing_of(expression: Expression | None) -> list[Stroke]:
    """None is the face at rest. Every drawing is symmetric, so it reads the same beside a mirror."""
    look, region = (ACTIONS[expression].sketch, ACTIONS[expression].region) if expression else (Sketch(), None)

    def ink(part: int) -> Ink:
        return Ink.MOVING if part == region else Ink.STILL

    head = _ellipse(0, 50, 35, 46)
    head[:, 0] *= 1 - 0.13 * np.maximum(head[:, 1] - 50, 0) / 46
    shapes = [(Ink.STILL, head), (Ink.STILL, _arc(0, 4.5, 58, 61))]
    shapes.append((ink(BROWS), _arc(14, 8, look.brow + 1, look.brow - 2)))
    if region == EYES:
        shapes.append((Ink.MOVING, _arc(14, 7, 44.5, 48)))
    else:
        shapes += [(Ink.STILL, _arc(14, 7, 44, 40)), (Ink.STILL, _arc(14, 7, 44, 47.5))]
        shapes.append((Ink.SOLID, _ellipse(14, 43.7, 2.4, 2.4)))
    shapes += [(Ink.MOVING, np.reshape(crease, (2, 2))) for crease in look.creases]
    shapes += _mouth(look, ink(MOUTH))
    if look.arrow:
        shapes += [(Ink.ARROW, line) for line in _arrow(np.array(look.arrow[:2]), np.array(look.arrow[2:]))]
    return [
        Stroke(kind, [(round(SIZE / 2 + side * x, 2), round(y, 2)) for x, y in line.tolist()])
        for kind, line in shapes
        for side in ((1, -1) if line[:, 0].min() >= 0 else (1,))
    ]


def _mouth(look: Sketch, ink: Ink) -> list[tuple[Ink, Floats]]:
    if not look.mouth_half_width:
        return [(ink, _ellipse(0, 73.5, 6, 6.5)), (ink, _ellipse(0, 73.5, 1.6, 2))]

    def across(middle: float) -> Floats:
        return _arc(0, look.mouth_half_width, look.corners, middle)

    teeth = [(Ink.SOLID, np.vstack([across(look.teeth[0]), across(look.teeth[1])[::-1]]))] if look.teeth else []
    return [*teeth, (ink, across(look.upper_lip)), (ink, across(look.lower_lip))]


def _arc(x: float, half_width: float, ends: float, middle: float) -> Floats:
    along = np.linspace(-1, 1, 17)
    return np.column_stack([x + half_width * along, middle + (ends - middle) * along**2])


def _ellipse(x: float, y: float, half_width: float, half_height: float) -> Floats:
    angles = np.linspace(0, 2 * np.pi, 49)
    return np.column_stack([x + half_width * np.cos(angles), y + half_height * np.sin(angles)])


def _arrow(start: Floats, tip: Floats) -> list[Floats]:
    back = 2.6 * (start - tip) / np.linalg.norm(start - tip)
    aside = back[::-1] * [1, -1]
    return [np.array([start, tip]), np.array([tip + back + aside, tip, tip + back - aside])]
