"""What a cohort's sound tests allow one to say, for the report and the terminal alike."""

from streamasym.studies.cohort.kinds import Measure
from streamasym.studies.cohort.members import MIN_IN_GROUP
from streamasym.studies.cohort.permutation import ALPHA, MIN_FOR_SIGNS, can_differ
from streamasym.studies.cohort.prediction import OUTER_FOLDS
from streamasym.studies.cohort.results import Comparison
from streamasym.studies.cohort.study import Study
from streamasym.views.report.cohort.figures import (
    TOO_FEW_MEMBERS,
    TOO_FEW_SIGNS,
    figure_cautions,
    figure_conclusions,
    figure_finding,
    p_value,
)

_PLAIN_NAMES = {
    "ohd_mm": "overall height difference",
    "ood_rad": "overall orientation difference",
    "d_even_mean": "brightness difference",
    "s_mismatch": "edge mismatch",
}


def spelled(measure: Measure) -> str:
    return f"{_PLAIN_NAMES[measure.key].capitalize()} ({measure.name})"


def labelled(measure: Measure) -> str:
    return f"{measure.name} ({measure.unit})" if measure.unit else measure.name


def headline(study: Study) -> str:
    """Which group is more asymmetric and by how much; of one group, how asymmetric it is and on which side."""
    summary, found = study.summary, study.summary.comparison
    if not found:
        return _of_one_group(study)
    measure = min(study.kind.measures, key=lambda each: found.overall[each.key].permutation_p)
    p = found.overall[measure.key].permutation_p
    (least, low), *_, (most, high) = sorted((summary.groups[g].figures[measure.key].mean, g) for g in found.groups)
    sizes = (
        f"{_PLAIN_NAMES[measure.key]} between the sides averages {_amount(measure, most)} in “{high}” and "
        f"{_amount(measure, least)} in “{low}”"
    )
    if not _can_differ(study, found):
        return f"The groups are too small to tell a difference from chance. The {sizes}."
    if p <= ALPHA:
        return f"“{high}” is more asymmetric than “{low}”, beyond chance ({p_value(p)}). The {sizes}."
    overall = f"The {sizes}, which is within chance ({p_value(p)})."
    if (local := min(found.where.values(), key=lambda each: each.p)).place:
        return f"The groups differ at {local.place}, beyond chance ({p_value(local.p)}), but not overall. {overall}"
    return f"{figure_finding(study.figures) or 'No group is clearly more asymmetric.'} {overall}"


def _of_one_group(study: Study) -> str:
    summary, measure = study.summary, study.kind.measures[0]
    mean = summary.table_1[len(summary.table_1) // 2].figures[measure.key].mean
    size = f"The {_PLAIN_NAMES[measure.key]} between the sides averages {_amount(measure, mean)}"
    if summary.measured < MIN_FOR_SIGNS:
        return f"{size}. {summary.measured} members are too few to test that against noise, or for a leading side."
    noise = "beyond" if summary.symmetry[measure.key].floor_p <= ALPHA else "not clearly beyond"
    side = f"One side leads at {place}." if (place := summary.directional.place) else "Neither side clearly leads."
    return f"{size}, which is {noise} the noise level of {_amount(measure, measure.noise_floor)}. {side}"


def _amount(measure: Measure, value: float) -> str:
    return f"{value:.3g} {measure.unit}".rstrip()


def _can_differ(study: Study, found: Comparison) -> bool:
    return can_differ([study.summary.groups[name].measured for name in found.groups])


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
        f"{spelled(measure)}: {'yes' if test.floor_p <= ALPHA else 'not shown'}, "
        f"{test.above_floor} of {summary.measured} are above the floor ({p_value(test.floor_p)})."
        for measure, test in zip(study.kind.measures, summary.symmetry.values(), strict=True)
    ]
    said = {
        "Is there asymmetry beyond noise?": " ".join(floors),
        "Does one side lead across the cohort?": (
            f"Yes, most widely at {direction.place}" if direction.place else "Not shown"
        )
        + f" ({p_value(direction.p)}).",
    }
    if summary.measured < MIN_FOR_SIGNS:
        said = dict.fromkeys(said, TOO_FEW_SIGNS)
    return (
        said | _about_groups(study, found) | figure_conclusions(study.figures)
        if (found := summary.comparison)
        else said
    )


def _about_groups(study: Study, found: Comparison) -> dict[str, str]:
    overall = [
        f"{spelled(measure)}: {'yes' if test.permutation_p <= ALPHA else 'not shown'} ({p_value(test.permutation_p)})."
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
    too_few = None if _can_differ(study, found) else TOO_FEW_MEMBERS
    return {
        "Do the groups differ overall?": too_few or " ".join(overall),
        "Where do they differ?": too_few or " ".join(places) or nowhere,
        "Do the maps tell the groups apart?": told,
    }
