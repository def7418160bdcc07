"""Measures how each side of a face moves, and saves the exam's document, report and table."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from streamasym.documents.base import Provenance
from streamasym.documents.exam import REST, ExamDocument
from streamasym.documents.faces import Portrait
from streamasym.errors import Status
from streamasym.face.measurement.metrics import Difference
from streamasym.face.measurement.scale import FaceSize
from streamasym.face.movement.results import MovementAnalysis
from streamasym.outputs.documents import REPORT_FILES, save_report
from streamasym.outputs.exam_rows import EXAM_COLUMNS, exam_row, measured_fields
from streamasym.outputs.tables import Table

TABLE_FILE, REPORT_FILE = "exams.csv", "exam.html"
EXAM_FILES = (re.escape(TABLE_FILE), f"exam{REPORT_FILES}", rf"reports/exam-\d+-.*{REPORT_FILES}")


def exam_document(
    analysis: MovementAnalysis,
    portraits: Mapping[str, Portrait],
    provenance: Provenance,
    *,
    title: str | None = None,
    size: FaceSize | None = None,
    differences: Mapping[str, Difference] | None = None,
    synthetic: bool = False,
    photos: Sequence[str] = (),
    remarks: Sequence[str] = (),
) -> ExamDocument:
    """`portraits` are keyed by `REST` and by expression. The size and the differences default to the resting one's."""
    resting = portraits[REST].face if REST in portraits else None
    return ExamDocument(
        title=title or provenance.source,
        provenance=provenance,
        analysis=analysis,
        size=size or (resting.size if resting else None),
        differences=dict(differences or (resting.differences if resting else {})),
        portraits={str(name): each for name, each in portraits.items() if name == REST or name in analysis.movements},
        synthetic=synthetic,
        photos=list(photos),
        remarks=list(remarks),
    )


def exam_status(document: ExamDocument) -> tuple[Status, str | None]:
    """Whether the exam is whole, and if not, why."""
    analysis = document.analysis
    if document.provenance.ended_early:
        return Status.INCOMPLETE, document.provenance.ended_early
    if analysis.blinks or any(not each.withheld for each in analysis.movements.values()):
        return Status.OK, None
    if analysis.movements:
        return Status.LOW_QUALITY, "; ".join(dict.fromkeys(each.withheld for each in analysis.movements.values()))
    return Status.INCOMPLETE, analysis.withheld


def exam_fields(document: ExamDocument) -> dict[str, Any]:
    """What `exam --json` prints."""
    (status, cause), source = exam_status(document), document.provenance.source
    error = {"error": f"{source}: {cause}"} if cause else {}
    return {"source": source, "status": status, **error, **measured_fields(document)}


def save_exam(folder: Path, document: ExamDocument) -> tuple[str, ...]:
    """Save one exam's report, document and table in a folder that holds none. Returns their names, the report first."""
    files = save_report(folder, REPORT_FILE, document)
    with contextlib.closing(Table(folder / TABLE_FILE, EXAM_COLUMNS)) as table:
        table.add([exam_row({**exam_fields(document), "report": REPORT_FILE})])
    return *files, TABLE_FILE
