"""What was found of a face's left-right differences, in plain sentences for a terminal or a report.

A size is never signed here: the words name the side.
"""

from collections.abc import Mapping

from streamasym.face.history import TimeSeries
from streamasym.face.measurement.metrics import METRICS, Difference, Metric, commonest_reason
from streamasym.face.movement.results import MovementAnalysis, Side
from streamasym.views.wording import findings
from streamasym.views.wording.findings import listed, with_error
from streamasym.views.wording.phrases import as_sentence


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
    unmeasured: dict[str, list[str]] = {}
    for each in withheld:
        unmeasured.setdefault(differences[each.name].withheld, []).append(each.label.lower())
    missing = [f"not measured ({why}): {listed(labels)}" for why, labels in unmeasured.items()]
    others = [f"{when}also beyond the error: {'; '.join(clauses[1:])}"] if clauses[1:] else []
    return list(map(as_sentence, [when + first, *others, *missing]))


def track_findings(
    best: Mapping[str, Difference],
    series: TimeSeries | None,
    movement: MovementAnalysis | None,
    *,
    is_cut_short: bool = False,
) -> list[str]:
    """How the sides move, if they were seen to; and how they differ at rest, or failing that in the best frame."""
    if series and any(each.value is not None for each in series.rest.values()):
        still = difference_findings(series.rest, "at rest, ")
    else:
        still = difference_findings(best, "in the best frame, ")
    if not movement:
        return still
    first, *details = findings.findings(movement, is_cut_short=is_cut_short)
    if findings.names_a_side(movement) or findings.still_eye(movement):
        return [first, *details, *still]
    return [f"{still[0]} {first}", *details, *still[1:]]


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
