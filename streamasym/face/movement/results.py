"""What is found of a face's movement. Left and right are the subject's, and an error is a 95 % half-width.

Documents hold these structs, so a value that is missing is None and never NaN.
"""

from enum import StrEnum

import msgspec

from streamasym.face.measurement.metrics import Difference, Withheld


class Expression(StrEnum):
    """The movements that are measured. Each is defined in `actions.py`."""

    BROW_RAISE = "brow_raise"
    EYE_CLOSURE = "eye_closure"
    TIGHT_CLOSURE = "tight_closure"
    SMALL_SMILE = "small_smile"
    SMILE = "smile"
    PUCKER = "pucker"
    SNARL = "snarl"
    LOWER_LIP = "lower_lip"


class Side(StrEnum):
    """A side of the subject's face."""

    LEFT = "left"
    RIGHT = "right"

    @property
    def other(self) -> "Side":
        return Side.RIGHT if self is Side.LEFT else Side.LEFT


class SideMovement(msgspec.Struct, frozen=True, kw_only=True):
    """One side's movement from rest to the peak.

    `distance_mm` leaves out any part that goes against the expression, such as that of a corner which the other side
    drags inward in a smile. `outward_mm` (toward the ear) and `up_mm` are the whole move, with their signs. For the
    eyes the distance is how much the gap between the lids narrows, `closure` is that as a share of the resting gap,
    and `gap_mm` is what remains.
    """

    distance_mm: float
    error_mm: float
    outward_mm: float
    up_mm: float
    peak_speed_mm_s: float | None = None
    closure: float | None = None
    closure_error: float | None = None
    gap_mm: float | None = None
    gap_error_mm: float | None = None


class Repeat(msgspec.Struct, frozen=True):
    """One repetition of an expression."""

    frame: int
    time_s: float | None
    left_mm: float
    right_mm: float


class MovementCurves(msgspec.Struct, frozen=True):
    """Each side's distance from rest over time; None where the face could not be read."""

    times_s: list[float]
    left_mm: list[float | None]
    right_mm: list[float | None]


class Arrow(msgspec.Struct, frozen=True, array_like=True):
    """A point's move, in the pixels of the peak's frame: from where it would lie at rest to where it is."""

    from_x: float
    from_y: float
    to_x: float
    to_y: float


class Movement(msgspec.Struct, frozen=True, kw_only=True):
    """An expression that was made. If it is `withheld`, it has no numbers.

    The sides are means over the `repeats`. `frame`, `time_s`, `curves` and `arrows` are those of the most typical
    one. `ratio` is the smaller side's distance over the larger's (for the eyes, their closure), and `smaller` says
    which that is. `weaker` is set only beyond both the error and the range of ordinary faces. `delay_ms` is how much
    later the left side gets halfway than the right. `difference_error_mm` is how far even sides could seem to differ,
    and `ordinary_share` the share of the reference adults' movements that are at least as uneven.
    """

    expression: Expression
    frame: int
    time_s: float | None = None
    left: SideMovement | None = None
    right: SideMovement | None = None
    ratio: float | None = None
    ratio_error: float | None = None
    smaller: Side | None = None
    weaker: Side | None = None
    difference_error_mm: float | None = None
    ordinary_share: float | None = None
    delay_ms: float | None = None
    delay_error_ms: float | None = None
    repeats: list[Repeat] = []
    curves: MovementCurves | None = None
    arrows: list[Arrow] = []
    withheld: Withheld = Withheld.NO

    def side(self, side: Side) -> SideMovement | None:
        return self.left if side is Side.LEFT else self.right


class Companion(StrEnum):
    """What may move along with an expression without being meant to."""

    EYE_NARROWING = "eye_narrowing"
    MOUTH_CORNER = "mouth_corner"


class Synkinesis(msgspec.Struct, frozen=True, kw_only=True):
    """How far something else moved on each side during an expression.

    `greater` is set only beyond both the error and the range of ordinary faces.
    """

    expression: Expression
    companion: Companion
    left_mm: float | None = None
    right_mm: float | None = None
    left_error_mm: float | None = None
    right_error_mm: float | None = None
    greater: Side | None = None
    ordinary_share: float | None = None
    withheld: Withheld = Withheld.NO


class Blink(msgspec.Struct, frozen=True, kw_only=True):
    """A closure is 0 for an eye as open as at rest and 1 for a shut one.

    `lag_ms` is how much later the left lid falls. Times that the frame rate does not support are None.
    """

    frame: int
    time_s: float
    duration_s: float | None
    left_closure: float
    right_closure: float
    left_closure_error: float | None = None
    right_closure_error: float | None = None
    lag_ms: float | None = None
    lag_error_ms: float | None = None

    def closure(self, side: Side) -> float:
        return self.left_closure if side is Side.LEFT else self.right_closure


class EyeBlinks(msgspec.Struct, frozen=True, kw_only=True):
    """One eye's blinks: how many, how many of them `complete`, and their median duration and closure."""

    count: int
    complete: int
    per_minute: float | None = None
    duration_s: float | None = None
    closure: float | None = None


class RestingFace(msgspec.Struct, frozen=True):
    """The frames taken for rest, and each side's values there, by column.

    Where the face is never relaxed, they are the calmest frames, and every distance may fall short.
    """

    frames: list[int]
    sides: dict[str, Difference] = {}
    is_relaxed: bool = True


class MovementAnalysis(msgspec.Struct, frozen=True, kw_only=True):
    """All that is found in one clip or sitting. An expression that was not made is absent.

    `withheld` says why no movement is given, if none is.
    """

    rest: RestingFace | None = None
    movements: dict[Expression, Movement] = {}
    synkinesis: dict[Expression, Synkinesis] = {}
    blinks: list[Blink] = []
    left_blinks: EyeBlinks | None = None
    right_blinks: EyeBlinks | None = None
    withheld: Withheld = Withheld.NO
