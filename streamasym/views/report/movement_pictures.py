"""Rest and each peak as upright pictures, with arrows for the motion."""

import math
from collections.abc import Sequence

import numpy as np

from streamasym.face.landmarks.points import Point
from streamasym.face.movement.actions import ACTIONS
from streamasym.face.movement.results import Arrow, Movement, MovementAnalysis
from streamasym.face.movement.snapshots import MovementPictures, Snapshot
from streamasym.views.report.markup import Content, Markup, tag
from streamasym.views.report.page import figure, note, row
from streamasym.views.report.portraits import HEADER, HEIGHT_PX, PX_PER_UNIT, WIDTH_PX, Upright, portrait, upright_by
from streamasym.views.wording.findings import in_order

# Of the upright picture, the part that is shown: arrows are short, so the face should fill it.
CLOSE_UP_PX = 66, 130, WIDTH_PX - 66, HEIGHT_PX - 35
# About a millimetre. Shorter moves are within the error, and would only speckle the face.
MIN_ARROW_UNITS = 2.2
ARROW_GAIN = 2
_ARROW_HEAD = 4.5 * np.exp(0.5j)


def peak_pictures(analysis: MovementAnalysis, pictures: MovementPictures) -> Content:
    """None without a picture."""
    figures = [snapshot_figure(pictures.rest, "Rest", "Movement is measured from here.")] if pictures.rest else []
    figures += [
        snapshot_figure(pictures.peaks[each.expression], ACTIONS[each.expression].label, _caption(each), each.arrows)
        for each in in_order(analysis)
        if each.expression in pictures.peaks
    ]
    key = note(
        f"An arrow starts where a point lay at rest, and is {ARROW_GAIN} times as long as its move. The head's own "
        "movement is taken out, and a move of less than about a millimetre has no arrow."
    )
    return (row(figures, columns=3), key if len(figures) > 1 else None) if figures else None


def _caption(movement: Movement) -> str:
    when = "" if movement.time_s is None else f"At {movement.time_s:.1f} s. "
    if movement.withheld:
        return f"{when}Not measured: {movement.withheld}."
    return when + (f"The {movement.weaker} side moves less." if movement.weaker else "")


def snapshot_figure(shown: Snapshot, name: str, caption: str, arrows: Sequence[Arrow] = ()) -> Markup:
    places = (shown.anatomy[:, :2] - shown.origin) * shown.zoom
    view = upright_by(shown.image, dict(zip(Point, places, strict=True)), math.nan)
    marks, (left, top, right, bottom) = _arrows(shown, view, arrows), CLOSE_UP_PX
    return figure(
        portrait(view.pixels[top:bottom, left:right], "Subject's right", "Subject's left", marks, label=name),
        name,
        caption,
    )


def _arrows(shown: Snapshot, view: Upright, arrows: Sequence[Arrow]) -> Content:
    """Places are complex numbers, in which the upright picture's turn and zoom is one product."""
    corners = Point.EYE_OUTER_RIGHT, Point.EYE_OUTER_LEFT
    right, left = (complex(*shown.anatomy[point, :2]) for point in corners)
    zoom = WIDTH_PX / (CLOSE_UP_PX[2] - CLOSE_UP_PX[0]) / PX_PER_UNIT
    to_right, to_left = (
        complex(*(view.points[point] + 0.5 - CLOSE_UP_PX[:2])) * zoom + HEADER * 1j for point in corners
    )
    turn, path = (to_left - to_right) / (left - right), ""
    for arrow in arrows:
        start, end = (
            (complex(*place) - right) * turn + to_right
            for place in ((arrow.from_x, arrow.from_y), (arrow.to_x, arrow.to_y))
        )
        if abs(end - start) >= MIN_ARROW_UNITS:
            end = start + ARROW_GAIN * (end - start)
            back = (start - end) / max(abs(start - end), 1.5 * abs(_ARROW_HEAD))
            barbs = end + back * _ARROW_HEAD, end + back * _ARROW_HEAD.conjugate()
            path += f"M{_xy(start)} {_xy(end)}M{_xy(barbs[0])} {_xy(end)} {_xy(barbs[1])}"
    style = "fill:none;stroke-linecap:round;stroke-linejoin:round"
    strokes = (("#10222e", 3.0), ("#7fecff", 1.5)) if path else ()
    return [tag("path", d=path, stroke=colour, stroke_width=width, style=style) for colour, width in strokes]


def _xy(place: complex) -> str:
    return f"{place.real:.1f},{place.imag:.1f}"
