"""What `evaluate` saves."""

import contextlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from streamasym.outputs.folder import whole_file, write_page
from streamasym.outputs.tables import Table, plain, write_json
from streamasym.studies.capture import Capture
from streamasym.studies.evaluation import Evaluation
from streamasym.studies.photos import Photo
from streamasym.studies.verification import ScoreSheet
from streamasym.views.report.evaluation import evaluation_report

TABLE_FILE, REPORT_FILE = "photos.csv", "report.html"
EVALUATION_FILES = (
    r"report\.html",
    r"summary\.json",
    r"photos\.csv",
    r"scores/(verification|identification|kubanek-all|kubanek-preselected)\.csv",
)
_PHOTO_COLUMNS = ("photo", "path", "subject", "expression", "phase", "session", "group")
_ROWS_AT_ONCE = 100_000


def save_evaluation(
    folder: Path, title: str, photos: Sequence[Photo], captures: Sequence[Capture], evaluation: Evaluation
) -> None:
    with contextlib.closing(Table(folder / TABLE_FILE, (*_PHOTO_COLUMNS, "status", "reason", "preselected"))) as table:
        table.add(
            asdict(photo)
            | {"photo": place, "path": str(photo.path), "status": capture.status, "reason": capture.reason}
            | {"preselected": int(capture.preselected)}
            for place, (photo, capture) in enumerate(zip(photos, captures, strict=True))
        )
    for name, sheet in evaluation.sheets.items():
        _write_scores(folder / "scores" / f"{name}.csv", sheet)
    write_json(folder / "summary.json", {"format_version": 1, **plain(evaluation.summary)})
    write_page(folder / REPORT_FILE, evaluation_report(evaluation, title=title))


def _write_scores(path: Path, sheet: ScoreSheet) -> None:
    """Photos go by their numbers in photos.csv, which keeps millions of rows small and free of users' text."""
    columns = [sheet.pairs.enrolled, sheet.pairs.probes, sheet.pairs.genuine, *sheet.scores.values()]
    line = ",".join(["%d"] * 3 + ["%.7g"] * len(sheet.scores)) + "\n"
    with whole_file(path) as file:
        file.write((",".join(["enrolled", "probe", "genuine", *sheet.scores]) + "\n").encode())
        for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
            rows = np.column_stack([column[start : start + _ROWS_AT_ONCE] for column in columns])
            file.write((line * len(rows) % tuple(rows.ravel().tolist())).encode())
