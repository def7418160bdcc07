"""A cohort's overall figures as plots: Liu and Palmer 2003, Figures 4 to 6."""

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.studies.cohort.study import Study
from streamasym.views.report import palette
from streamasym.views.report.axes import Axis, categories
from streamasym.views.report.markup import Markup
from streamasym.views.report.page import figure
from streamasym.views.report.plots import Plot
from streamasym.views.wording.cohort_findings import labelled, spelled


def histogram(study: Study, index: int) -> Markup:
    measure, values = study.kind.measures[index], _values(study, index)
    counts, edges = np.histogram(values, min(round(1.5 * len(values) ** 0.5), 30))
    plot = Plot(_axis(study, index), Axis("Members", 0, max(1.1 * counts.max(), 7)), left=92)
    plot.bars(edges, counts)
    plot.moment(measure.noise_floor, "noise floor")
    return figure(plot.draw(measure.name), spelled(measure), "All members.")


def by_group(study: Study, index: int) -> Markup:
    measure, groups = study.kind.measures[index], list(study.summary.groups)
    names, legend = categories(groups)
    rows = Axis("", len(groups) - 0.5, -0.5, names=names)
    plot = Plot(_axis(study, index), rows, height=60 + 52 * len(groups), left=92)
    for place, group in enumerate(groups):
        values, colour = _values(study, index, group), palette.SERIES[place % len(palette.SERIES)]
        low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
        plot.band([low, high], [place - 0.36] * 2, [place + 0.36] * 2, colour)
        plot.dots(values, place + 0.5 * (np.arange(len(values)) * 0.618 % 1 - 0.5), colour, radius=2.4)
        plot.line([median] * 2, [place - 0.36, place + 0.36], palette.INK)
    return figure(
        plot.draw(measure.name), f"{spelled(measure)} by group", f"Each member, the median and the middle half.{legend}"
    )


def sweep(study: Study, index: int) -> Markup:
    measure, table = study.kind.measures[index], study.summary.table_1
    planes = [plane.plane_rad for plane in table]
    profiles = [each.value.sweep[:, index] for each in study.outcomes if each.value and each.value.sweep is not None]
    top = 1.05 * float(np.nanmax(profiles))
    plot = Plot(Axis.around("Plane (rad), toward the subject's left", planes), Axis(labelled(measure), 0, top))
    for profile in profiles:
        plot.line(planes, profile, palette.BLUE + "28")
    plot.line(planes, [plane.figures[measure.key].mean for plane in table], palette.INK)
    return figure(plot.draw(measure.name), f"{measure.name} as the plane turns", "Each member, and the mean in black.")


def _values(study: Study, index: int, group: str | None = None) -> Floats:
    pairs = zip(study.members, study.outcomes, strict=True)
    return np.array(
        [each.value.overall[index] for member, each in pairs if each.value and group in (None, member.group)]
    )


def _axis(study: Study, index: int) -> Axis:
    measure = study.kind.measures[index]
    return Axis(labelled(measure), 0, 1.08 * max(float(_values(study, index).max()), measure.noise_floor))
