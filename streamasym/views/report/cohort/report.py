"""The report of a cohort."""

import math

from streamasym.media.files import printable
from streamasym.studies.cohort.kinds import SCANS
from streamasym.studies.cohort.measuring import APPROXIMATE
from streamasym.studies.cohort.results import Comparison, Spread
from streamasym.studies.cohort.study import MIN_FOR_OUTLIERS, OUTLIER_Z, Study
from streamasym.views.report.cohort import maps as cohort_maps
from streamasym.views.report.cohort import plots as cohort_plots
from streamasym.views.report.cohort.figures import figure_sections, p_value
from streamasym.views.report.markup import Content, Markup, tag
from streamasym.views.report.page import note, notice, opening, page, paragraph, row, section, table
from streamasym.views.wording.cohort_findings import cautions, conclusions, headline, labelled
from streamasym.views.wording.findings import listed
from streamasym.views.wording.phrases import file_names, number

PAPER = "Liu and Palmer 2003"


def cohort_report(study: Study, *, title: str) -> str:
    summary, found = study.summary, study.summary.comparison
    groups = f"{len(summary.groups)} groups" if len(summary.groups) > 1 else "one group"
    return page(
        opening(headline(study)),
        [notice(name, text) for name, text in cautions(study).items()],
        section(
            "Conclusions",
            [paragraph(tag("b", question), " ", answer) for question, answer in conclusions(study).items()],
            note(
                "These rest on the sound tests alone, each question at the 5 % level. “Not shown” is no proof that "
                "there is nothing. The tests take each file for a different person, and cannot tell a difference "
                "between faces from one in how they were captured. Groups are your labels; none is inferred."
            ),
        ),
        _distributions(study),
        section("The mean face", cohort_maps.mean_maps(study), _about_maps(study)),
        _symmetry(study),
        _groups(study, found) if found else None,
        _table_1(study) if study.kind == SCANS else None,
        figure_sections(study.figures),
        _members(study),
        title=title,
        kind="Cohort report",
        subtitle=f"{summary.measured} {summary.kind} in {groups} · {summary.shuffles} shuffles, seed {summary.seed}",
    )


def _spread(spread: Spread) -> str:
    return f"{spread.mean:.3f}" + ("" if math.isnan(spread.sd) else f" ± {spread.sd:.3f}")


def _headings(study: Study) -> list[str]:
    return [f"{labelled(measure)}, mean ± SD" for measure in study.kind.measures]


def _distributions(study: Study) -> Markup:
    summary = study.summary
    rows = [[name, str(g.measured), *map(_spread, g.figures.values())] for name, g in summary.groups.items()]
    if len(rows) > 1:
        midplane = summary.table_1[len(summary.table_1) // 2]
        rows.append(["All members", str(summary.measured), *map(_spread, midplane.figures.values())])
    return section(
        "Overall asymmetry",
        table(["Group", "Members", *_headings(study)], rows, numeric=(1, 2, 3)),
        row(*(cohort_plots.histogram(study, index) for index in (0, 1))),
        row(*(cohort_plots.by_group(study, index) for index in (0, 1))),
    )


def _about_maps(study: Study) -> Markup:
    meaning = (
        "HD is the difference in height between a point and its mirror partner, and OD the angle between their "
        "normals; OHD and OOD are their means. Flat grey marks points that too few scans cover."
        if study.kind == SCANS
        else "The D-face is the face minus its mirror image, with one-sided light evened out. The S-face is shown as "
        "1 \N{MINUS SIGN} S, faded where edges are weak, so that it too is zero where the sides agree; the S mismatch "
        "is 1 \N{MINUS SIGN} its weighted mean. A lamp or a camera that stands to one side in every photo also makes "
        "one side lead."
    )
    return note(
        meaning,
        " Each map compares the two sides, so whatever is on one side shows on both. Each "
        "colour scale leaves out the highest 0.5 % of its map, which takes the end colour.",
    )


def _symmetry(study: Study) -> Markup:
    summary = study.summary
    rows = [
        [
            labelled(measure),
            p_value(test.paper_p),
            p_value(test.t_test_p),
            f"{test.noise_floor:g}",
            f"{test.above_floor} of {summary.measured}",
            p_value(test.floor_p),
        ]
        for measure, test in zip(study.kind.measures, summary.symmetry.values(), strict=True)
    ]
    return section(
        "Against symmetry",
        table(
            [
                "Measure",
                f"{PAPER}: truncated normal",
                "t-test: above zero",
                "Noise floor",
                "Above it",
                "Sound: sign test",
            ],
            rows,
            numeric=range(1, 6),
        ),
        note(
            "The paper's test and the t-test can pass on noise alone, which lifts every score above zero. The floor is "
            f"not measured on your equipment. It lies just above the scores of {study.kind.noise}."
        ),
    )


def _groups(study: Study, found: Comparison) -> Content:
    overall = [
        [labelled(measure), p_value(test.paper_welch_p), p_value(test.permutation_p)]
        for measure, test in zip(study.kind.measures, found.overall.values(), strict=True)
    ]
    regressions = [
        [f"{PAPER}: {name}", "the members it was fitted to", f"{fit.accuracy:.0%}", p_value(fit.p)]
        for name, fit in found.paper_regression.items()
    ]
    if test := found.prediction:
        scored = "held-out members, groups weighted alike"
        regressions.append(["Sound: all three maps", scored, f"{test.balanced_accuracy:.0%}", p_value(test.p)])
    welch = "Welch's t-test" if len(found.groups) == 2 else "Welch's analysis of variance"
    return (
        section(
            "Do the groups differ overall?",
            table(["Measure", f"{PAPER}: {welch}", "Sound: permutation, corrected for two"], overall, numeric=(1, 2)),
        ),
        section(
            "Where the groups differ",
            note(
                "Welch's statistic at each point of the smoothed maps is "
                "set against its greatest value over all three maps when labels are "
                "shuffled. If the groups do not differ, the chance of any outline at all is 5 %. Colour outside an "
                "outline is no finding."
            ),
            cohort_maps.difference_maps(study, found),
            keep_together=False,
        ),
        section(
            "Variance ratio and logistic regression on its top 1 %",
            cohort_maps.variance_ratio_maps(study),
            table(["Version", "Scored on", "Correct", "Test"], regressions, numeric=(2, 3)),
            note(
                "The paper chooses, fits and tests the features on the same people, so it finds a difference even "
                "between shuffled labels. The sound version chooses them within nested cross-validation, and repeats "
                "the whole procedure on shuffled labels."
            ),
        ),
    )


def _table_1(study: Study) -> Markup:
    rows = [[number(plane.plane_rad, 3), *map(_spread, plane.figures.values())] for plane in study.summary.table_1]
    return section(
        f"{PAPER}, Table 1: the sweep of the symmetry plane",
        row(*(cohort_plots.sweep(study, index) for index in (0, 1))),
        table(["Plane (rad)", *_headings(study)], rows, numeric=(1, 2)),
        note("The paper found 1.44 and 0.20 at the midplane. It aligned its scans otherwise, so those are no norms."),
    )


def _members(study: Study) -> Markup:
    rows, names = [], {measure.key: measure.name for measure in study.kind.measures}
    files = file_names([member.path for member in study.members])
    for place, (member, outcome) in enumerate(zip(study.members, study.outcomes, strict=True), 1):
        remarks = [f"Outlier in {names[key]}." for key in study.summary.outliers.get(place, [])]
        figures = [f"{value:.3f}" for value in outcome.value.overall] if outcome.value else ["", ""]
        if not outcome.value:
            remarks.append(f"Left out: {str(outcome.error).removeprefix(f'{printable(member.path)}: ')}.")
        elif outcome.value.units == APPROXIMATE:
            remarks.append("Units are approximate.")
            figures[0] = f"~{figures[0]}"
        if remarks:
            rows.append(
                [(files[place - 1], tag("small", f"member {place}")), member.group, *figures, " ".join(remarks)]
            )
    headings = ["File", "Group", *map(labelled, study.kind.measures), "Remark"]
    small = [f"“{name}”" for name, group in study.summary.groups.items() if group.measured < MIN_FOR_OUTLIERS]
    said = [f"Outliers were not looked for in {listed(small)}: there are too few members."] if small else []
    if len(small) < len(study.summary.groups) and not study.summary.outliers:
        said.append("There is none in any other group." if small else "No member is an outlier.")
    return section(
        "Outliers and files to check",
        paragraph(" ".join(said)) if said else None,
        table(headings, rows, numeric=(2, 3)) if rows else None,
        note(
            f"An outlier is more than {OUTLIER_Z} robust standard deviations from the median of its group, in a group "
            f"of {MIN_FOR_OUTLIERS} or more. Outliers stay in every test. members.csv has a row for each file."
        ),
        keep_together=False,
    )
