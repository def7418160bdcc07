"""The `streamasym` command."""

import contextlib
import errno
import io
import os
import sys
from typing import Annotated

import typer

from streamasym.cli import (
    checkpoint,
    compare,
    demo,
    doctor,
    enroll,
    events,
    exam,
    gallery,
    measure,
    replay,
    run,
    scan,
    studies,
    verify,
)
from streamasym.cli.app import app as open_app
from streamasym.cli.console import complain
from streamasym.cli.first_start import compile_ahead_if_needed
from streamasym.errors import ExitStatus, StreamasymError
from streamasym.threads import use_one_thread

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    epilog=doctor.downloads_help(),
)
app.command("app")(open_app)
for command in (
    *(demo.demo, run.run, replay.replay, measure.measure, exam.exam, scan.scan),
    *(enroll.enroll, verify.verify, verify.identify, checkpoint.checkpoint),
    *(compare.compare, studies.evaluate, studies.cohort, events.keys, doctor.doctor),
):
    matches_faces = command in (enroll.enroll, verify.verify, verify.identify, checkpoint.checkpoint)
    app.command(epilog=doctor.downloads_help() if matches_faces else None)(command)
app.add_typer(gallery.gallery_app, name="gallery")
app.add_typer(gallery.audit_app, name="audit")
app.add_typer(doctor.models_app, name="models")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"streamasym {version('streamasym')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Measure facial asymmetry in live video, photos and 3D scans. Start with 'streamasym app'."""


def run_command() -> None:
    """Run what the arguments ask for, and exit."""
    use_one_thread()
    compile_ahead_if_needed()
    if sys.stdout is None:  # It was closed. The next file to be opened would take its descriptor, and get the events.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.stdout = os.fdopen(1, "w")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows has a code page that lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="streamasym")
    except StreamasymError as error:
        complain(error)
        sys.exit(error.exit_status)
    except SystemExit as exiting:
        # Typer ends quietly when the reader of our output has left, but with the status of a rejection.
        if isinstance(exiting.__context__, BrokenPipeError):
            sys.exit(ExitStatus.PIPE_CLOSED)
        raise
    except ImportError as error:
        complain(f"{error}; {doctor.mend_for_import(str(error))}")
        sys.exit(ExitStatus.BAD_INPUT)
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        place = error.filename or ("standard output or a cache" if is_full else "the system")
        complain(f"{place}: {f'cannot be written ({error.strerror})' if is_full else error.strerror or error}")
        with contextlib.suppress(OSError):
            sys.stdout.close()  # Python would try to flush it again on the way out.
        sys.exit(ExitStatus.BAD_INPUT)
