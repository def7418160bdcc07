"""`streamasym run` with many files. Each is run in one process, which gives the same rows as the five."""

import contextlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from streamasym.cli.batch import Batch, Spread
from streamasym.cli.console import complain, say
from streamasym.errors import ExitStatus, InputError, Status
from streamasym.face import models
from streamasym.identity.gallery import Gallery
from streamasym.media.files import printable
from streamasym.media.sources import open_source, path_of
from streamasym.outputs.folder import OutputFolder, plain_name
from streamasym.outputs.run_files import RUN_FILES, VIDEO_FILE, RunFiles
from streamasym.outputs.tables import Table
from streamasym.pipeline.inline import run_inline
from streamasym.pipeline.settings import RunSettings
from streamasym.views.overlay import Overlay
from streamasym.views.screen import Screen

TABLE_FILE = "runs.csv"


class ClipRecord(msgspec.Struct):
    """A row of the table. A file that breaks halfway is "unreadable", and keeps its rows."""

    source: str
    status: Status
    folder: str | None = None
    frames_read: int = 0
    tracks: int = 0
    error: str | None = None


@dataclass(frozen=True)
class ClipJob:
    """Runs one file into a folder of its own. `gallery_revision` keeps a resumed batch from mixing two galleries."""

    out: Path
    settings: RunSettings
    save_video: bool
    template: bool
    gallery_revision: bytes | None = None

    def __call__(self, number: int, path: str) -> ClipRecord:
        try:
            with open_source(path) as source:
                fps = source.fps
        except InputError as error:
            return ClipRecord(path, Status.UNREADABLE, error=str(error))
        folder = OutputFolder(self.out / folder_name(number, path), RUN_FILES, overwrite=True).prepare()
        files = RunFiles(folder, printable(path))
        try:
            broke = self._run(path, files, folder / VIDEO_FILE, fps)
        except InputError as error:
            files.finish(str(error))
            raise
        summary = files.finish(broke or "complete")
        status = Status.UNREADABLE if broke else Status.OK if summary.tracks else Status.NO_FACE
        cause = (
            f"{printable(path)}: no face found in {summary.frames_read} frames" if status == Status.NO_FACE else broke
        )
        return ClipRecord(path, status, folder.name, summary.frames_read, len(summary.tracks), cause)

    def saved_files(self, record: ClipRecord) -> list[str]:
        folder = self.out / str(record.folder)
        names = (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
        return [f"{record.folder}/{name}" for name in names if re.fullmatch("|".join(RUN_FILES), name)]

    def _run(self, path: str, files: RunFiles, video: Path, fps: float | None) -> str | None:
        """Why the file broke off, if it did. A failure to save is raised, as the next file would meet it too."""
        overlay = Overlay(template=self.template) if self.save_video else None
        with contextlib.closing(Screen(overlay, has_window=False)) as screen:
            if overlay:
                screen.record(video, fps)
            results = run_inline(replace(self.settings, source=path))
            while True:
                try:
                    result = next(results)
                except StopIteration:
                    return None
                except InputError as error:
                    return str(error)
                files.add(result)
                screen.add(result)


def run_archive(sources: Sequence[str], job: ClipJob, spread: Spread, *, overwrite: bool) -> int:
    """Returns the highest exit status."""
    if not all(map(path_of, sources)):
        raise InputError("a camera or a stream must be the only source")
    out, settings = job.out, job.settings
    revision = Gallery(settings.gallery).revision() if settings.gallery else None
    job = replace(job, gallery_revision=revision)
    batch = Batch(job, sources, out, spread, worth_a_worker=1, saved_files=job.saved_files)
    overwrite = overwrite or batch.is_resuming
    room = OutputFolder(out, [re.escape(TABLE_FILE)], overwrite=overwrite)
    if (out / TABLE_FILE).exists() and not any(map(os.path.exists, sources)):
        raise InputError(f"{printable(sources[0])}: no such file, nor is any other source; {out} is left as it was")
    for number, source in enumerate(sources, start=1):
        OutputFolder(out / folder_name(number, source), RUN_FILES, overwrite=overwrite, inputs=sources)
    models.fetch_mediapipe_models(models.models_folder())
    if settings.gallery:
        settings.matching.require_models()
    status = ExitStatus.OK
    with contextlib.closing(Table(room.prepare() / TABLE_FILE, ClipRecord.__struct_fields__)) as table:
        for record in batch.results("clips"):
            table.add([msgspec.structs.asdict(record)])
            if record.error:
                complain(record.error)
            status = max(status, record.status.exit_status)
    batch.finish()
    say(f"the results are in {out}")
    return status


def folder_name(number: int, path: str) -> str:
    return f"{number}-{plain_name(Path(path).stem)}"
