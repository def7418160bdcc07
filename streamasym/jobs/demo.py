"""The demos on synthetic clips: a run with a gallery that knows its face, and an exam."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from streamasym.demo.clip import write_demo_clip
from streamasym.demo.exam import CLIP_FILE, write_exam_clip
from streamasym.documents.exam import ExamDocument
from streamasym.identity.choices import PAPERS_MATCHERS, MatchSettings
from streamasym.jobs.exam.examine import EXAM_FILES, examine, save_exam
from streamasym.jobs.identity.enrolment import Enroller
from streamasym.jobs.reporting import SILENT, Reporter
from streamasym.outputs.folder import OutputFolder
from streamasym.pipeline.settings import RunSettings


@contextmanager
def demo_clip(*, realtime: bool) -> Iterator[RunSettings]:
    """The settings of a run on the clip. The clip and its gallery are erased afterwards."""
    with tempfile.TemporaryDirectory() as scratch:
        made, gallery = write_demo_clip(Path(scratch)), Path(scratch, "gallery.db")
        Enroller(gallery, matchers=PAPERS_MATCHERS).enroll(made.name, [made.portrait])
        yield RunSettings(made.clip, realtime=realtime, gallery=gallery, matching=MatchSettings(PAPERS_MATCHERS))


def demo_exam(out: Path, *, overwrite: bool = False, reporter: Reporter = SILENT) -> ExamDocument:
    """Save the synthetic exam's clip in `out`, with all that `exam` would."""
    room = OutputFolder(out, (*EXAM_FILES, re.escape(CLIP_FILE)), overwrite=overwrite)
    with room, room.replacing() as folder:
        found = examine(write_exam_clip(folder), reporter=reporter)
        document = replace(found, synthetic=True, provenance=replace(found.provenance, source=str(out / CLIP_FILE)))
        save_exam(folder, document)
    return document
