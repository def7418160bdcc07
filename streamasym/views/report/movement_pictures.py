"""Rest and each peak as upright pictures, with arrows for the motion."""

from collections.abc import Mapping, Sequence

import numpy as np

from streamasym.documents.exam import REST
from streamasym.documents.faces import Portrait
from streamasym.face.landmarks.points import Point
from streamasym.face.movement.results import Arrow, Movement, MovementAnalysis
from streamasym.views.findings import WORDS, in_order
from streamasym.views.report.markup import Content, Markup, tag
from streamasym.views.report.page import figure, note, row
from streamasym.views.report.portraits import HEADER, PX_PER_UNIT, Upright, portrait, scale_bar, upright

# Shorter moves are within the error, and would only speckle the face.
MIN_ARROW_MM = 1.0
_ARROW_HEAD = 3.6 * np.exp(0.5j)


def peak_pictures(analysis: MovementAnalysis, portraits: Mapping[str, Portrait]) -> Content:
    """None without a portrait."""
    figures = [_figure(portraits[REST], "Rest", "Every movement is measured from here.")] if REST in portraits else []
    figures += [
        _figure(portraits[each.expression], WORDS[each.expression].label, _caption(each), each.arrows)
        for each in in_order(analysis)
        if each.expression in portraits
    ]
    key = note(
        "An arrow runs from where a point lay at rest to where it lies now, at its true length, with the head's own "
        f"movement taken out. Moves under {MIN_ARROW_MM:g} mm have none."
    )
    return (row(figures, columns=3), key if len(figures) > 1 else None) if figures else None


def _caption(movement: Movement) -> str:
    when = "" if movement.time_s is None else f"At {movement.time_s:.1f} s. "
    if movement.withheld:
        return f"{when}Not measured: {movement.withheld}."
    return when + (f"The {movement.weaker} side moves less." if movement.weaker else "")


def _figure(shown: Portrait, name: str, caption: str, arrows: Sequence[Arrow] = ()) -> Markup:
    view = upright(shown.face)
    marks = _arrows(shown, view, arrows), scale_bar(view)
    return figure(portrait(view.pixels, "Subject's right", "Subject's left", marks, label=name), name, caption)


def _arrows(shown: Portrait, view: Upright, arrows: Sequence[Arrow]) -> Content:
    """Places are complex numbers, in which the upright picture's turn and zoom is one product."""
    corners = Point.EYE_OUTER_RIGHT, Point.EYE_OUTER_LEFT
    right, left = (complex(*shown.face.anatomy[point, :2]) + complex(*shown.origin) for point in corners)
    to_right, to_left = (complex(*(view.points[point] + 0.5)) / PX_PER_UNIT + HEADER * 1j for point in corners)
    turn, path = (to_left - to_right) / (left - right), ""
    for arrow in arrows:
        start, end = complex(arrow.from_x, arrow.from_y), complex(arrow.to_x, arrow.to_y)
        if abs(end - start) * shown.face.mm_per_px >= MIN_ARROW_MM:
            start, end = ((place - right) * turn + to_right for place in (start, end))
            back = (start - end) / max(abs(start - end), 1.5 * abs(_ARROW_HEAD))
            barbs = end + back * _ARROW_HEAD, end + back * _ARROW_HEAD.conjugate()
            path += f"M{_xy(start)} {_xy(end)}M{_xy(barbs[0])} {_xy(end)} {_xy(barbs[1])}"
    style = "fill:none;stroke-linecap:round;stroke-linejoin:round"
    strokes = (("#10222e", 2.3), ("#7fecff", 1.1)) if path else ()
    return [tag("path", d=path, stroke=colour, stroke_width=width, style=style) for colour, width in strokes]


def _xy(place: complex) -> str:
    return f"{place.real:.1f},{place.imag:.1f}"
