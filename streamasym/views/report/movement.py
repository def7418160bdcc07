"""The sections on a face's movement, which the reports of an exam and of a track share."""

import numpy as np

from streamasym.face.movement.actions import ACTIONS
from streamasym.face.movement.closure import closure_error
from streamasym.face.movement.results import Companion, EyeBlinks, Movement, MovementAnalysis, Side, SideMovement
from streamasym.face.movement.snapshots import MovementPictures
from streamasym.views.report import palette
from streamasym.views.report.axes import Axis
from streamasym.views.report.markup import Content, Markup, tag
from streamasym.views.report.movement_pictures import peak_pictures
from streamasym.views.report.movement_reference import reference_section
from streamasym.views.report.page import figure, note, paragraph, row, section, table
from streamasym.views.report.plots import Plot
from streamasym.views.wording.findings import directed, in_order, with_error
from streamasym.views.wording.phrases import number

# Narrow enough for its letters to keep their size on a phone.
PLOT_WIDTH = 320
UNKNOWN = "\N{EN DASH}"
_COMPANIONS = {Companion.EYE_NARROWING: "The eye narrows", Companion.MOUTH_CORNER: "The mouth corner moves"}


def movement_sections(analysis: MovementAnalysis, pictures: MovementPictures) -> Content:
    """Whatever there is to show."""
    measured = [each for each in in_order(analysis) if not each.withheld]
    peaks = peak_pictures(analysis, pictures) if analysis.movements else None
    return (
        section("Rest and each peak", peaks, keep_together=False) if peaks else None,
        _each_side(measured) if measured else None,
        reference_section(measured) if measured else None,
        _synkinesis(analysis) if analysis.synkinesis else None,
        _blinks(analysis) if analysis.blinks else None,
    )


def _each_side(movements: list[Movement]) -> Markup:
    """The curves share a scale, so that a small movement looks small."""
    reach_mm = max((mm or 0 for each in movements for mm in _curve_values(each)), default=1)
    cards = [
        tag(
            "figure",
            tag("h3", ACTIONS[each.expression].label),
            _curves(each, 1.08 * max(reach_mm, 1)),
            _numbers(each),
            tag("figcaption", _comparison(each)),
        )
        for each in movements
    ]
    key = (
        "± is the half-width of the 95 % interval. A side is named as the weaker only if the difference lies beyond "
        "both its error and the range of ordinary faces. A move against the expression, as when one side drags the "
        "other, counts as no distance."
    )
    if any(each.curves for each in movements):
        key += " The speed is the highest on the way to the peak."
    return section("The two sides", note(key), row(cards, columns=3), keep_together=False)


def _curve_values(movement: Movement) -> list[float | None]:
    return [*movement.curves.left_mm, *movement.curves.right_mm] if movement.curves else []


def _curves(movement: Movement, reach_mm: float) -> Content:
    if not (curves := movement.curves) or len(curves.times_s) < 2:
        return None
    time = Axis("time (s)", curves.times_s[0], max(curves.times_s[-1], curves.times_s[0] + 0.1))
    plot = Plot(time, Axis("mm from rest", -0.04 * reach_mm, reach_mm), width=PLOT_WIDTH, height=190, left=42)
    for side, values in ((Side.LEFT, curves.left_mm), (Side.RIGHT, curves.right_mm)):
        plot.line(curves.times_s, np.array(values, float), palette.SIDES[side], label=side.capitalize())
    if movement.time_s is not None:
        plot.moment(movement.time_s, "peak")
    return plot.draw(f"{ACTIONS[movement.expression].label}: both sides over time")


def _numbers(movement: Movement) -> Markup:
    def cells(side: SideMovement) -> dict[str, str | None]:
        return {
            "Distance, mm": with_error(side.distance_mm, side.error_mm),
            "Across, mm": None if side.closure is not None else directed(side.outward_mm, 1, "outward", "inward"),
            "Up or down, mm": None if side.closure is not None else directed(side.up_mm, 1, "up", "down"),
            "Closure": None if side.closure is None else with_error(side.closure, side.closure_error, 2),
            "Gap, mm": None if side.gap_mm is None else with_error(side.gap_mm, side.gap_error_mm),
            "Speed, mm/s": None if side.peak_speed_mm_s is None else number(side.peak_speed_mm_s, 0),
        }

    left, right = (cells(side) for side in (movement.left, movement.right) if side)
    return _by_side([(name, left[name], right[name]) for name in left])


def _by_side(rows: list[tuple[Content, str | None, str | None]]) -> Markup:
    headings = [tag("span", side.capitalize(), style=f"color:{colour}") for side, colour in palette.SIDES.items()]
    body = [
        [name, *(tag("span", each or UNKNOWN, class_="whole") for each in values)]
        for name, *values in rows
        if any(values)
    ]
    return tag("div", table(["", *headings], body, numeric=(1, 2)), class_="sides")


def _comparison(movement: Movement) -> str:
    sentences = []
    if movement.ratio is not None and movement.smaller:
        share = with_error(100 * movement.ratio, movement.ratio_error and 100 * movement.ratio_error, 0)
        sentences.append(f"The {movement.smaller} moves {share} % as far as the {movement.smaller.other}.")
    if movement.delay_ms is not None:
        sentences.append(_lateness(movement.delay_ms, movement.delay_error_ms or 0))
    if len(movement.repeats) > 1:
        sentences.append(f"The figures are means of {len(movement.repeats)} repeats.")
    return " ".join(sentences)


def _lateness(delay_ms: float, error_ms: float) -> str:
    if abs(delay_ms) <= error_ms:
        return "Neither side is clearly later."
    return f"The {Side.LEFT if delay_ms > 0 else Side.RIGHT} is {with_error(abs(delay_ms), error_ms, 0)} ms later."


def _synkinesis(analysis: MovementAnalysis) -> Markup:
    rows: list[tuple[Content, str | None, str | None]] = []
    for each in analysis.synkinesis.values():
        remark = f"Not measured: {each.withheld}" if each.withheld else each.greater and f"More on the {each.greater}"
        name = f"{_COMPANIONS[each.companion]} {ACTIONS[each.expression].during}, mm", tag("small", remark or None)
        left, right = (
            UNKNOWN if value is None else with_error(value, error)
            for value, error in ((each.left_mm, each.left_error_mm), (each.right_mm, each.right_error_mm))
        )
        rows.append((name, left, right))
    key = (
        "Synkinesis is movement that comes unasked with another. Ordinary faces show some on both sides, so a side is "
        "named only if it lies beyond both the error and their range."
    )
    return section("What moves along", _by_side(rows), note(key))


def _blinks(analysis: MovementAnalysis) -> Markup:
    def cells(side: Side) -> dict[str, str | None]:
        eye = (analysis.left_blinks if side is Side.LEFT else analysis.right_blinks) or EyeBlinks(count=0, complete=0)
        error = closure_error(analysis.blinks, side) or None
        return {
            "Blinks": str(eye.count),
            "Of those, complete": str(eye.complete),
            "In a minute": None if eye.per_minute is None else number(eye.per_minute, 0),
            "Median length, ms": None if eye.duration_s is None else number(1000 * eye.duration_s, 0),
            "Median closure": None if eye.closure is None else with_error(eye.closure, error, 2),
        }

    blinks, left, right = analysis.blinks, cells(Side.LEFT), cells(Side.RIGHT)
    times_s = [each.time_s for each in blinks]
    time = Axis.around("time (s)", times_s, least_span=1)
    plot = Plot(time, Axis("closure", -0.05, 1.1), width=PLOT_WIDTH, height=190, left=42)
    for side, radius, closures in (
        (Side.LEFT, 5.0, [each.left_closure for each in blinks]),
        (Side.RIGHT, 2.8, [each.right_closure for each in blinks]),
    ):
        plot.line([], [], palette.SIDES[side], label=side.capitalize())
        plot.dots(times_s, closures, palette.SIDES[side], radius=radius)
    lags = [(each.lag_ms, each.lag_error_ms or 0) for each in blinks if each.lag_ms is not None]
    lag = paragraph(_lateness(*np.median(lags, axis=0).tolist())) if len(lags) > 1 else None
    return section(
        "Blinks",
        row(
            figure(plot.draw("Each blink's closure"), "Each blink", "0 is as open as at rest, and 1 is shut."),
            tag("div", _by_side([(name, left[name], right[name]) for name in left]), lag),
            columns=3,
        ),
        note("A blink spans only a few frames, so its length and lag are coarse. A short clip gives a rough rate."),
    )
