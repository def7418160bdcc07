"""The table of left-right differences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from streamasym.face.measurement.metrics import METRICS, Difference, Metric
from streamasym.views.report.axes import Axis, round_up
from streamasym.views.report.markup import Content, Markup, tag
from streamasym.views.report.page import table
from streamasym.views.report.plots import error_bars
from streamasym.views.wording import number


@dataclass(frozen=True)
class Column:
    """Every metric at one moment."""

    heading: str
    colour: str
    differences: Mapping[str, Difference]


def difference_table(columns: Sequence[Column]) -> Markup:
    """A row for each metric. Error bars of the same unit share a scale."""
    reach = dict.fromkeys((each.unit for each in METRICS), 2.0)
    for each in METRICS:
        for value, error, _ in filter(None, _intervals(columns, each)):
            reach[each.unit] = max(reach[each.unit], round_up(abs(value) + error + 1e-9))

    def cells(each: Metric) -> list[Content]:
        intervals, axis = _intervals(columns, each), Axis("", -reach[each.unit], reach[each.unit])
        bars = error_bars(axis, intervals, label=f"{each.label}: 95 % interval") if any(intervals) else None
        values = [_value(column.differences[each.name], each.unit) for column in columns]
        return [each.label, *values, bars, tag("small", each.positive)]

    headings = [tag("span", column.heading, style=f"color:{column.colour}") for column in columns]
    drawn = table(
        ["Difference", *headings, "95 % interval", "Above zero means"],
        map(cells, METRICS),
        numeric=range(1, len(columns) + 1),
    )
    return tag("div", drawn, class_="differences")


def _intervals(columns: Sequence[Column], each: Metric) -> list[tuple[float, float, str] | None]:
    found = [(column.differences[each.name], column.colour) for column in columns]
    return [None if one.value is None else (one.value, one.error or 0, colour) for one, colour in found]


def _value(difference: Difference, unit: str) -> Markup:
    if difference.value is None or difference.error is None:
        return tag("small", tag("i", difference.withheld))
    value = number(difference.value, 1, signed=True)
    rest = f" ± {number(difference.error, 1)}{unit if unit == '°' else ' ' + unit}"
    return tag("span", tag("b", value) if abs(difference.value) > difference.error else value, rest, class_="whole")
