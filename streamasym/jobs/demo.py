"""The demos on synthetic clips: a run with a gallery that knows its face, and an exam."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from streamasym.demo.acting import EXAM, RUN
from streamasym.demo.clip import NAME, demo_renderer, write_clip
from streamasym.documents.exam import ExamDocument
from streamasym.identity.choices import PAPERS_MATCHERS, MatchSettings
from streamasym.jobs.exam.examine import EXAM_FILES, examine, save_exam
from streamasym.jobs.identity.enrolment import Enroller
from streamasym.jobs.reporting import SILENT, Reporter
from streamasym.media.images import write_image
from streamasym.outputs.folder import OutputFolder
from streamasym.pipeline.settings import RunSettings

CLIP_FILE = "synthetic-exam.mp4"


@contextmanager
def demo_clip(*, realtime: bool) -> Iterator[RunSettings]:
    """The settings of a run on the clip. The clip and its gallery are erased afterwards."""
    with tempfile.TemporaryDirectory() as scratch:
        clip, portrait, gallery = (Path(scratch, name) for name in ("synthetic.mp4", "portrait.png", "gallery.db"))
        write_clip(clip, RUN)
        write_image(portrait, demo_renderer().render().image)
        Enroller(gallery, matchers=PAPERS_MATCHERS).enroll(NAME, [portrait])
        yield RunSettings(clip, realtime=realtime, gallery=gallery, matching=MatchSettings(PAPERS_MATCHERS))


def demo_exam(out: Path, *, overwrite: bool = False, reporter: Reporter = SILENT) -> ExamDocument:
    """Save the synthetic exam's clip in `out`, with all that `exam` would."""
    room = OutputFolder(out, (*EXAM_FILES, re.escape(CLIP_FILE)), overwrite=overwrite)
    with room, room.replacing() as folder:
        found = examine(write_clip(folder / CLIP_FILE, EXAM), reporter=reporter)
        document = replace(found, synthetic=True, provenance=replace(found.provenance, source=str(out / CLIP_FILE)))
        save_exam(folder, document)
    return document
