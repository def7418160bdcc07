"""Prepares the demo's run: a synthetic clip, and a gallery that knows its face."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from streamasym.demo.clip import write_demo_clip
from streamasym.identity.choices import PAPERS_MATCHERS, MatchSettings
from streamasym.jobs.enrolment import Enroller
from streamasym.pipeline.settings import RunSettings


@contextmanager
def demo_clip(*, realtime: bool) -> Iterator[RunSettings]:
    """The settings of a run on the clip. The clip and its gallery are erased afterwards."""
    with tempfile.TemporaryDirectory() as scratch:
        made, gallery = write_demo_clip(Path(scratch)), Path(scratch, "gallery.db")
        Enroller(gallery, matchers=PAPERS_MATCHERS).enroll(made.name, [made.portrait])
        yield RunSettings(made.clip, realtime=realtime, gallery=gallery, matching=MatchSettings(PAPERS_MATCHERS))
