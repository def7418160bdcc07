"""Makes the document of a guided exam, whether it was live or replayed."""

from streamasym.documents.base import Provenance
from streamasym.documents.exam import ExamDocument
from streamasym.exam.session import ExamSession
from streamasym.exam.status import Halt
from streamasym.face.measurement.known_size import KnownSize
from streamasym.jobs.exam.examine import has_numbers
from streamasym.media.interpretation import Interpretation
from streamasym.views.exam.prompts import halt_reason, omissions
from streamasym.views.wording.face_findings import exam_findings
from streamasym.views.wording.input_notes import input_notes
from streamasym.views.wording.phrases import as_sentence


def guided_document(
    session: ExamSession, source: str, interpretation: Interpretation, known_size: KnownSize, failure: str | None = None
) -> ExamDocument:
    """Of a session that is over. `failure` is what went wrong with the run, if anything did."""
    status, analysis = session.status, session.analyse()
    reason = failure.removeprefix(f"{source}: ") if failure and status.halt is Halt.SOURCE_ENDED else None
    options = {**interpretation.options, **known_size.options, "guided": True}
    return ExamDocument(
        title="Guided exam",
        analysis=analysis,
        pictures=session.album.pictures(analysis),
        provenance=Provenance(source=source, options=options, ended_early=reason or halt_reason(status)),
        size=session.subject.size,
        differences=session.differences_at_rest(),
        remarks=[*omissions(status), *([failure] if failure and not reason else [])],
    )


def sentences_of(document: ExamDocument) -> list[str]:
    """Why the exam ended early, if it did; its findings; and what is missing from it."""
    reason = [document.provenance.ended_early] if document.provenance.ended_early else []
    found = exam_findings(document) if has_numbers(document.analysis) else ["No movement was measured."]
    return [*map(as_sentence, reason), *found, *map(as_sentence, document.remarks), *input_notes(document)]
