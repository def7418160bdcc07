"""`streamasym cohort`."""

from pathlib import Path
from typing import Annotated

import typer

from streamasym.cli.console import TERMINAL, print_json, say
from streamasym.cli.options import Jobs, Overwrite, Scheduler
from streamasym.cli.scan import Unit
from streamasym.media.files import printable

Members = Annotated[
    Path,
    typer.Argument(
        metavar="MANIFEST",
        help="A folder with a folder per group, or a CSV file with the columns path and group. All scans or all "
        "photos, one per person: at most 1,000, in at most 12 groups of 3 or more.",
    ),
]


def cohort(
    manifest: Members,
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
    from streamasym.jobs.batch import Spread
    from streamasym.jobs.studies import describe_cohort
    from streamasym.outputs.study_files import REPORT_FILE, summary_fields
    from streamasym.views.report.cohort_wording import cautions, conclusions

    study = describe_cohort(manifest, out, units.value, Spread(jobs, scheduler), overwrite=overwrite, reporter=TERMINAL)
    if as_json:
        print_json(summary_fields(study))
    else:
        typer.echo(f"{study.summary.measured} of {len(study.members)} {study.kind.name} measured")
        for headline, text in (cautions(study) | conclusions(study)).items():
            typer.echo(printable(f"{headline} {text}"))
    say(f"the report is {out / REPORT_FILE}")
    raise typer.Exit(max(outcome.status.exit_status for outcome in study.outcomes))
