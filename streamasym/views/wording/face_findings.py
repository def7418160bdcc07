"""What was found of a face's left-right differences, in plain sentences for a terminal or a report.

A size is never signed here: the words name the side.
"""

from collections.abc import Mapping

from streamasym.documents.exam import ExamDocument
from streamasym.face.history import TimeSeries
from streamasym.face.measurement.metrics import METRICS, Difference, Metric, commonest_reason
from streamasym.face.measurement.side_reference import resting_reference
from streamasym.face.movement.actions import ACTIONS
from streamasym.face.movement.results import Expression, MovementAnalysis, Side
from streamasym.views.wording.findings import NOT_SEEN, Finding, findings, listed, names_a_side, still_eye, with_error
from streamasym.views.wording.phrases import as_sentence

# How far a degree of slant moves an eye's corner, by which it is ranked among the other findings.
_MM_PER_DEGREE = 0.5

NO_REST = (
    "The face is never at rest, so how far each side moves, the blinks and the differences at rest are missing, "
    "and a difference may be one that the face has at rest too."
)
UNRELAXED = "The face never looks relaxed, so the distances are from its calmest frames and may fall short."


def difference_findings(differences: Mapping[str, Difference], when: str = "") -> list[str]:
    """The clearest difference, then the others beyond their error, then what is withheld. `when` opens the first."""
    withheld = [each for each in METRICS if differences[each.name].value is None]
    reason = commonest_reason([differences[each.name] for each in METRICS])
    if len(withheld) == len(METRICS):
        return [as_sentence(f"{when}no left-right difference can be measured: {reason}")]
    beyond = [each for each in METRICS if is_beyond_error(differences[each.name])]
    beyond.sort(key=lambda each: -_clarity(differences[each.name]))
    clauses = [_clause(each, differences[each.name]) for each in beyond]
    if clauses:
        first = f"{clauses[0]}, which is beyond the error"
    elif withheld:
        first = f"only {len(METRICS) - len(withheld)} of {len(METRICS)} left-right differences can be measured, "
        first += "and none is beyond the error"
    else:
        first = "no left-right difference is beyond the error"
    return [as_sentence(when + first), *_remainder(differences, clauses[1:], when)]


def _remainder(differences: Mapping[str, Difference], clauses: list[str], when: str) -> list[str]:
    """The `clauses` on further differences, and what is withheld."""
    unmeasured: dict[str, list[str]] = {}
    for each in (each for each in METRICS if differences[each.name].value is None):
        unmeasured.setdefault(differences[each.name].withheld, []).append(each.label.lower())
    missing = [f"not measured ({why}): {listed(labels)}" for why, labels in unmeasured.items()]
    others = [f"{when}also beyond the error: {'; '.join(clauses)}"] if clauses else []
    return list(map(as_sentence, [*others, *missing]))


def track_findings(
    best: Mapping[str, Difference],
    series: TimeSeries | None,
    movement: MovementAnalysis | None,
    *,
    is_cut_short: bool = False,
) -> list[str]:
    """How the sides differ in movement, and at rest or failing that in the best frame. The largest finding is first."""
    differences, when = best, "in the best frame, "
    if series and any(each.value is not None for each in series.rest.values()):
        differences, when = series.rest, "at rest, "
    if not movement:
        return difference_findings(differences, when)
    largest, others = _still_findings(differences, when)
    first, *details = findings(movement, largest, is_cut_short=is_cut_short)
    if largest or movement.movements or names_a_side(movement) or still_eye(movement):
        return [first, *details, *others]
    return [f"{others[0]} {first}", *details, *others[1:]]


def exam_findings(document: ExamDocument) -> list[str]:
    """The largest finding, at rest or in movement, and then all others."""
    largest, others = _still_findings(document.differences, "at rest, ") if document.differences else (None, [])
    is_cut_short = bool(document.provenance.ended_early)
    rest, peak = document.analysis.rest, document.peak
    at_peak = difference_findings(peak.differences, f"at the expression's peak ({peak.time_s:.1f} s), ") if peak else []
    if at_peak and not rest:
        return [f"{at_peak[0]} {NO_REST}", *at_peak[1:]]
    first, *details = findings(document.analysis, largest, _unseen(document), is_cut_short=is_cut_short)
    return [first, *([UNRELAXED] if rest and not rest.is_relaxed else []), *details, *at_peak, *others]


def _unseen(document: ExamDocument) -> list[Expression]:
    """The expressions that a photo's name or a guided exam asked for, and that were not made."""
    asked = {still.expression for still in document.stills if document.analysis.rest}
    asked |= {name for name, each in ACTIONS.items() if f"{each.label.lower()} {NOT_SEEN}" in document.remarks}
    return [each for each in Expression if each in asked and each not in document.analysis.movements]


def _still_findings(differences: Mapping[str, Difference], when: str) -> tuple[Finding | None, list[str]]:
    """The largest difference that is beyond its error, and the sentences on all the others."""
    reference, found = resting_reference(), {}
    for metric in (each for each in METRICS if is_beyond_error(differences[each.name])):
        difference, usual = differences[metric.name], reference.usual(metric.name)[1]
        size = abs(difference.value or 0)
        is_unusual = size - (difference.error or 0) > usual
        verdict = f"That is {'at the edge of' if size > usual else 'within'} the range of ordinary faces."
        if is_unusual:
            verdict = f"Of {reference.people} reference adults at rest, fewer than 1 in 10 are as uneven."
        found[metric] = Finding(
            is_unusual,
            size * (1 if metric.unit == "mm" else _MM_PER_DEGREE),
            f"{as_sentence(when + _clause(metric, difference))} {verdict}",
        )
    if not found:
        return None, difference_findings(differences, when)
    largest, *others = sorted(found, key=found.__getitem__, reverse=True)
    clauses = [_clause(each, differences[each.name]) for each in others]
    return found[largest], _remainder(differences, clauses, when)


def is_beyond_error(difference: Difference) -> bool:
    return _clarity(difference) > 1


def size_of(metric: Metric, difference: Difference) -> str:
    """With its error and unit."""
    return with_error(abs(difference.value or 0), difference.error) + (" " * metric.unit.isalpha()) + metric.unit


def verdict_on(metric: Metric, difference: Difference) -> str:
    """A few words to stand beside the size."""
    if not is_beyond_error(difference):
        return "within the error"
    return metric.brief.format(side=_side(metric, difference))


def _side(metric: Metric, difference: Difference) -> Side:
    return Side.LEFT if (difference.value or 0) * metric.left_sign > 0 else Side.RIGHT


def _clause(metric: Metric, difference: Difference) -> str:
    side = _side(metric, difference)
    return metric.finding.format(side=side, other=side.other, size=size_of(metric, difference))


def _clarity(difference: Difference) -> float:
    return abs(difference.value or 0) / max(difference.error or 0, 1e-9)
