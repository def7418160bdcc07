"""What `cohort` saves."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from streamasym.outputs.folder import whole_file, write_page
from streamasym.outputs.tables import Table, plain, write_json
from streamasym.studies.cohort.study import Study
from streamasym.views.report.cohort import cohort_report

TABLE_FILE, REPORT_FILE = "members.csv", "report.html"
COHORT_FILES = (r"report\.html", r"summary\.json", r"members\.csv", r"maps\.npz")


def summary_fields(study: Study) -> dict[str, object]:
    return {"format_version": 1, **plain(study.summary)}


def save_cohort(folder: Path, title: str, study: Study) -> None:
    keys = [measure.key for measure in study.kind.measures]
    columns = ("member", "path", "group", "status", *keys, "units", "coverage", "outlier_in", "reason")
    with contextlib.closing(Table(folder / TABLE_FILE, columns)) as table:
        table.add(_rows(study, keys))
    write_json(folder / "summary.json", summary_fields(study))
    arrays = {name: array for name in study.maps.__slots__ if (array := getattr(study.maps, name)) is not None}
    if study.summary.comparison:
        arrays["groups"] = np.array(study.summary.comparison.groups)
    with whole_file(folder / "maps.npz") as file:
        np.savez_compressed(file, format_version=1, map_names=np.array(study.kind.map_names), **arrays)
    write_page(folder / REPORT_FILE, cohort_report(study, title=title))


def _rows(study: Study, keys: list[str]) -> Iterator[dict[str, Any]]:
    for number, (member, outcome) in enumerate(zip(study.members, study.outcomes, strict=True), 1):
        row: dict[str, Any] = {"member": number, "path": str(member.path), "group": member.group}
        if face := outcome.face:
            row |= dict(zip(keys, face.overall.tolist(), strict=True))
            row |= {"units": face.units, "coverage": face.coverage}
            row["outlier_in"] = " ".join(study.summary.outliers.get(number, []))
        yield row | {"status": outcome.status, "reason": outcome.reason}
