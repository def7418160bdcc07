"""`streamasym evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamasym.cli.console import complain, progress, say
from streamasym.cli.options import Fmr, Jobs, Matchers, Overwrite, Scheduler
from streamasym.errors import ExitStatus, NoFaceError, Status
from streamasym.identity.choices import DEFAULT_FMR, MatchSettings
from streamasym.media.files import printable

if TYPE_CHECKING:
    from streamasym.studies.evaluation import Summary

Manifest = Annotated[
    Path,
    typer.Argument(
        metavar="MANIFEST",
        help="A folder with a folder per person, or a CSV file with the columns path and subject, and optionally "
        "expression, phase, session and group. At most 5,000 photos.",
    ),
]


def evaluate(
    manifest: Manifest,
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Save the report and the scores in this folder.")],
    matchers: Matchers = None,
    fmr: Fmr = str(DEFAULT_FMR),
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure the matchers' error rates on labelled photos, and repeat the papers' experiments."""
    from streamasym.studies.photos import read_photos

    settings, photos = MatchSettings.parse(matchers, fmr), read_photos(manifest)

    from streamasym.cli.batch import Batch, ByPath, Spread
    from streamasym.face import models
    from streamasym.outputs.evaluation_files import EVALUATION_FILES, REPORT_FILE, TABLE_FILE, save_evaluation
    from streamasym.outputs.folder import OutputFolder
    from streamasym.studies import evaluation
    from streamasym.studies.capture import CapturePhoto

    paths = [photo.path for photo in photos]
    batch = Batch(ByPath(CapturePhoto(settings)), paths, out, Spread(jobs, scheduler), worth_a_worker=8)
    room = OutputFolder(
        out, EVALUATION_FILES, overwrite=overwrite or batch.was_saving(out / TABLE_FILE), inputs=[manifest]
    )
    models.fetch_mediapipe_models(models.models_folder())
    settings.require_models()
    captures = list(batch.results("photos"))
    unreadable = [capture.reason for capture in captures if capture.status == Status.UNREADABLE]
    for reason in unreadable:
        complain(reason)
    try:
        with progress("experiments", None):
            results = evaluation.evaluate(photos, captures, settings)
    except NoFaceError as error:
        batch.finish()
        raise NoFaceError(f"{printable(manifest)}: {error}") from error
    save_evaluation(room.prepare(), printable(manifest.resolve().name), photos, captures, results)
    batch.finish()
    _print_summary(results.summary)
    say(f"the report is {out / REPORT_FILE}")
    raise typer.Exit(ExitStatus.BAD_INPUT if unreadable else ExitStatus.OK)


def _print_summary(summary: "Summary") -> None:
    from streamasym.views.report.evaluation_cells import counted, percent

    typer.echo(f"{summary.people} people; failure to acquire {counted(summary.failure_to_acquire)}")
    if summary.matchers_skipped:
        typer.echo(f"verification skipped: {summary.matchers_skipped}")
    for name, result in summary.matchers.items():
        typer.echo(name)
        typer.echo(f"  EER            {percent(result.eer.rate)} (at most {percent(result.eer.upper)})")
        typer.echo(f"  rank-1 error   {counted(result.rank1_error)}")
        typer.echo(f"  false matches  {counted(result.shipped.fmr)}")
        typer.echo(f"  false rejects  {counted(result.shipped.fnmr)}")
