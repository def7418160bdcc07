"""The expressions: one definition for each, from which all that is asked, measured and said of it is derived."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import kernel
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.measure import Form, Measure, Topic
from streamasym.face.movement.results import Companion, Expression
from streamasym.face.movement.series import BROWS, EYES, MOUTH

EFFORT_MM, EFFORT_SHARE = 0.5, 0.25
"""Nobody tries twice alike."""


class Instruction(NamedTuple):
    """What a guided exam calls an expression in its list, how it asks for it, and how to make it."""

    name: str
    headline: str
    detail: str


class Sketch(NamedTuple):
    """A face in the guide's drawing, which is 100 high. Heights are y, downward, and a lip has that of its middle.

    `teeth` run from one height to another. The `arrow` goes from (x, y) to (x, y), with x taken from the midline, and
    so do the `creases`. Both are drawn on both sides.
    """

    brow: float = 33.0
    mouth_half_width: float = 12.0
    corners: float = 73.0
    upper_lip: float = 73.5
    lower_lip: float = 73.5
    teeth: tuple[float, float] | None = None
    arrow: tuple[float, float, float, float] | None = None
    creases: tuple[tuple[float, float, float, float], ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Action(Measure):
    """The `point` on the right that an expression moves, and the directions in which its muscles can pull it.

    Directions run from outward (0 degrees) through up (90), and reach `spread_deg` either way from `heading_deg`. An
    upper lid's move is taken against the lower lid. The expression counts once it has lasted for `hold_s`. A
    `companion` may come along with it, and is measured as another expression is.

    `during` puts it in a sentence, in which `part` is what moves. A photo shows it if its name is the expression's own
    or one of `photo_names`, with or without any of the `qualifiers`.

    Its error terms and ordinary range are fitted. Where no adults were measured, it has the smile's range, scaled by
    `smile_range_share`. A `variant_of` another differs only in effort, so it has the other's terms and range, and is
    measured only where it was asked for. A photo of the other's name is the variant's if it has a qualifier.
    """

    name: Expression
    during: str
    part: str
    point: Point
    region: int
    heading_deg: float
    instruction: Instruction
    sketch: Sketch
    spread_deg: float = 0.0
    hold_s: float = 0.25
    companion: tuple[Companion, Expression] | None = None
    photo_names: tuple[str, ...] = ()
    qualifiers: tuple[str, ...] = ()
    smile_range_share: float | None = None
    variant_of: Expression | None = None

    @property
    def basic(self) -> Expression:
        """The expression as which it is found and measured."""
        return self.variant_of or self.name


def _action(name: Expression, during: str, part: str, **own: Any) -> Action:
    return Action(
        name=name,
        unit="mm",
        topic=Topic.MOVEMENT,
        form=Form.PAIRED,
        ways=("less", "further"),
        drift=EFFORT_MM,
        drift_share=EFFORT_SHARE,
        **_words(name, during, part),
        **own,
    )


def _variant(of: Action, name: Expression, during: str, **own: Any) -> Action:
    return replace(of, name=name, variant_of=of.name, **_words(name, during, of.part), **own)


def _words(name: Expression, during: str, part: str) -> dict[str, Any]:
    change = f"the {{side}} {'eyelid' if part == 'eye' else part} moves {{way}} {during}"
    return {"label": name.replace("_", " ").capitalize(), "during": during, "part": part, "change": change}


_BROW_RAISE = _action(
    Expression.BROW_RAISE,
    "in a brow raise",
    "brow",
    point=Point.BROW_RIGHT,
    region=BROWS,
    heading_deg=90,
    instruction=Instruction("Brows", "Raise your eyebrows", "As high as you can, as if surprised."),
    sketch=Sketch(brow=27, arrow=(14, 21, 14, 13)),
    photo_names=("brow", "brows", "eyebrow", "eyebrows"),
    qualifiers=("raise", "raised", "elevation"),
)
_EYE_CLOSURE = _action(
    Expression.EYE_CLOSURE,
    "in eye closure",
    "eye",
    point=Point.LID_UPPER_RIGHT,
    region=EYES,
    heading_deg=-90,
    hold_s=0.6,
    companion=(Companion.MOUTH_CORNER, Expression.SMILE),
    instruction=Instruction("Eyes", "Close your eyes gently", "Count slowly to three, then open them."),
    sketch=Sketch(brow=31, arrow=(14, 35.5, 14, 42)),
    photo_names=(
        "closure",
        "eyes closure",
        "eyes closed",
        "eye closed",
        "closed eyes",
        "close eyes",
        "eye close",
        "eyes shut",
    ),
    qualifiers=("gentle", "gently", "soft", "softly", "light", "lightly"),
)
_TIGHT_CLOSURE = _variant(
    _EYE_CLOSURE,
    Expression.TIGHT_CLOSURE,
    "in tight eye closure",
    instruction=Instruction("Eyes tight", "Shut your eyes tightly", "Squeeze, count slowly to three, then open them."),
    sketch=Sketch(brow=37.5, arrow=(14, 58, 14, 52), creases=((24, 43, 28.5, 40.5), (24, 46.5, 28.5, 49))),
    photo_names=("squeeze", "eye squeeze", "eyes squeezed", "eyes tight", "tight eyes"),
    qualifiers=(
        "tight",
        "tightly",
        "forced",
        "forceful",
        "firm",
        "hard",
        "strong",
        "squeezed",
        "max",
        "maximal",
        "maximum",
        "effort",
    ),
)
_SMILE = _action(
    Expression.SMILE,
    "in a smile",
    "corner",
    point=Point.MOUTH_RIGHT,
    region=MOUTH,
    heading_deg=35,
    spread_deg=45,
    companion=(Companion.EYE_NARROWING, Expression.EYE_CLOSURE),
    instruction=Instruction("Smile", "Smile widely", "As wide as you can, and show your teeth."),
    sketch=Sketch(33, 17, 67, 69.5, 81, (69.5, 74.5), (20, 65, 26, 58)),
    photo_names=("smiling",),
    qualifiers=("large", "open", "open mouth", "max", "maximal", "maximum", "effort"),
)
_SMALL_SMILE = _variant(
    _SMILE,
    Expression.SMALL_SMILE,
    "in a small smile",
    instruction=Instruction("Small smile", "Smile a little", "Gently, with your lips together."),
    sketch=Sketch(33, 14, 70.5, 75.5, 75.5, arrow=(17, 69, 21.5, 64)),
    photo_names=(),
    qualifiers=(
        "small",
        "slight",
        "little",
        "gentle",
        "soft",
        "light",
        "closed",
        "closed mouth",
        "closed lip",
        "closed lips",
        "mouth closed",
        "lips closed",
    ),
)
_PUCKER = _action(
    Expression.PUCKER,
    "in a pucker",
    "corner",
    point=Point.MOUTH_RIGHT,
    region=MOUTH,
    heading_deg=180,
    spread_deg=30,
    companion=(Companion.EYE_NARROWING, Expression.EYE_CLOSURE),
    instruction=Instruction("Pucker", "Pucker your lips", "Push them forward, as if to whistle."),
    sketch=Sketch(mouth_half_width=0, arrow=(21, 73, 11, 73)),
    photo_names=("lip pucker", "pursed lips", "kiss", "whistle"),
    smile_range_share=1.0,
)
_SNARL = _action(
    Expression.SNARL,
    "in a snarl",
    "half of the upper lip",
    point=Point.UPPER_LIP_OUTER_RIGHT,
    region=MOUTH,
    heading_deg=90,
    instruction=Instruction("Snarl", "Wrinkle your nose", "Lift your upper lip, as at a bad smell."),
    sketch=Sketch(35, 13, 75, 66, 75.5, (66, 75.5), (16, 68, 16, 58), ((0, 45, 3, 46), (0, 49, 3, 50))),
    smile_range_share=2 / 3,
)
_LOWER_LIP = _action(
    Expression.LOWER_LIP,
    "in showing the lower teeth",
    "half of the lower lip",
    point=Point.LOWER_LIP_OUTER_RIGHT,
    region=MOUTH,
    heading_deg=-90,
    instruction=Instruction(
        "Lower lip", "Show your lower teeth", "Pull your lower lip down, with your teeth together."
    ),
    sketch=Sketch(33, 13, 75, 69.5, 80, (75, 80), (7, 83, 8, 89.5)),
    smile_range_share=2 / 3,
)

ACTIONS = {
    each.name: each
    for each in (_BROW_RAISE, _EYE_CLOSURE, _TIGHT_CLOSURE, _SMALL_SMILE, _SMILE, _PUCKER, _SNARL, _LOWER_LIP)
}
_BASIC = [action for action in ACTIONS.values() if not action.variant_of]
COLUMNS = {action.name: column for column, action in enumerate(_BASIC)}
"""The expressions that are looked for, and the place of each among distances, activations and phases."""
REGIONS = np.array([action.region for action in _BASIC])
_TABLE = np.array([(each.point, *np.radians([each.heading_deg, each.spread_deg])) for each in _BASIC])


def expression_named(letters: str) -> Expression | None:
    """The expression that a photo's name stands for, given in lower case and without its spaces."""

    def spellings(action: Action) -> set[str]:
        return {re.sub("[ _]", "", each) for each in (action.name, *action.photo_names)}

    for action in (*_BASIC, *ACTIONS.values()):
        qualifiers = sorted((each.replace(" ", "") for each in action.qualifiers), key=len, reverse=True)
        if {letters, re.sub("|".join(qualifiers), "", letters)} & (
            spellings(action) | spellings(ACTIONS[action.basic])
        ):
            return action.name
    return None


def distances_mm(moves_mm: Floats) -> Floats:
    """(rows, `COLUMNS`, 2): how far the right and the left side have gone each expression's way.

    That is the length of the move's shadow on the nearest of its directions, and 0 if it goes against them.
    """
    return _distances(moves_mm, _TABLE)


@kernel
def _distances(moves: Floats, table: Floats) -> Floats:
    distances = np.empty((len(moves), len(table), 2))
    for row in range(len(moves)):
        for column in range(len(table)):
            for side in range(2):
                point = int(table[column, 0]) + side
                out, up = moves[row, point, 0], moves[row, point, 1]
                if point - side == Point.LID_UPPER_RIGHT.value:
                    up -= moves[row, Point.LID_LOWER_RIGHT.value + side, 1]
                off = abs((math.atan2(up, out) - table[column, 1] + math.pi) % math.tau - math.pi)
                distances[row, column, side] = math.hypot(out, up) * max(
                    math.cos(max(off - table[column, 2], 0.0)), 0.0
                )
    return distances
