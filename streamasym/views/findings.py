"""What was found of a face's movement, in plain sentences for a terminal, a report or a live page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from streamasym.face.measurement.metrics import Withheld
from streamasym.face.movement.blinks import SHUT_BELOW_MM
from streamasym.face.movement.results import (
    Companion,
    Expression,
    EyeBlinks,
    Movement,
    MovementAnalysis,
    Side,
    SideMovement,
    Synkinesis,
)
from streamasym.views.wording import number

# As shares of the gap at rest. Ordinary eyes blink together; a lid that is held still reads up to 0.06.
UNEVEN_BLINK_FROM, STILL_LID_BELOW = 0.4, 0.25
SYNTHETIC = "This exam is synthetic: a public-domain portrait, warped so that one side moves less."


@dataclass(frozen=True)
class Words:
    """An expression as a heading and within a sentence, and the part whose move is measured."""

    label: str
    during: str
    part: str


WORDS = {
    Expression.BROW_RAISE: Words("Brow raise", "in a brow raise", "brow"),
    Expression.EYE_CLOSURE: Words("Eye closure", "in eye closure", "eye"),
    Expression.SMILE: Words("Smile", "in a smile", "corner"),
    Expression.PUCKER: Words("Pucker", "in a pucker", "corner"),
    Expression.SNARL: Words("Snarl", "in a snarl", "half of the upper lip"),
    Expression.LOWER_LIP: Words("Lower lip", "in showing the lower teeth", "half of the lower lip"),
}
_COMPANIONS = {Companion.EYE_NARROWING: "eye narrows by", Companion.MOUTH_CORNER: "mouth corner moves"}


def findings(analysis: MovementAnalysis, *, is_cut_short: bool = False) -> list[str]:
    """The headline, and then its details."""
    return [headline(analysis, is_cut_short=is_cut_short), *details(analysis)]


def headline(analysis: MovementAnalysis, *, is_cut_short: bool = False) -> str:
    """Which side moves or blinks less, if either does; or why that cannot be said."""
    measured = [each for each in in_order(analysis) if not each.withheld]
    weakness, blink = _weakness(measured), _uneven_blink(analysis)
    if weakness or blink:
        return " ".join(filter(None, (weakness, blink)))
    if measured:
        during = listed([WORDS[each.expression].during for each in measured])
        return f"Neither side moves clearly less than the other {during}."
    if analysis.withheld in (Withheld.NO, Withheld.NO_EXPRESSION) and not analysis.movements:
        limits = " other than blinks" * bool(analysis.blinks) + " in the part that was read" * is_cut_short
        return f"No movement was found{limits}."
    return f"No movement is measured{f': {analysis.withheld}' if analysis.withheld else ''}."


def names_a_side(analysis: MovementAnalysis) -> bool:
    """Whether the headline does."""
    return any(each.weaker for each in analysis.movements.values()) or bool(_uneven_blink(analysis))


def _weakness(measured: Sequence[Movement]) -> str | None:
    sentences = [
        f"The {side} side moves less than the {side.other} {listed(weak)}."
        for side in Side
        if (weak := [WORDS[each.expression].during for each in measured if each.weaker is side])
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


def _uneven_blink(analysis: MovementAnalysis) -> str | None:
    left, right = (eye.closure if eye else None for eye in (analysis.left_blinks, analysis.right_blinks))
    if left is None or right is None or abs(left - right) < UNEVEN_BLINK_FROM:
        return None
    side, (less, more) = Side.LEFT if left < right else Side.RIGHT, sorted((left, right))
    fails = "does not close" if less < STILL_LID_BELOW else "closes only partly"
    when = "the one blink" if len(analysis.blinks) == 1 else "a typical blink"
    return (
        f"The {side} eye {fails} in {when}: it narrows by {number(100 * less, 0)} % and the {side.other} by "
        f"{number(100 * more, 0)} %, a difference beyond the error."
    )


def details(analysis: MovementAnalysis) -> list[str]:
    """A sentence for each movement, for what moved with one on a single side, and for the blinks."""
    along = [synkinesis_sentence(each) for each in analysis.synkinesis.values() if each.greater]
    blinks = [blink_sentence(analysis.left_blinks, analysis.right_blinks, len(analysis.blinks))]
    if len(analysis.blinks) == 1 and _uneven_blink(analysis):
        blinks = ["One blink is little to go by, and a wink looks the same."]
    return [*map(movement_sentence, in_order(analysis)), *along, *filter(None, blinks)]


def in_order(analysis: MovementAnalysis) -> list[Movement]:
    """The movements from the brows down, whenever they were made."""
    return [analysis.movements[each] for each in Expression if each in analysis.movements]


def movement_sentence(movement: Movement) -> str:
    words, left, right = WORDS[movement.expression], movement.left, movement.right
    if not left or not right:
        return f"{words.label} is not measured: {movement.withheld}."
    if movement.expression is Expression.EYE_CLOSURE:
        first, second = _closing(left), _closing(right)
        if first == second == "shuts":
            return "In eye closure both eyes shut."
        return f"In eye closure the left eye {first} and the right {second}."
    return (
        f"{words.during.capitalize()} the left {words.part} moves {with_error(left.distance_mm, left.error_mm)} mm "
        f"and the right {with_error(right.distance_mm, right.error_mm)} mm."
    )


def synkinesis_sentence(found: Synkinesis) -> str:
    during = WORDS[found.expression].during
    if found.left_mm is None or found.right_mm is None:
        return f"What else moves {during} is not measured: {found.withheld}."
    return (
        f"{during.capitalize()} the left {_COMPANIONS[found.companion]} "
        f"{with_error(found.left_mm, found.left_error_mm)} mm and the right "
        f"{with_error(found.right_mm, found.right_error_mm)} mm."
    )


def blink_sentence(left: EyeBlinks | None, right: EyeBlinks | None, count: int) -> str | None:
    if not (count and left and right):
        return None
    if left.complete == right.complete == count:
        blinks = {1: "the one blink", 2: "both blinks"}.get(count, f"all {count} blinks")
        return f"Both eyes shut fully in {blinks}."
    first, second = (number(100 * (eye.closure or 0), 0) for eye in (left, right))
    if count == 1:
        return f"In the one blink, the left eye closes by {first} % and the right by {second} %."
    return (
        f"Of {count} blinks, the left eye shuts fully in {left.complete or 'none'} and the right in "
        f"{right.complete or 'none'}; they typically close by {first} % and {second} %."
    )


def with_error(value: float, error: float | None, decimals: int = 1) -> str:
    return number(value, decimals) + ("" if error is None else f" ± {number(error, decimals)}")


def directed(value: float, decimals: int, above: str, below: str, unit: str = "") -> str:
    """A size with a word in place of its sign."""
    word = f" {above if value > 0 else below}" if round(value, decimals) else ""
    return number(abs(value), decimals) + unit + word


def listed(items: Sequence[str]) -> str:
    """One or more, as "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def _closing(eye: SideMovement) -> str:
    if eye.gap_mm is None:
        return f"narrows by {with_error(eye.distance_mm, eye.error_mm)} mm"
    return "shuts" if eye.gap_mm < SHUT_BELOW_MM else f"stays {with_error(eye.gap_mm, eye.gap_error_mm)} mm open"
