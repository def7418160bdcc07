"""`streamasym cohort`."""

from pathlib import Path
from typing import Annotated

import typer

from streamasym.cli.console import complain, print_json, progress, say
from streamasym.cli.options import Jobs, Overwrite, Scheduler
from streamasym.cli.scan import Unit
from streamasym.errors import InputError, NoFaceError
from streamasym.media.files import printable

Manifest = Annotated[
    Path,
    typer.Argument(
        metavar="MANIFEST",
        help="A folder with a folder per group, or a CSV file with the columns path and group. All scans or all "
        "photos, one per person: at most 1,000, in at most 12 groups of 3 or more.",
    ),
]


def cohort(
    manifest: Manifest,
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Save the report and the figures in this folder.")],
    units: Annotated[
        Unit, typer.Option("--units", case_sensitive=False, help="The scans' unit; auto tells it from the face's size.")
    ] = Unit.AUTO,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as one JSON object.")] = False,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Describe the asymmetry of groups of scans or photos, and test whether and where the groups differ."""
    from streamasym.cli.batch import Batch, ByPath, Spread
    from streamasym.face import models
    from streamasym.outputs.cohort_files import COHORT_FILES, REPORT_FILE, TABLE_FILE, save_cohort, summary_fields
    from streamasym.outputs.folder import OutputFolder
    from streamasym.studies.cohort.kinds import SCANS
    from streamasym.studies.cohort.measuring import MeasureMember
    from streamasym.studies.cohort.members import read_members
    from streamasym.studies.cohort.study import study_cohort
    from streamasym.views.report.cohort_wording import cautions, conclusions

    kind, members = read_members(manifest)
    if kind != SCANS and units != Unit.AUTO:
        raise InputError(f"{printable(manifest)}: holds photos, and --units is for scans")
    paths = [member.path for member in members]
    batch = Batch(ByPath(MeasureMember(kind, units.value)), paths, out, Spread(jobs, scheduler), worth_a_worker=8)
    room = OutputFolder(out, COHORT_FILES, overwrite=overwrite or batch.was_saving(out / TABLE_FILE), inputs=[manifest])
    models.fetch_mediapipe_models(models.models_folder())
    outcomes = list(batch.results(kind.name))
    for reason in filter(None, (outcome.reason for outcome in outcomes)):
        complain(reason)
    try:
        with progress("statistics", None):
            study = study_cohort(kind, members, outcomes)
    except NoFaceError as error:
        batch.finish()
        raise NoFaceError(f"{printable(manifest)}: {error}") from error
    save_cohort(room.prepare(), printable(manifest.resolve().name), study)
    batch.finish()
    if as_json:
        print_json(summary_fields(study))
    else:
        typer.echo(f"{study.summary.measured} of {len(members)} {kind.name} measured")
        for headline, text in (cautions(study) | conclusions(study)).items():
            typer.echo(printable(f"{headline} {text}"))
    say(f"the report is {out / REPORT_FILE}")
    raise typer.Exit(max(outcome.status.exit_status for outcome in outcomes))
