"""What changed between visits, in plain sentences for a terminal, a report or a live page."""

from collections.abc import Iterable

from streamasym.documents.comparison import ComparisonDocument, VisitKind
from streamasym.documents.scans import APPROXIMATE, missing_regions
from streamasym.face.measurement.measure import Topic
from streamasym.scan.mirror_map import REGIONS
from streamasym.studies.visits.change import Trend, VisitStep
from streamasym.studies.visits.measures import MEASURES, Quantity
from streamasym.views.wording.findings import listed
from streamasym.views.wording.phrases import number

TOPICS = {
    Topic.MOVEMENT: "Movements",
    Topic.BLINKS: "Blinks",
    Topic.SYNKINESIS: "What else moves",
    Topic.DIFFERENCES: "Left minus right",
    Topic.SIDES: "Each side's own values",
    Topic.SURFACE: "Distance from the first scan",
    Topic.SHAPE: "Asymmetry of the shape",
    Topic.MAPS: "Asymmetry of the picture",
}
_DECIMALS = {"": 2, "s": 2, "rad": 3, "/min": 0}


def sentences(document: ComparisonDocument) -> list[str]:
    """The headline, and then what each changed measure did."""
    return [headline(document), *(" ".join(_story(trend)) for trend in changed(document))]


def changed(document: ComparisonDocument) -> list[Trend]:
    """By topic; within one, each side's own measures come first, and the clearest of those."""

    def rank(trend: Trend) -> tuple[int, bool, float]:
        return list(Topic).index(trend.measure.topic), trend.measure.signed, -_clarity(clearest(trend))

    return sorted((trend for trend in document.trends if trend.changed), key=rank)


def clearest(trend: Trend) -> VisitStep:
    return max(trend.steps, key=_clarity)


def headline(document: ComparisonDocument) -> str:
    found, count = changed(document), len(document.trends)
    if not found:
        compared = "the one measure is" if count == 1 else f"all {count} measures are"
        return f"No change: {compared} within the repeat error."
    sides = {trend.measure.side for trend in found} - {None}
    where = f", on the {sides.pop()} side" if len(sides) == 1 else ""
    return f"{len(found)} of {count} measures changed beyond the repeat error{where}."


def _story(trend: Trend) -> list[str]:
    """Its clearest step, and the latest that goes the other way, such as a recovery."""
    first = clearest(trend)
    back = [step for step in trend.steps if step.changed and step.change * first.change < 0]
    steps = [first, *sorted(back, key=lambda step: step.after)[-1:]]
    return [step_sentence(trend, step) for step in sorted(steps, key=lambda step: step.after)]


def step_sentence(trend: Trend, step: VisitStep) -> str:
    measure = trend.measure
    opening = f"At visit {step.after} {measure.more if step.change > 0 else measure.less} than at visit {step.before}"
    change = f"{digits(measure, abs(step.change), signed=False)} ± {amount(measure, step.error, signed=False)}"
    before, after = trend.readings[step.before - 1], trend.readings[step.after - 1]
    if measure.topic is Topic.SURFACE or not (before and after):
        return f"{opening}, by up to {change}."
    if measure.signed or min(before.value, after.value) < 0:
        return f"{opening}, by {change}."
    return f"{opening}: {amount(measure, after.value)} against {digits(measure, before.value)}, a change of {change}."


def cautions(document: ComparisonDocument) -> dict[str, str]:
    """What to know before trusting the figures, under a headline each."""
    visits, said = list(enumerate(document.visits, 1)), {}
    if synthetic := [place for place, visit in visits if visit.synthetic]:
        said["Synthetic."] = f"The face is made up in {_visits(synthetic)}."
    if short := [f"Visit {place} ended early: {visit.ended_early}." for place, visit in visits if visit.ended_early]:
        said["Cut short."] = " ".join(short)
    if by_hand := [f"Visit {place}: {visit.correction}" for place, visit in visits if visit.correction]:
        said["A person placed points."] = " ".join(by_hand)
    if notes := [f"Visit {place}: {' '.join(visit.notes)}" for place, visit in visits if visit.notes]:
        said["How the inputs were read."] = " ".join(notes)
    if document.approximate:
        said["Every length is approximate."] = APPROXIMATE
    if document.first_scan and (missing := missing_regions(document.first_scan.regions)):
        said["Part of the face is missing."] = missing
    if alone := [f"Only visit {place} has {what}." for place, visit in visits if (what := _named(visit.left_out))]:
        said["Not compared."] = " ".join(alone)
    if (photos := [place for place, visit in visits if visit.kind is VisitKind.PHOTO]) and changed(document):
        said["A photo is taken as it is."] = f"Another expression in {_visits(photos)} counts as a change too."
    return said


def digits(measure: Quantity, value: float, *, signed: bool | None = None) -> str:
    return number(value, _DECIMALS.get(measure.unit, 1), signed=measure.signed if signed is None else signed)


def heading_of(measure: Quantity) -> str:
    return f"{measure.label} ({measure.unit})" if measure.unit else measure.label


def amount(measure: Quantity, value: float, *, signed: bool | None = None) -> str:
    """With its unit."""
    return digits(measure, value, signed=signed) + (" " * measure.unit[:1].isalpha()) + measure.unit


def _clarity(step: VisitStep) -> float:
    return abs(step.change) / max(step.limit, 1e-9)


def _visits(places: list[int]) -> str:
    return f"visit{'s' * (len(places) > 1)} {listed(list(map(str, places)))}"


def _named(keys: Iterable[str]) -> str:
    """The movements by name, and whatever else by its topic."""
    measures = [MEASURES[key] for key in keys if key in MEASURES]
    moves = [f"the {each.name.lower()}" for each in measures if each.topic is Topic.MOVEMENT and each.drift_share]
    of_scans = [each for each in measures if each.topic in (Topic.SURFACE, Topic.SHAPE)]
    blinks = ["blinks" for each in measures if each.topic is Topic.BLINKS and each.signed]
    regions = [f"the {name} region" for name in REGIONS if any(each.key.startswith(f"{name}_") for each in of_scans)]
    told = Topic.MOVEMENT, Topic.BLINKS, Topic.SYNKINESIS, Topic.SURFACE, Topic.SHAPE
    others = sum(each.topic not in told for each in measures)
    names = [*dict.fromkeys(moves + blinks + regions), *[f"{others} of the values at rest"] * bool(others)]
    return listed(names) if names else ""
