"""The table of left-right differences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from streamasym.face.measurement.metrics import METRICS, Difference, Metric, Withheld
from streamasym.views.report.axes import Axis, round_up
from streamasym.views.report.markup import Content, Markup, tag
from streamasym.views.report.page import table
from streamasym.views.report.plots import error_bars
from streamasym.views.wording.face_findings import is_beyond_error, size_of, verdict_on


@dataclass(frozen=True)
class Column:
    """Every metric at one moment. Of a clip that `is_cut_short`, nobody knows that it had no expression."""

    heading: str
    colour: str
    differences: Mapping[str, Difference]
    is_cut_short: bool = False


def difference_table(columns: Sequence[Column]) -> Markup:
    """A row for each metric. Error bars of the same unit share a scale."""
    reach = dict.fromkeys((each.unit for each in METRICS), 2.0)
    for each in METRICS:
        for value, error, _ in filter(None, _intervals(columns, each)):
            reach[each.unit] = max(reach[each.unit], round_up(abs(value) + error + 1e-9))

    def cells(each: Metric) -> list[Content]:
        intervals, axis = _intervals(columns, each), Axis("", -reach[each.unit], reach[each.unit])
        bars = error_bars(axis, intervals, label=f"{each.label}: 95 % interval") if any(intervals) else None
        values = [_value(column, each) for column in columns]
        return [each.label, *values, bars]

    headings = [tag("span", column.heading, style=f"color:{column.colour}") for column in columns]
    return table(
        ["Difference", *headings, "95 % interval"],
        map(cells, METRICS),
        numeric=range(1, len(columns) + 1),
        is_wide=True,
    )


def _intervals(columns: Sequence[Column], each: Metric) -> list[tuple[float, float, str] | None]:
    """Each lies toward the side that its words name."""
    sign = each.left_sign
    found = [(column.differences[each.name], column.colour) for column in columns]
    return [None if one.value is None else (sign * one.value, one.error or 0, colour) for one, colour in found]


def _value(column: Column, each: Metric) -> Content:
    difference = column.differences[each.name]
    if difference.value is None:
        is_unknown = column.is_cut_short and difference.withheld == Withheld.NO_EXPRESSION
        return tag("small", tag("i", "none before the clip broke off" if is_unknown else difference.withheld))
    size = tag("b" if is_beyond_error(difference) else "span", size_of(each, difference), class_="whole")
    return size, tag("br"), tag("small", verdict_on(each, difference))
