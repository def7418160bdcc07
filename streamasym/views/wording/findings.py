"""What was found of a face's movement, in plain sentences for a terminal, a report or a live page."""

import math
from collections.abc import Sequence
from statistics import median

from streamasym.face.measurement.metrics import Withheld
from streamasym.face.movement.actions import ACTIONS
from streamasym.face.movement.blinks import TAKES_PART
from streamasym.face.movement.closure import is_open, is_shut, lesser_eye, weaker_eye
from streamasym.face.movement.results import (
    Blink,
    Companion,
    Expression,
    Movement,
    MovementAnalysis,
    Side,
    SideMovement,
    Synkinesis,
)
from streamasym.views.wording.phrases import number

SYNTHETIC = "This exam is synthetic: the demo made its clip, so that one side moves less."


_COMPANIONS = {Companion.EYE_NARROWING: "eye narrows by", Companion.MOUTH_CORNER: "mouth corner moves"}


def findings(analysis: MovementAnalysis, *, is_cut_short: bool = False) -> list[str]:
    """The headline, and then its details."""
    return [headline(analysis, is_cut_short=is_cut_short), *details(analysis)]


def headline(analysis: MovementAnalysis, *, is_cut_short: bool = False) -> str:
    """Which side moves or blinks less, if either does; or why that cannot be said."""
    measured = [each for each in in_order(analysis) if not each.withheld]
    weakness, blink = _weakness(measured), _weak_blink(analysis.blinks)
    if still_eye(analysis):
        blink = "Only one eye closes in the one blink, which alone does not show a weak lid."
    is_withheld = analysis.withheld not in (Withheld.NO, Withheld.NO_EXPRESSION)
    unmeasured = f"No movement is measured{f': {analysis.withheld}' if analysis.withheld else ''}."
    if weakness or blink:
        return " ".join(filter(None, (weakness, blink, unmeasured * is_withheld)))
    if measured:
        during = listed([ACTIONS[each.expression].during for each in measured])
        return f"Neither side moves clearly less than the other {during}."
    if not (is_withheld or analysis.movements):
        limits = " other than blinks" * bool(analysis.blinks) + " in the part that was read" * is_cut_short
        return f"No movement was found{limits}."
    return unmeasured


def names_a_side(analysis: MovementAnalysis) -> bool:
    """Whether the headline does."""
    return any(each.weaker for each in analysis.movements.values()) or bool(weaker_eye(analysis.blinks))


def _weakness(measured: Sequence[Movement]) -> str | None:
    sentences = [
        f"The {side} side moves less than the {side.other} {listed(weak)}."
        for side in Side
        if (weak := [ACTIONS[each.expression].during for each in measured if each.weaker is side])
    ]
    gaps = [_shortfall_mm(each.left, each.right) for each in measured if each.weaker and each.left and each.right]
    if not gaps:
        return None
    size = f"{'up to ' * (len(gaps) > 1)}{with_error(*max(gaps))} mm"
    return f"{' '.join(sentences)} The difference is {size}, which is beyond the error."


def _shortfall_mm(left: SideMovement, right: SideMovement) -> tuple[float, float]:
    """With its error. Eyes are judged by the gap that they leave."""
    if left.gap_mm is not None and right.gap_mm is not None:
        return abs(left.gap_mm - right.gap_mm), math.hypot(left.gap_error_mm or 0, right.gap_error_mm or 0)
    return abs(left.distance_mm - right.distance_mm), math.hypot(left.error_mm, right.error_mm)


def _weak_blink(blinks: Sequence[Blink]) -> str | None:
    if not (side := weaker_eye(blinks)):
        return None
    uneven = [each for each in blinks if lesser_eye(each) is side]
    less, more = (median(each.closure(eye) for each in uneven) for eye in (side, side.other))
    fails = "does not close" if less < TAKES_PART else "closes only partly"
    return (
        f"The {side} eye {fails} in {_share_of(len(uneven), len(blinks))}: it narrows by {number(100 * less, 0)} % "
        f"and the {side.other} by {number(100 * more, 0)} %, a difference beyond the error."
    )


def still_eye(analysis: MovementAnalysis) -> Side | None:
    """The eye that stays open in a clip's only blink."""
    side = lesser_eye(analysis.blinks[0]) if len(analysis.blinks) == 1 else None
    own = analysis.left_blinks if side is Side.LEFT else analysis.right_blinks
    return side if side and own and not own.count and analysis.blinks[0].closure(side) < TAKES_PART else None


def details(analysis: MovementAnalysis) -> list[str]:
    """A sentence for each movement, for what moved with one on a single side, and for the blinks."""
    along = [synkinesis_sentence(each) for each in analysis.synkinesis.values() if each.greater]
    return [*map(movement_sentence, in_order(analysis)), *along, *filter(None, [blink_sentence(analysis)])]


def in_order(analysis: MovementAnalysis) -> list[Movement]:
    """The movements from the brows down, whenever they were made."""
    return [analysis.movements[each] for each in Expression if each in analysis.movements]


def movement_sentence(movement: Movement) -> str:
    words, left, right = ACTIONS[movement.expression], movement.left, movement.right
    if not left or not right:
        return f"{words.label} is not measured: {movement.withheld}."
    if words.basic is Expression.EYE_CLOSURE:
        return _closure_sentence(left, right, movement.weaker)
    return (
        f"{words.during.capitalize()} the left {words.part} moves {with_error(left.distance_mm, left.error_mm)} mm "
        f"and the right {with_error(right.distance_mm, right.error_mm)} mm."
    )


def synkinesis_sentence(found: Synkinesis) -> str:
    during = ACTIONS[found.expression].during
    if found.left_mm is None or found.right_mm is None:
        return f"What else moves {during} is not measured: {found.withheld}."
    return (
        f"{during.capitalize()} the left {_COMPANIONS[found.companion]} "
        f"{with_error(found.left_mm, found.left_error_mm)} mm and the right "
        f"{with_error(found.right_mm, found.right_error_mm)} mm."
    )


def blink_sentence(analysis: MovementAnalysis) -> str | None:
    """The eyes get a figure each only where they are known to differ."""
    blinks, left, right = analysis.blinks, analysis.left_blinks, analysis.right_blinks
    if not (blinks and left and right) or weaker_eye(blinks):
        return None
    if side := still_eye(analysis):
        less, more = (number(100 * blinks[0].closure(eye), 0) for eye in (side, side.other))
        return (
            f"The {side} eye does not close in the one blink: it narrows by {less} % and the {side.other} by {more} %. "
            "A wink looks the same, so film more blinks, or the eyes held shut."
        )
    count = len(blinks)
    if left.complete == right.complete == count:
        return f"Both eyes close fully in {_share_of(count, count)}."
    if count == 1 and lesser_eye(blinks[0]):
        return "One blink was seen, which is too few to compare the eyes."
    closure = number(100 * median((each.left_closure + each.right_closure) / 2 for each in blinks), 0)
    when = "the one blink" if count == 1 else f"a typical one of {count} blinks"
    return f"In {when} the eyes close by about {closure} %, and neither clearly less than the other."


def _share_of(some: int, count: int) -> str:
    if some < count:
        return f"{some} of {count} blinks"
    return {1: "the one blink", 2: "both blinks"}.get(count, f"all {count} blinks")


def with_error(value: float, error: float | None, decimals: int = 1) -> str:
    return number(value, decimals) + ("" if error is None else f" ± {number(error, decimals)}")


def directed(value: float, decimals: int, above: str, below: str, unit: str = "") -> str:
    """A size with a word in place of its sign."""
    word = f" {above if value > 0 else below}" if round(value, decimals) else ""
    return number(abs(value), decimals) + unit + word


def listed(items: Sequence[str]) -> str:
    """One or more, as "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def _closure_sentence(left: SideMovement, right: SideMovement, weaker: Side | None) -> str:
    """One eye is said to shut and the other not only if they differ beyond their errors."""
    gaps = [(eye.gap_mm or 0.0, eye.gap_error_mm or 0.0) for eye in (left, right)]
    if all(is_shut(*gap) for gap in gaps):
        return "In eye closure both eyes shut."
    if weaker:
        return "In eye closure the left eye {} and the right {}.".format(*(_closing(*gap) for gap in gaps))
    both = "both eyes narrow" if any(is_open(*gap) for gap in gaps) else "both eyes are shut or nearly so"
    first, second = (with_error(*gap) for gap in gaps)
    return f"In eye closure {both}: the left gap is {first} mm and the right {second} mm."


def _closing(gap_mm: float, error_mm: float) -> str:
    if is_shut(gap_mm, error_mm):
        return "shuts"
    gap = f"{with_error(gap_mm, error_mm)} mm"
    return f"stays {gap} open" if is_open(gap_mm, error_mm) else f"narrows to {gap}"
