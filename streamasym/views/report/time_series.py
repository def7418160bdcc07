"""A track's plots over time."""

import numpy as np

from streamasym.face.history import TimeSeries
from streamasym.face.measurement.metrics import METRICS, Metric
from streamasym.face.measurement.posture import MIN_EXPRESSION_MM
from streamasym.views.report import palette
from streamasym.views.report.axes import Axis, round_up
from streamasym.views.report.maps import ROWS
from streamasym.views.report.markup import Content, Markup
from streamasym.views.report.page import figure, note, row
from streamasym.views.report.pictures import ColourScale
from streamasym.views.report.plots import Plot

REST_COLOUR, PEAK_COLOUR, BEST_COLOUR = palette.TEAL, palette.ORANGE, palette.PURPLE
SHEET_COLUMNS = 440


def metric_curves(series: TimeSeries) -> Content:
    """Each metric that was ever measured, and the expression that rest and peak were chosen by. None if none was."""
    curves = [_metric_curve(series, each) for each in METRICS if np.isfinite(series.curves[each.name].values).any()]
    if not curves:
        return None
    key = note(
        "Bands are 95 % intervals, and gaps are frames in which the number was withheld. "
        "A dashed horizontal line is a figure's resting value, if the face came to rest."
    )
    return key, row(curves, _expression(series) if np.isfinite(series.expression_mm).any() else None, columns=2)


def row_sheet(series: TimeSeries) -> Markup:
    """Liu et al. 2001, Figure 7, seen from above."""
    time = _time(series)
    moments = time.start + (np.arange(SHEET_COLUMNS) + 0.5) * (time.end - time.start) / SHEET_COLUMNS
    nearest = np.rint(np.interp(moments, series.times_s, np.arange(len(series.frames)))).astype(np.intp)
    reach = round_up(max(float(np.quantile(np.abs(series.sdhy[nearest]), 0.98)), 5))
    labels = f"\N{MINUS SIGN}{reach:g} left brighter", "0", f"right brighter +{reach:g}"
    plot = Plot(time, ROWS, height=200, left=64)
    plot.heat(series.sdhy[nearest].T, scale := ColourScale(palette.DIFFERENCE, -reach, reach, labels))
    _mark_peak(plot, series)
    caption = "The smoothed mean of each row of the raw half D-face (SDhy), in grey levels (Liu et al. 2001, Figure 7)."
    return figure(
        plot.draw("Row profile over time"), "Row profile over time", caption + scale.overflow(series.sdhy[nearest])
    )


def view_curves(series: TimeSeries, best_frame: int) -> Content:
    """Liu et al. 2001, Figure 9; and beside it the head's turn, where that is known."""
    has_yaw, best_s = np.isfinite(series.yaw_deg).any(), series.time_of(best_frame)

    def draw(name: str, axis: Axis, values: np.ndarray, caption: str) -> Markup:
        plot = Plot(_time(series), axis)
        plot.line(series.times_s, values)
        plot.moment(best_s, "best frame", BEST_COLOUR)
        plot.dots([best_s], [np.interp(best_s, series.times_s, values)], BEST_COLOUR)
        return figure(plot.draw(name), name, caption)

    s_axis = Axis.around("mean S-face", series.s_mean, least_span=0.1)
    s_curve = draw("S-face", s_axis, series.s_mean, "Highest in frontal views (Liu et al. 2001, Figure 9).")
    if not has_yaw:
        return s_curve
    yaw_axis = Axis.around("yaw (degrees)", series.yaw_deg, 0, least_span=10)
    return s_curve, draw("Head turn", yaw_axis, series.yaw_deg, "Above zero, toward the subject's left.")


def _metric_curve(series: TimeSeries, each: Metric) -> Markup:
    curve, rest = series.curves[each.name], series.rest[each.name].value
    low, high = curve.values - curve.errors, curve.values + curve.errors
    plot = Plot(_time(series), Axis.around(each.unit.replace("°", "degrees"), low, high, 0, least_span=4), height=180)
    plot.band(series.times_s, low, high)
    plot.level(0)
    if rest is not None:
        plot.level(rest, REST_COLOUR, dashed=True)
    plot.line(series.times_s, curve.values)
    _mark_peak(plot, series)
    return figure(
        plot.draw(f"{each.label} over time"), each.label, f"Above zero, {each.meaning}; below zero, the reverse."
    )


def _expression(series: TimeSeries) -> Markup:
    plot = Plot(_time(series), Axis.around("mm", series.expression_mm, 0, MIN_EXPRESSION_MM), height=180)
    plot.level(MIN_EXPRESSION_MM, dashed=True)
    plot.line(series.times_s, series.expression_mm, palette.INK)
    at_rest = np.isin(series.frames, series.rest_frames)
    plot.dots(series.times_s[at_rest], series.expression_mm[at_rest], REST_COLOUR, radius=2.5)
    _mark_peak(plot, series)
    caption = "Movement from the resting frames (dots); a peak passes the dashes."
    return figure(plot.draw("Expression over time"), "Expression", caption)


def _mark_peak(plot: Plot, series: TimeSeries) -> None:
    if series.peak_frame is not None:
        plot.moment(series.time_of(series.peak_frame), "peak", PEAK_COLOUR)


def _time(series: TimeSeries) -> Axis:
    start, end = float(series.times_s[0]), float(series.times_s[-1])
    return Axis("time (s)", start, end if end > start else start + 1)
