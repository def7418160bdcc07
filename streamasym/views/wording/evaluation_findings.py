"""What an evaluation found, in plain sentences for the report and the terminal alike."""

from streamasym.studies.evaluation import Summary
from streamasym.studies.rates import Rate
from streamasym.studies.verification import FUSION
from streamasym.views.report.evaluation.cells import percent

MATCHERS = {
    "asymmetry": "the face's left-right differences",
    "fisher": "Fisherfaces, patterns of brightness",
    "hmm": "a hidden Markov model of ratios and angles",
    "embedding": "a neural network's face descriptor",
    FUSION: "all the matchers together",
}


def evaluation_findings(summary: Summary) -> list[str]:
    """How often the deciding matcher errs, and then how sure that is, and how the groups compare."""
    if not summary.matchers:
        return [f"No error rate could be measured, as verification was skipped: {summary.matchers_skipped}."]
    name, result = list(summary.matchers.items())[-1]
    fmr, fnmr, unusable = result.shipped.fmr, result.shipped.fnmr, summary.failure_to_acquire
    sentences = [
        f"Judged by {MATCHERS[name]}, two people were taken for one in {_share(fmr, 'pairs')}, and one person was "
        f"taken for two in {_share(fnmr, 'pairs')}.",
        f"Given the number of people, the true rates may be as high as {percent(fmr.upper)} and {percent(fnmr.upper)}.",
        f"Left out as unusable: {_share(unusable, 'photos')}." if unusable.errors else None,
        _groups(summary),
    ]
    return list(filter(None, sentences))


def _share(rate: Rate, what: str) -> str:
    return f"{rate.errors:,} of {rate.trials:,} {what} ({percent(rate.rate)})"


def _groups(summary: Summary) -> str | None:
    rates = {name: group.fnmr for name, group in summary.groups.items() if group.fnmr.trials}
    if len(rates) < 2:
        return None
    (best, low), *_, (worst, high) = sorted(rates.items(), key=lambda each: each[1].rate)
    if high.rate == low.rate:
        return f"One person is taken for two equally often in every group: {percent(low.rate)}."
    return (
        f"One person is taken for two most often in “{worst}” ({percent(high.rate)}) and least in “{best}” "
        f"({percent(low.rate)}), which is {'beyond' if high.interval.low > low.upper else 'within'} the error."
    )
