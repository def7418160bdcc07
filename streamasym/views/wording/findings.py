"""What was found of a face's movement, in plain sentences for a terminal, a report or a live page."""

import math
from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

from streamasym.face.measurement.metrics import Withheld
from streamasym.face.movement.actions import ACTIONS
from streamasym.face.movement.blinks import TAKES_PART
from streamasym.face.movement.closure import is_open, is_shut, lesser_eye, weaker_eye
from streamasym.face.movement.reference import ordinary
from streamasym.face.movement.results import (
    Companion,
    Expression,
    Movement,
    MovementAnalysis,
    Side,
    SideMovement,
    Synkinesis,
)
from streamasym.views.wording.phrases import as_far, number

SYNTHETIC = "This exam is synthetic: the demo made its clip, so that one side moves less."
NOT_SEEN = "was asked for, and seen on neither side"
"""Ends a guided exam's remark. Documents hold these words, so they must stay as they are."""


_COMPANIONS = {Companion.EYE_NARROWING: "eye narrows by", Companion.MOUTH_CORNER: "mouth corner moves"}
# A usual gap between the lids, by which a blink's shortfall is ranked among the other findings.
_OPEN_EYE_MM = 9.5
# A corner's rise is told too if its share is this much below that of its whole move.
_TELLING_SHARE = 0.15


class Finding(NamedTuple):
    """A difference between the sides. Of two, the greater is the unusual one, or else the larger."""

    is_unusual: bool
    size_mm: float
    text: str


def findings(
    analysis: MovementAnalysis,
    at_rest: Finding | None = None,
    unseen: Sequence[Expression] = (),
    *,
    is_cut_short: bool = False,
) -> list[str]:
    """The largest finding, with what was asked for and `unseen`; then the other findings, and the details."""
    measured = [each for each in in_order(analysis) if not each.withheld]
    uneven = {each.expression: _unevenness(each) for each in measured}
    found = sorted(filter(None, [*uneven.values(), _weak_blink(analysis), at_rest]), reverse=True)
    said = [each.text for each in found]
    if even := [ACTIONS[name].during for name, finding in uneven.items() if not finding]:
        said.append(f"No difference between the sides is beyond the error {listed(even)}.")
    is_withheld = analysis.withheld not in (Withheld.NO, Withheld.NO_EXPRESSION)
    lacking = []
    if not measured and (is_withheld or analysis.movements):
        lacking.append(f"No movement is measured{f': {analysis.withheld}' if analysis.withheld else ''}.")
    elif not measured and not _weak_blink(analysis):
        limits = " other than blinks" * bool(analysis.blinks) + " in the part that was read" * is_cut_short
        lacking.append(f"No movement was found{limits}.")
    if unseen:
        lacking.append(f"Asked for and not seen: {listed([ACTIONS[each].label.lower() for each in unseen])}.")
    return [" ".join([*said[:1], *lacking]), *said[1:], *details(analysis)]


def names_a_side(analysis: MovementAnalysis) -> bool:
    """Whether one is found to be weaker."""
    return any(each.weaker for each in analysis.movements.values()) or bool(weaker_eye(analysis.blinks))


def _unevenness(movement: Movement) -> Finding | None:
    """None if the difference is within its error."""
    action, left, right = ACTIONS[movement.expression], movement.left, movement.right
    if not (left and right):
        return None
    (left_mm, right_mm), verb = (left.distance_mm, right.distance_mm), "moves"
    if left.gap_mm is not None and right.gap_mm is not None:
        # Eyes are compared by the share of its gap that each closes.
        open_mm, verb = [max(eye.distance_mm + (eye.gap_mm or 0), 1e-6) for eye in (left, right)], "closes"
        left_mm, right_mm = left_mm * fmean(open_mm) / open_mm[0], right_mm * fmean(open_mm) / open_mm[1]
    size_mm, larger_mm = abs(left_mm - right_mm), max(left_mm, right_mm)
    error_mm = movement.difference_error_mm or math.hypot(left.error_mm, right.error_mm)
    if not larger_mm or (size_mm <= error_mm and not movement.weaker):
        return None
    side, size = Side.LEFT if left_mm < right_mm else Side.RIGHT, f"{with_error(size_mm, error_mm)} mm"
    if not movement.weaker and size_mm > ordinary(movement.expression).limit_mm(larger_mm, error_mm):
        # The range of an earlier release is not known, so neither is its reason.
        off_centre = "the mouth is off centre, or " * (action.basic is Expression.PUCKER)
        why = f": {off_centre}each goes as far at another time" * bool(movement.difference_error_mm)
        return Finding(False, size_mm, f"The sides differ by {size} {action.during}, but neither is found weak{why}.")
    share = 1 - size_mm / larger_mm
    text = f"The {side} {action.part} {as_far(verb, share, side.other)} {action.during}"
    less, more = (left, right) if side is Side.LEFT else (right, left)
    is_smile, rise_mm = action.basic is Expression.SMILE, more.up_mm - max(less.up_mm, 0)
    if is_smile and movement.weaker and rise_mm > error_mm and less.up_mm / more.up_mm < share - _TELLING_SHARE:
        text += f", and {as_far('rises', less.up_mm / more.up_mm)}"
    return Finding(bool(movement.weaker), size_mm, f"{text}: a difference of {size}. {how_usual(movement)}")


def how_usual(movement: Movement) -> str:
    """Of a difference that is beyond its error. The reference is small, so shares are coarse."""
    verdict = f"That is {'beyond' if movement.weaker else 'within'} the range of ordinary faces"
    if share := reference_share(movement):
        return f"{verdict}: {share}."
    return f"{verdict}, by a cautious limit." if movement.difference_error_mm else f"{verdict}."


def reference_share(movement: Movement) -> str | None:
    """How many of the reference's movements are as uneven, if that is known."""
    share, adults = movement.ordinary_share, ordinary(movement.expression).adults
    if share is None or not adults:
        return None
    finest = 20 if adults >= 20 else 10
    if share < 1 / finest:
        count = f"fewer than 1 in {finest}"
    elif share < 0.4:
        count = f"about 1 in {min((3, 4, 5, 7, 10, 15, 20), key=lambda each: abs(1 / each - share))}"
    else:
        count = "about half" if share < 0.6 else "most"
    made = ACTIONS[movement.expression].label.lower()
    return f"among the {made}s of {adults} reference adults, {count} are as uneven"


def _weak_blink(analysis: MovementAnalysis) -> Finding | None:
    blinks = analysis.blinks
    if still_eye(analysis):
        text = "Only one eye closes in the one blink, which alone does not show a weak lid."
        return Finding(False, _OPEN_EYE_MM * abs(blinks[0].left_closure - blinks[0].right_closure), text)
    if not (side := weaker_eye(blinks)):
        return None
    uneven = [each for each in blinks if lesser_eye(each) is side]
    less, more = (median(each.closure(eye) for each in uneven) for eye in (side, side.other))
    fails = "does not close" if less < TAKES_PART else "closes only partly"
    return Finding(
        True,
        _OPEN_EYE_MM * (more - less),
        f"The {side} eye {fails} in {_share_of(len(uneven), len(blinks))}: it narrows by {number(100 * less, 0)} % "
        f"and the {side.other} by {number(100 * more, 0)} %, a difference beyond the error.",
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
