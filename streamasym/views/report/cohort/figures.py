"""A cohort's single numbers: what their tests allow one to say, their tables and their plots."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from streamasym.face.measurement.measure import Topic
from streamasym.studies.cohort.figures import SEED, SHUFFLES, Across, Described, FigureStudy, GroupChange, Shift
from streamasym.studies.cohort.members import EVERYBODY, MIN_IN_GROUP
from streamasym.studies.cohort.permutation import ALPHA, MIN_FOR_SIGNS, can_differ
from streamasym.studies.visits.measures import COHORT_MEASURES
from streamasym.views.report import palette
from streamasym.views.report.axes import Axis, categories
from streamasym.views.report.markup import Content, Markup, tag
from streamasym.views.report.page import figure, note, notice, opening, page, paragraph, row, section, table
from streamasym.views.report.plots import Plot
from streamasym.views.wording.changes import TOPICS, amount, digits, heading_of

MAX_NAMED, MAX_PLOTS = 4, 6
TOO_FEW_SIGNS = f"Cannot be told: with fewer than {MIN_FOR_SIGNS} people, no result could pass the test."
TOO_FEW_MEMBERS = "Cannot be told: the groups are too small for any result to pass the test."


def p_value(p: float) -> str:
    if math.isnan(p):
        return "not tested"
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def figure_conclusions(study: FigureStudy) -> dict[str, str]:
    """An answer under each question."""
    found, said = study.findings, {}
    is_grouped = len({member.group for member in study.members}) > 1
    for change in found.changes:
        who = f" in {change.group}" if is_grouped else ""
        said[f"What changes{who} from {change.before} to {change.after}?"] = _answer(
            {key: (each.p, _shift_words(key, each)) for key, each in change.measures.items()},
            None if _has_enough_pairs(change) else TOO_FEW_SIGNS,
        )
    for visit, measures in found.changes_across_groups.items():
        said[f"Do the groups change differently by {visit}?"] = _across_answer(measures)
    if is_grouped and found.measures:
        when = f" at {found.visits[0]}" if found.visits else ""
        said[f"Which measures differ between the groups{when}?"] = _across_answer(found.measures)
    return said


def figure_finding(study: FigureStudy) -> str | None:
    """The clearest change, or else the clearest difference between groups. None if there is neither beyond chance."""
    found = study.findings
    shifts = [(each.p, key, each, change) for change in found.changes for key, each in change.measures.items()]
    if shown := [each for each in shifts if each[0] <= ALPHA]:
        p, key, shift, change = min(shown, key=lambda each: (each[0], COHORT_MEASURES[each[1]].signed))
        measure, who = COHORT_MEASURES[key], "" if change.group == EVERYBODY else f" in “{change.group}”"
        size = f"{digits(measure, abs(shift.change), signed=False)} ± {amount(measure, shift.error, signed=False)}"
        return (
            f"From “{change.before}” to “{change.after}”{who}, “{_label(key)}” "
            f"{'rises' if shift.change > 0 else 'falls'} by {size}, which is beyond chance ({p_value(p)})."
        )
    families = {f"The change by “{visit}” in": each for visit, each in found.changes_across_groups.items()}
    for what, measures in (families | {"The mean of": found.measures}).items():
        if keys := [key for key, each in measures.items() if each.p <= ALPHA]:
            key = min(keys, key=lambda key: measures[key].p)
            (low, least), *_, (high, most) = sorted(measures[key].groups.items(), key=lambda each: each[1].mean)
            return (
                f"{what} “{_label(key)}” is {amount(COHORT_MEASURES[key], most.mean - least.mean, signed=False)} "
                f"higher in “{high}” than in “{low}”, which is beyond chance ({p_value(measures[key].p)})."
            )
    return None


def figure_headline(study: FigureStudy) -> str:
    """Of a cohort that has no maps."""
    found = study.findings
    if finding := figure_finding(study):
        return finding
    if found.changes:
        if any(map(_has_enough_pairs, found.changes)):
            return "No change between the visits is beyond chance."
        return f"Too few people have both visits to tell a change from chance: a group needs {MIN_FOR_SIGNS}."
    if len({member.group for member in study.members}) == 1:
        return "There is one group and one visit, so the measures are described and nothing is tested."
    if _can_differ(found.measures):
        return "No difference between the groups is beyond chance."
    return "The groups are too small to tell a difference from chance."


def figure_cautions(study: FigureStudy) -> dict[str, str]:
    """What to know before trusting the figures, under a headline each."""
    said, changes = {}, study.findings.changes
    if failed := len(study.members) - study.measured:
        said["Files left out."] = f"{failed} of {len(study.members)} could not be measured; members.csv says why."
    pairs = [max((each.pairs for each in change.measures.values()), default=0) for change in changes]
    people = len({(member.group, member.subject) for member in study.members})
    if missing := people * (len(study.findings.visits) - 1) - sum(pairs) if changes else 0:
        said["Pairs left out."] = f"{missing} lack the first or the later visit, and count for no change."
    if min(pairs, default=MIN_FOR_SIGNS) < MIN_FOR_SIGNS:
        said["Too few pairs."] = f"A group needs {MIN_FOR_SIGNS} for any change to reach the 5 % level."
    return said


def figures_page(study: FigureStudy, *, title: str) -> str:
    """The report of a cohort that has no maps."""
    visits, answers = study.findings.visits, figure_conclusions(study)
    design = f"paired over {', '.join(visits)}" if visits else "one for each person"
    return page(
        opening(figure_headline(study)),
        [paragraph(tag("b", question), " ", answer) for question, answer in answers.items()],
        [notice(headline, text) for headline, text in figure_cautions(study).items()],
        figure_sections(study),
        title=title,
        kind="Cohort report",
        subtitle=f"{study.measured} visits, {design} · {SHUFFLES} shuffles, seed {SEED}",
    )


def figure_sections(study: FigureStudy) -> Iterator[Content]:
    found = study.findings
    for change in found.changes:
        yield _change_section(study, change)
    for visit, measures in found.changes_across_groups.items():
        yield section(f"Each group's change by {visit}", _across_tables(measures), keep_together=False)
    if found.measures:
        plots = [_by_group(study, key) for key in _foremost({key: each.p for key, each in found.measures.items()})]
        yield section(
            f"The measures at {found.visits[0]}" if found.visits else "The measures",
            row(*plots, columns=3),
            _across_tables(found.measures),
            note(
                "Each p is corrected for all the measures, so where nothing differs the chance of any finding is 5 %. "
                f"“Not shown” is no proof that there is nothing. A measure is tested if {MIN_IN_GROUP} in every group "
                "have it. Signed measures are left minus right; a size or a ratio ignores which side leads. Plots "
                "show the measures with the least p. No test can tell faces from how they were captured."
            ),
            keep_together=False,
        )


def _has_enough_pairs(change: GroupChange) -> bool:
    return any(each.pairs >= MIN_FOR_SIGNS for each in change.measures.values())


def _can_differ(measures: Mapping[str, Across]) -> bool:
    tested = (each for each in measures.values() if not math.isnan(each.p))
    return any(can_differ([group.count for group in each.groups.values()]) for each in tested)


def _across_answer(measures: Mapping[str, Across]) -> str:
    return _answer(_across_words(measures), None if _can_differ(measures) else TOO_FEW_MEMBERS)


def _label(key: str) -> str:
    measure = COHORT_MEASURES[key]
    return measure.label + ", left minus right" * (measure.signed and "left" not in measure.label.lower())


def _answer(tests: Mapping[str, tuple[float, str]], too_few: str | None) -> str:
    tested = sorted((each for each in tests.values() if not math.isnan(each[0])), key=lambda each: each[0])
    if not tested:
        return f"Not tested: no measure has {MIN_IN_GROUP} values in each group."
    if not (shown := [f"{words} ({p_value(p)})." for p, words in tested if p <= ALPHA]):
        return too_few or f"Not shown in any of {len(tested)} measures ({p_value(tested[0][0])})."
    more = [f"The tables mark {len(shown) - MAX_NAMED} more."] * (len(shown) > MAX_NAMED)
    return " ".join(shown[:MAX_NAMED] + more)


def _shift_words(key: str, shift: Shift) -> str:
    measure = COHORT_MEASURES[key]
    before, after = digits(measure, shift.before), amount(measure, shift.after)
    return f"{_label(key)}: from {before} to {after} in {shift.pairs} people"


def _across_words(measures: Mapping[str, Across]) -> dict[str, tuple[float, str]]:
    def words(key: str, groups: Mapping[str, Described]) -> str:
        means = (f"{amount(COHORT_MEASURES[key], each.mean)} in {name}" for name, each in groups.items())
        return f"{_label(key)}: {', '.join(means)}"

    return {key: (each.p, words(key, each.groups)) for key, each in measures.items()}


def _foremost(p_values: Mapping[str, float]) -> list[str]:
    return sorted(p_values, key=lambda key: np.nan_to_num(p_values[key], nan=2))[:MAX_PLOTS]


def _tables(headings: Sequence[str], rows: Mapping[str, Sequence[Content]]) -> Iterator[Markup]:
    """A table for each topic, from each measure's cells."""
    for topic in Topic:
        if chosen := [
            [heading_of(COHORT_MEASURES[key]), *cells]
            for key, cells in rows.items()
            if COHORT_MEASURES[key].topic is topic
        ]:
            numeric = range(1, len(headings) + 1)
            yield tag("div", table([TOPICS[topic], *headings], chosen, numeric=numeric), class_="long")


def _test(p: float) -> Markup:
    return tag("b" if p <= ALPHA else "span", p_value(p), class_="whole")


def _cell(key: str, value: float, spread: float, count: int, *, signed: bool | None = None) -> Content:
    measure = COHORT_MEASURES[key]
    either_way = "" if math.isnan(spread) else f" ± {digits(measure, spread, signed=False)}"
    text = tag("span", digits(measure, value, signed=signed), either_way, class_="whole")
    return text, tag("br"), tag("small", f"n = {count}")


def _across_tables(measures: Mapping[str, Across]) -> Content:
    names = sorted({name for each in measures.values() for name in each.groups})
    rows = {
        key: [
            *(_cell(key, one.mean, one.sd, one.count) if (one := each.groups.get(name)) else "" for name in names),
            *[_test(each.p)] * (len(names) > 1),
        ]
        for key, each in measures.items()
    }
    return _tables([*(f"{name}, mean ± SD" for name in names), *["Groups differ"] * (len(names) > 1)], rows)


def _change_section(study: FigureStudy, change: GroupChange) -> Markup:
    rows = {
        key: [_cell(key, each.change, each.error, each.pairs, signed=True), _test(each.p)]
        for key, each in change.measures.items()
    }
    plots = [
        _by_person(study, change, key) for key in _foremost({key: each.p for key, each in change.measures.items()})
    ]
    return section(
        f"From {change.before} to {change.after}" + ("" if change.group == EVERYBODY else f": {change.group}"),
        note("The mean of each person's own change, on one scale for that person, with its 95 % interval."),
        row(*plots, columns=3),
        _tables(["Change", "Test"], rows),
        keep_together=False,
    )


def _values(study: FigureStudy, key: str, group: str, visit: str) -> dict[str | int, float]:
    return {
        member.subject or place: values[key]
        for place, (member, values) in enumerate(zip(study.members, study.values, strict=True))
        if values and key in values and (member.group, member.visit) == (group, visit)
    }


def _by_person(study: FigureStudy, change: GroupChange, key: str) -> Markup:
    before, after = (_values(study, key, change.group, visit) for visit in (change.before, change.after))
    pairs, measure = [(before[person], after[person]) for person in before if person in after], COHORT_MEASURES[key]
    ticks, legend = categories((change.before, change.after))
    visits = Axis("", -0.3, 1.3, names=ticks)
    plot = Plot(visits, Axis.around(measure.unit, pairs, least_span=0.01), width=320, height=190)
    for pair in pairs:
        plot.line([0, 1], pair, palette.BLUE + "60")
    plot.line([0, 1], np.mean(pairs, axis=0), palette.INK)
    return figure(plot.draw(measure.label), measure.label, f"Each person, and the mean in black.{legend}")


def _by_group(study: FigureStudy, key: str) -> Markup:
    measure, groups = COHORT_MEASURES[key], study.findings.measures[key].groups
    first = next(iter(study.findings.visits), "")
    values = [list(_values(study, key, group, first).values()) for group in groups]
    ticks, legend = categories(list(groups))
    rows = Axis("", len(groups) - 0.5, -0.5, names=ticks)
    plot = Plot(
        Axis.around(measure.unit, *values, least_span=0.01), rows, width=320, height=60 + 40 * len(groups), left=92
    )
    for place, (each, described) in enumerate(zip(values, groups.values(), strict=True)):
        colour = palette.SERIES[place % len(palette.SERIES)]
        plot.dots(each, place + 0.5 * (np.arange(len(each)) * 0.618 % 1 - 0.5), colour, radius=2.4)
        plot.line([described.mean] * 2, [place - 0.36, place + 0.36], palette.INK)
    return figure(plot.draw(measure.label), measure.label, f"Each member, and the mean.{legend}")
