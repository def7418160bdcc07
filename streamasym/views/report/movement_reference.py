"""Places a movement among those of the reference adults."""

from collections.abc import Sequence

from streamasym.face.movement.actions import ACTIONS
from streamasym.face.movement.reference import ordinary as ordinary_range
from streamasym.face.movement.results import Movement, Side
from streamasym.views.report import palette
from streamasym.views.report.axes import Axis
from streamasym.views.report.markup import Content, Markup, tag
from streamasym.views.report.page import figure, note, paragraph, row, section
from streamasym.views.report.pictures import svg
from streamasym.views.wording.findings import listed, reference_share
from streamasym.views.wording.phrases import as_sentence, number

WIDTH, LEFT, RIGHT, TOP, ROW_HEIGHT = 320, 46, 14, 20, 20


def reference_section(movements: Sequence[Movement]) -> Markup:
    """`movements` must not be withheld."""
    unplaced = [ACTIONS[each.expression].label.lower() for each in movements if not _is_placed(each)]
    return section(
        "Among the reference adults",
        [_placed(each) for each in movements if _is_placed(each)],
        note(
            f"There are no reference adults for {listed(unplaced)}. There, the range of ordinary faces is a cautious "
            "limit that was not measured on people."
        )
        if unplaced
        else None,
    )


def _is_placed(movement: Movement) -> bool:
    return ordinary_range(movement.expression).distance_mm is not None


def _placed(movement: Movement) -> Content:
    ordinary, words = ordinary_range(movement.expression), ACTIONS[movement.expression]
    usual_mm, usual_ratio = ordinary.distance_mm or (0, 0, 0), ordinary.ratio
    bars = [
        (side.capitalize(), each.distance_mm, each.error_mm, palette.SIDES[side])
        for side in Side
        if (each := movement.side(side))
    ]
    axis = Axis("mm", 0, 1.1 * max(usual_mm[2], *(value + error for _, value, error, _ in bars)))
    figures = [figure(_strip(axis, usual_mm, bars), words.label, f"How far each {words.part} moves.")]
    left_mm, right_mm = (value for _, value, _, _ in bars)
    left, right = _place(left_mm, usual_mm), _place(right_mm, usual_mm)
    here = (
        f"both lie {left} that range" if left == right else f"the left lies {left} that range and the right {right} it"
    )
    text = (
        f"{words.during.capitalize()}, nine in ten of the adults' {words.part}s move {number(usual_mm[0], 1)} to "
        f"{number(usual_mm[2], 1)} mm. Here {here}. "
        f"The sides differ by {number(abs(left_mm - right_mm), 1)} mm. {_verdict(movement)}"
    )
    if usual_ratio and movement.ratio is not None:
        bar = "Ratio", 100 * movement.ratio, 100 * (movement.ratio_error or 0), palette.INK
        strip = _strip(Axis("%", 0, 100), [100 * each for each in usual_ratio], [bar])
        figures.append(figure(strip, "Ratio", "The smaller move over the larger. Slight moves give the low ones."))
    few = (
        f"They are only {ordinary.adults} adults, in posed photos and clips, so this is no clinical norm. "
        "The shaded band holds nine in ten of them, and the line is their median."
    )
    return paragraph(text), row(figures, columns=3), note(few)


def _verdict(movement: Movement) -> str:
    named = f"The {movement.weaker} side is named as the weaker." if movement.weaker else "Neither is named as weaker."
    return f"{as_sentence(share)} {named}" if (share := reference_share(movement)) else named


def _place(value: float, usual: Sequence[float]) -> str:
    return "below" if value < usual[0] else "above" if value > usual[2] else "within"


def _strip(axis: Axis, usual: Sequence[float], bars: Sequence[tuple[str, float, float, str]]) -> Markup:
    """The 5th, 50th and 95th percentiles as a band, and on it each (name, value, error, colour)."""

    def across(*values: float) -> list[float]:
        return [LEFT + (WIDTH - LEFT - RIGHT) * float(axis.share(value)) for value in values]

    (low, median, high), bottom = across(*usual), TOP + 2 * ROW_HEIGHT + 8
    marks = [
        tag("rect", x=low, y=TOP, width=high - low, height=bottom - TOP, fill=palette.GRID),
        tag("path", d=f"M{median:.1f} {TOP}V{bottom}M{LEFT} {bottom}H{WIDTH - RIGHT}", stroke=palette.MUTED),
        tag("text", "reference adults", x=(low + high) / 2, y=TOP - 6, text_anchor="middle"),
        tag("text", axis.label, x=0, y=bottom + 16),
    ]
    marks += [
        tag("text", name, x=across(at)[0], y=bottom + 16, text_anchor="middle") for at, name in axis.ticks(5).items()
    ]
    for index, (name, value, error, colour) in enumerate(bars):
        (start, middle, end), y = (
            across(value - error, value, value + error),
            (TOP + bottom) / 2 + ROW_HEIGHT * (index - (len(bars) - 1) / 2),
        )
        marks += [
            tag("text", name, x=0, y=y + 4, style=f"fill:{colour}"),
            tag("path", d=f"M{start:.1f} {y}H{end:.1f}", stroke=colour, stroke_width=2),
            tag("circle", cx=middle, cy=y, r=4, fill=colour),
        ]
    return svg(WIDTH, bottom + 20, marks, label="This face among the reference adults")
