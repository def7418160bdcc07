"""What a cohort's sound tests allow one to say, for the report and the terminal alike."""

from streamasym.studies.cohort.kinds import Measure
from streamasym.studies.cohort.members import MIN_IN_GROUP
from streamasym.studies.cohort.permutation import ALPHA
from streamasym.studies.cohort.prediction import OUTER_FOLDS
from streamasym.studies.cohort.results import Comparison
from streamasym.studies.cohort.study import Study
from streamasym.views.report.cohort_figures import figure_cautions, figure_conclusions, p_value


def labelled(measure: Measure) -> str:
    return f"{measure.name} ({measure.unit})" if measure.unit else measure.name


def cautions(study: Study) -> dict[str, str]:
    """What to know before trusting the figures, under a headline each."""
    summary, said = study.summary, figure_cautions(study.figures)
    if summary.approximate_units:
        said["Approximate lengths."] = (
            f"No unit fits {summary.approximate_units} of the scans, so each was scaled to a typical face. "
            "Their lengths, and every figure in mm that includes them, are approximate."
        )
    sizes = {member.group: 0 for member in study.members} | {name: g.measured for name, g in summary.groups.items()}
    if small := [name for name, size in sizes.items() if size < MIN_IN_GROUP]:
        said["Groups not compared."] = f"Fewer than {MIN_IN_GROUP} members were measured in: {', '.join(small)}."
    return said


def conclusions(study: Study) -> dict[str, str]:
    """An answer under each question."""
    summary, direction = study.summary, study.summary.directional
    floors = [
        f"{measure.name}: {'yes' if test.floor_p <= ALPHA else 'not shown'}, {test.above_floor} of {summary.measured} "
        f"are above the floor ({p_value(test.floor_p)})."
        for measure, test in zip(study.kind.measures, summary.symmetry.values(), strict=True)
    ]
    said = {
        "Is there asymmetry beyond noise?": " ".join(floors),
        "Does one side lead across the cohort?": (
            f"Yes, most widely at {direction.place}" if direction.place else "Not shown"
        )
        + f" ({p_value(direction.p)}).",
    }
    return (
        said | _about_groups(study, found) | figure_conclusions(study.figures)
        if (found := summary.comparison)
        else said
    )


def _about_groups(study: Study, found: Comparison) -> dict[str, str]:
    overall = [
        f"{measure.name}: {'yes' if test.permutation_p <= ALPHA else 'not shown'} ({p_value(test.permutation_p)})."
        for measure, test in zip(study.kind.measures, found.overall.values(), strict=True)
    ]
    places = [f"In the {name} at {each.place} ({p_value(each.p)})." for name, each in found.where.items() if each.place]
    nowhere = f"No place is shown ({p_value(min(each.p for each in found.where.values()))})."
    told = f"Not tested: each group needs {OUTER_FOLDS} members."
    if test := found.prediction:
        told = (
            f"{'Yes' if test.p <= ALPHA else 'Not shown'}: {test.balanced_accuracy:.0%} of held-out members are put in "
            f"their group, where chance is {test.chance:.0%} ({p_value(test.p)})."
        )
    return {
        "Do the groups differ overall?": " ".join(overall),
        "Where do they differ?": " ".join(places) or nowhere,
        "Do the maps tell the groups apart?": told,
    }
