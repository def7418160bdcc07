"""`streamasym exam`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamasym.cli.console import TERMINAL, print_json, say, show_each
from streamasym.cli.options import EyeDistanceMm, IrisMm, Jobs, Json, Mirrored, Out, Overwrite, Rest, Scheduler
from streamasym.face.measurement.known_size import KnownSize
from streamasym.face.measurement.rest_time import RestTime
from streamasym.media.files import printable
from streamasym.result import Result

if TYPE_CHECKING:
    from streamasym.face.movement.results import MovementAnalysis
    from streamasym.jobs.batch import Spread
    from streamasym.jobs.exam import Examined, ExamJob


def exam(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Videos, or folders of photos named rest, smile and so on.")
    ],
    as_json: Json = False,
    out: Out = None,
    mirrored: Mirrored = False,
    rest: Rest = None,
    iris_mm: IrisMm = None,
    eye_distance_mm: EyeDistanceMm = None,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure how far each side of a face moves from rest. With --out, save a report and a table."""
    from streamasym.jobs.batch import Spread
    from streamasym.jobs.exam import ExamJob
    from streamasym.jobs.sitting import ExamOptions

    options = ExamOptions(mirrored, KnownSize(iris_mm, eye_distance_mm), RestTime.parse(rest))
    raise typer.Exit(run_exams(ExamJob(out, options), sources, Spread(jobs, scheduler), overwrite, as_json=as_json))


def run_exams(job: "ExamJob", sources: list[str], spread: "Spread", overwrite: bool, *, as_json: bool = False) -> int:
    """Print each exam as it comes, and return the exit status."""
    from streamasym.jobs.exam import REPORT_FILE, measure_exams

    reports: list[Path] = []

    def show(result: Result["Examined"]) -> None:
        if not result.value:
            return
        for remark in result.value.fields["remarks"]:
            say(f"{result.source}: {remark}")
        if job.folder and REPORT_FILE in result.files and result.status.exit_status == 0:
            reports.append(job.folder / REPORT_FILE)
        if as_json:
            print_json(result.value.fields)
        elif result.value.analysis:
            print_findings(result.source, result.value.analysis)

    status = show_each(measure_exams(job, sources, spread, overwrite=overwrite, reporter=TERMINAL), show)
    for report in reports:
        say(f"open {report}")
    return status


def print_findings(source: str, analysis: "MovementAnalysis") -> None:
    from streamasym.views.findings import findings

    typer.echo("\n  ".join([printable(source), *findings(analysis), "Left and right are the subject's."]))
