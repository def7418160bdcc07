"""`streamasym scan`."""

import contextlib
from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamasym.cli.console import complain, print_json, say
from streamasym.cli.options import Jobs, Json, Out, Overwrite, Scheduler
from streamasym.errors import ExitStatus, InputError, NoFaceError

if TYPE_CHECKING:
    from streamasym.outputs.scan_files import ScanRecord
    from streamasym.scan.analysis import ScanAnalysis
    from streamasym.scan.files import ScanOptions


class Unit(StrEnum):
    AUTO = "auto"
    MM = "mm"
    CM = "cm"
    M = "m"


def scan(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="OBJ, PLY, STL, glTF, GLB, OFF or PCD.")],
    as_json: Json = False,
    out: Out = None,
    units: Annotated[
        Unit, typer.Option("--units", case_sensitive=False, help="The files' unit; auto tells it from the face's size.")
    ] = Unit.AUTO,
    landmarks: Annotated[
        Path | None, typer.Option("--landmarks", metavar="FILE", help="Use these landmarks, not those found.")
    ] = None,
    decimate: Annotated[
        float,
        typer.Option("--decimate", metavar="SHARE", help="Keep this share of the triangles; the paper kept 0.05."),
    ] = 1.0,
    keep_pose: Annotated[
        bool,
        typer.Option("--keep-pose", help="Lay the grid about the file's own y axis, facing z, as in a saved mesh."),
    ] = False,
    compare: Annotated[
        bool, typer.Option("--compare", help="Of two scans of one person, show the change from first to second.")
    ] = False,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure the asymmetry of 3D face scans. With --out, save a table, and each scan's report, mesh and grids."""
    from streamasym.cli.batch import Batch, Spread, unless_mistyped
    from streamasym.face import models
    from streamasym.outputs.scan_files import SCAN_FILES, TABLE_FILE, ScanRecord
    from streamasym.scan.files import scan_options

    if compare and len(files) != 2:
        raise InputError(f"--compare takes two scans, the earlier first, not {len(files)}")
    if landmarks and len(files) > 1:
        raise InputError("--landmarks belongs to one scan")
    options = scan_options(units.value, landmarks, decimate, keep_pose)
    inputs = [*files, str(landmarks)] if landmarks else files
    out = unless_mistyped(out, files, overwrite=overwrite, needs_all=compare)
    remark = "The grid, OHD, OOD and the sweep follow the file's own axes (--keep-pose)." if keep_pose else None
    job = ScanJob(out, options, remark)
    batch = Batch(job, files, out, Spread(jobs, scheduler), worth_a_worker=6, saved_files=ScanRecord.saved_files)
    room = batch.output_folder(out, SCAN_FILES, TABLE_FILE, overwrite=overwrite, inputs=inputs) if out else None
    models.fetch_mediapipe_models(models.models_folder())
    with contextlib.closing(_compared(job, *files) if compare else batch.results("scans")) as records:
        status = present(records, room.prepare() if room else None, as_json=as_json)
    batch.finish()
    raise typer.Exit(status)


@dataclass(frozen=True)
class ScanJob:
    """Measures one scan. `remark` heads its report."""

    folder: Path | None
    options: "ScanOptions"
    remark: str | None = None

    def __call__(self, number: int, path: str) -> "ScanRecord":
        return self.analysed(number, path)[0]

    def analysed(self, number: int, path: str) -> tuple["ScanRecord", "ScanAnalysis | None"]:
        from streamasym.outputs.scan_files import ScanRecord, record_scan
        from streamasym.scan.files import analyse_file

        try:
            analysis = analyse_file(Path(path), self.options)
        except (InputError, NoFaceError) as error:
            return ScanRecord(path, error.status, error=str(error)), None
        return record_scan(path, number, analysis, self.folder, self.remark), analysis


def present(records: Iterable["ScanRecord"], folder: Path | None, *, as_json: bool) -> ExitStatus:
    """Print each record as it comes, and add it to the folder's table."""
    from streamasym.cli.scan_summary import summary_lines
    from streamasym.outputs.scan_files import SCAN_COLUMNS, TABLE_FILE
    from streamasym.outputs.tables import Table

    status = ExitStatus.OK
    with contextlib.ExitStack() as stack:
        table = stack.enter_context(contextlib.closing(Table(folder / TABLE_FILE, SCAN_COLUMNS))) if folder else None
        for record in records:
            if table:
                table.add([record.row()])
            if record.error:
                complain(record.error)
            if as_json:
                print_json(record.as_json())
            else:
                for line in summary_lines(record):
                    typer.echo(line)
            status = max(status, record.status.exit_status)
    if folder:
        say(f"the results are in {folder}")
    return status


def _compared(job: ScanJob, first: str, second: str) -> Generator["ScanRecord", None, None]:
    from streamasym.outputs.scan_files import record_change

    record, before = job.analysed(1, first)
    yield record
    record, after = job.analysed(2, second)
    if before and after:
        try:
            change = record_change(before, after, f"{Path(first).name} → {Path(second).name}", job.folder)
        except NoFaceError as error:
            yield record
            raise NoFaceError(f"{first} and {second}: {error}") from error
        record = replace(record, change=change)
    yield record
