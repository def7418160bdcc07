"""Every single number that a visit can have: its name, its words, and how far it drifts in an unchanged person."""

import math
from collections.abc import Iterator
from enum import StrEnum

import msgspec

from streamasym.face.measurement.metrics import METRICS
from streamasym.face.measurement.side_metrics import SIDE_METRICS
from streamasym.face.movement.results import Companion, Expression, Side
from streamasym.scan.mirror_map import REGIONS


class Topic(StrEnum):
    """The families of measures, in the order in which they are told."""

    MOVEMENT = "movement"
    BLINKS = "blinks"
    SYNKINESIS = "synkinesis"
    DIFFERENCES = "differences"
    SIDES = "sides"
    SURFACE = "surface"
    SHAPE = "shape"
    MAPS = "maps"


class VisitReading(msgspec.Struct, frozen=True):
    """A value and the half-width of its 95 % interval."""

    value: float
    error: float


class Measure(msgspec.Struct, frozen=True):
    """One number. The two sides of a measure share their `name`; one that is `signed` sets left against right.

    `less` and `more` say in words that it fell or rose. A person is never posed and never tries twice alike, which
    adds `drift`, and `drift_share` of the value, to the instrument's error. docs/evidence/visits.md has their check.
    """

    key: str
    name: str
    unit: str
    topic: Topic
    less: str
    more: str
    side: Side | None = None
    signed: bool = False
    drift: float = 0.0
    drift_share: float = 0.0

    @property
    def label(self) -> str:
        return f"{self.name}, {self.side}" if self.side else self.name

    def repeated(self, reading: VisitReading) -> VisitReading:
        """With the error of a repeat on another day."""
        return VisitReading(reading.value, math.hypot(reading.error, self.drift, self.drift_share * reading.value))


# What an expression is called, and what moves in it.
_MOVES = {
    Expression.BROW_RAISE: ("a brow raise", "brow"),
    Expression.EYE_CLOSURE: ("eye closure", "eyelid"),
    Expression.SMILE: ("a smile", "corner"),
    Expression.PUCKER: ("a pucker", "corner"),
    Expression.SNARL: ("a snarl", "half of the upper lip"),
    Expression.LOWER_LIP: ("showing the lower teeth", "half of the lower lip"),
}
_COMPANIONS = {Companion.EYE_NARROWING: ("eye", "narrows"), Companion.MOUTH_CORNER: ("mouth corner", "moves")}
_SIDE_DRIFTS = {
    "brow_height": 1.5,
    "mrd1": 0.5,
    "mrd2": 0.5,
    "eye_opening": 1.0,
    "commissure_excursion": 1.5,
    "smile_angle": 5.0,
    "dental_show": 1.0,
}
EFFORT_SHARE, EFFORT_MM, BALANCE_DRIFT = 0.25, 0.5, 0.12
CLOSURE_DRIFT, GAP_DRIFT_MM, BLINK_SHARE = 0.15, 0.5, 0.4
# An allowance for a face that is held a little otherwise in a scanner.
SURFACE_DRIFT_MM, SHAPE_DRIFT_MM, NORMAL_DRIFT_RAD = 0.5, 0.2, 0.02


def _each_side(
    key: str, name: str, unit: str, topic: Topic, says: str, words: tuple[str, str], **drifts: float
) -> Iterator[Measure]:
    """`key` has a place for the side, and `says` one for the side and one for either of `words`."""
    for side in Side:
        less, more = (says.format(side, word) for word in words)
        drift, share = drifts.get("drift", 0.0), drifts.get("share", 0.0)
        yield Measure(key.format(side), name, unit, topic, less, more, side, drift=drift, drift_share=share)


def _plain(key: str, name: str, unit: str, topic: Topic, drift: float = 0.0) -> Measure:
    return Measure(key, name, unit, topic, f"the {name.lower()} is lower", f"the {name.lower()} is higher", drift=drift)


def _signed(key: str, name: str, unit: str, topic: Topic, subject: str, drift: float = 0.0) -> Measure:
    less, more = (f"{subject} lies further to the {side}" for side in (Side.RIGHT, Side.LEFT))
    return Measure(key, name, unit, topic, less, more, signed=True, drift=drift)


def _movements() -> Iterator[Measure]:
    topic = Topic.MOVEMENT
    for expression, (during, part) in _MOVES.items():
        name, says = expression.replace("_", " ").capitalize(), f"the {{}} {part} moves {{}} in {during}"
        yield from _each_side(
            f"{expression}_{{}}_mm", name, "mm", topic, says, ("less", "further"), drift=EFFORT_MM, share=EFFORT_SHARE
        )
        yield _signed(f"{expression}_balance", f"{name}, balance", "", topic, f"the balance in {during}", BALANCE_DRIFT)
    says, words = "a {1} gap stays in the {0} eye when the eyes close", ("narrower", "wider")
    yield from _each_side("eye_closure_gap_{}_mm", "Gap in eye closure", "mm", topic, says, words, drift=GAP_DRIFT_MM)


def _blinks() -> Iterator[Measure]:
    for key, name, unit, says, words, drifts in (
        ("closure_{}", "closure", "", "the {} eye closes {} in a blink", ("less", "further"), {"drift": CLOSURE_DRIFT}),
        ("rate_{}_per_min", "rate", "/min", "the {} eye blinks {} often", ("less", "more"), {"share": BLINK_SHARE}),
        ("duration_{}_s", "duration", "s", "the {} eye's blinks are {}", ("shorter", "longer"), {"share": BLINK_SHARE}),
    ):
        yield from _each_side(f"blink_{key}", f"Blink {name}", unit, Topic.BLINKS, says, words, **drifts)
    yield _signed("blink_balance", "Blink closure, balance", "", Topic.BLINKS, "the balance in a blink", BALANCE_DRIFT)


def _synkinesis() -> Iterator[Measure]:
    for expression, (during, _) in _MOVES.items():
        for companion, (part, verb) in _COMPANIONS.items():
            key, name = f"{expression}_{companion}_{{}}_mm", f"{part.capitalize()} {verb} in {during}"
            says = f"the {{}} {part} {verb} {{}} in {during}"
            yield from _each_side(
                key, name, "mm", Topic.SYNKINESIS, says, ("less", "more"), drift=2 * EFFORT_MM, share=EFFORT_SHARE
            )


def _at_rest() -> Iterator[Measure]:
    for metric in METRICS:
        if len(metric.points) == 1:
            yield _signed(metric.name, metric.label, metric.unit, Topic.DIFFERENCES, f"the {metric.label.lower()}")
        else:
            less, more = (f"the {metric.label.lower()}, left minus right, is {word}" for word in ("lower", "higher"))
            name = f"{metric.label} difference"
            yield Measure(metric.name, name, metric.unit, Topic.DIFFERENCES, less, more, signed=True)
    for each in SIDE_METRICS:
        words = each.label[0].lower() + each.label[1:]
        if each.paired:
            key, says, drift = each.column("{}"), f"the {{}} {words} measures {{}}", _SIDE_DRIFTS[each.name]
            yield from _each_side(key, each.label, each.unit, Topic.SIDES, says, ("less", "more"), drift=drift)
        else:
            yield _signed(each.column(), each.label, each.unit, Topic.SIDES, f"the {words}")


def _of_scans() -> Iterator[Measure]:
    for region in REGIONS:
        key, says = f"{region}_surface_{{}}_mm", f"the {{}} side of the {region} region lies further {{}}"
        yield from _each_side(
            key, region.capitalize(), "mm", Topic.SURFACE, says, ("in", "out"), drift=SURFACE_DRIFT_MM
        )
    yield _plain("ohd_mm", "Overall height difference", "mm", Topic.SHAPE, SHAPE_DRIFT_MM)
    yield _plain("ood_rad", "Overall orientation difference", "rad", Topic.SHAPE, NORMAL_DRIFT_RAD)
    for region in REGIONS:
        name, subject = f"{region.capitalize()} asymmetry", f"the {region} region's fullness"
        yield _signed(f"{region}_mean_mm", name, "mm", Topic.SHAPE, subject, SURFACE_DRIFT_MM)


def unsigned(measure: Measure) -> Measure:
    """A signed measure's size, whichever side leads; of a balance, the ratio of the smaller side to the larger."""
    if measure.key.endswith("_balance"):
        key, name = measure.key.replace("_balance", "_ratio"), measure.name.replace("balance", "ratio")
    else:
        stem, _, unit = measure.key.rpartition("_")
        key, name = f"{stem}_size_{unit}", f"{measure.name}, size"
    return _plain(key, name, measure.unit, measure.topic)


MEASURES = {each.key: each for family in (_movements, _blinks, _synkinesis, _at_rest, _of_scans) for each in family()}
"""What visits are compared by."""

COHORT_MEASURES = {
    each.key: each
    for measure in (
        *MEASURES.values(),
        _plain("d_even_mean", "Mean D", "grey levels", Topic.MAPS),
        _plain("s_mismatch", "S mismatch", "", Topic.MAPS),
    )
    for each in ([measure, unsigned(measure)] if measure.signed else [measure])
}
"""A cohort has the sizes too, since people who are weak on opposite sides would cancel in a signed mean."""
