"""The table of each side's own values."""

from collections.abc import Mapping

from streamasym.face.measurement.metrics import SIDE_METRICS, Difference, Metric
from streamasym.face.measurement.side_reference import resting_reference
from streamasym.views.report.markup import Content, Markup, tag
from streamasym.views.report.page import note, paragraph, section, table
from streamasym.views.wording.phrases import number


def side_section(sides: Mapping[str, Difference], heading: str = "Each side's own values") -> Markup | None:
    """The finding in words, then the tables. There is none for a face that was stored without these values."""
    if not sides:
        return None
    return section(heading, paragraph(side_finding(sides)), side_table(sides))


def side_table(sides: Mapping[str, Difference]) -> Content:
    """A row for each measure, beside the range of the reference adults at rest, with a note on how few they are."""
    paired = [
        [_name(each), *(_value(sides[column], each) for column in each.columns), _usual(each)]
        for each in SIDE_METRICS
        if each.paired
    ]
    single = [
        [_name(each), _value(sides[each.column()], each), _usual(each)] for each in SIDE_METRICS if not each.paired
    ]
    return (
        table(["Measure", "Left", "Right", "Adults at rest"], paired, numeric=(1, 2, 3)),
        table(["Deviation", "Value", "Adults at rest"], single, numeric=(1, 2)),
        note(
            "± is the half-width of the 95 % interval. It includes the doubt about the face's size, which both sides "
            "share, so judge asymmetry by the left-right differences. The last column holds nine in ten of only "
            f"{resting_reference().people} adults, photographed at rest in one studio; it is no clinical norm. Bold "
            "values lie outside it by more than their error, as those of a smile or a blink will."
        ),
    )


def side_finding(sides: Mapping[str, Difference]) -> str:
    """Which values lie outside the reference adults' range by more than their error."""
    given = [(each, column) for each in SIDE_METRICS for column in each.columns if sides[column].value is not None]
    if not given:
        return "None of these values can be given."
    adults = f"the usual range of {resting_reference().people} reference adults at rest"
    outside = []
    for each in SIDE_METRICS:
        beyond = [_is_outside(sides[column], each) for column in each.columns]
        where = (
            ""
            if not each.paired
            else " on both sides"
            if all(beyond)
            else " on the left"
            if beyond[0]
            else " on the right"
        )
        if any(beyond):
            outside.append(f"{each.label[0].lower()}{each.label[1:]}{where}")
    if not outside:
        return f"No value that could be measured lies outside {adults} by more than its error."
    return f"These lie outside {adults}, as they may in any expression: {'; '.join(outside)}."


def _is_outside(found: Difference, each: Metric) -> bool:
    low, high = resting_reference().usual(each.name)
    return found.value is not None and not low - (found.error or 0) <= found.value <= high + (found.error or 0)


def _name(each: Metric) -> Content:
    return f"{each.label} ({each.unit})".replace(") (", ", "), tag("small", each.meaning)


def _value(found: Difference, each: Metric) -> Content:
    if found.value is None or found.error is None:
        return tag("small", tag("i", found.withheld))
    value = number(found.value if each.paired else abs(found.value), 1)
    side = None if each.paired or not round(found.value, 1) else " left" if found.value > 0 else " right"
    error = tag("span", f"± {number(found.error, 1)}", class_="whole")
    return tag("b", value) if _is_outside(found, each) else value, " ", error, side


def _usual(each: Metric) -> Markup:
    low, high = resting_reference().usual(each.name)
    if each.paired:
        return tag("small", f"{number(low, 1)} to {number(high, 1)}", class_="whole")
    return tag("small", " to ".join(f"{abs(end):.1f} {'left' if end > 0 else 'right'}" for end in (low, high)))
