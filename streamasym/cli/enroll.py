"""`streamasym enroll`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamasym.cli.console import print_result, say, show_each
from streamasym.cli.doctor import warn_if_missing
from streamasym.cli.options import CameraSize, Mirrored, parse_size
from streamasym.cli.prompting import prompter
from streamasym.errors import InputError
from streamasym.face.models import DESCRIPTOR

if TYPE_CHECKING:
    from streamasym.identity.gallery import Person
    from streamasym.result import Result


def enroll(
    gallery: Annotated[Path, typer.Option(metavar="FILE", help="The gallery; made if there is none.")],
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="A new or known person.")] = None,
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="SOURCE...", help="Photos, folders, clips or a camera index.")
    ] = None,
    from_folder: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Enrol everyone in DIR/NAME/*, each under their folder's name.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Enrol even if the faces seem to differ, or are known under another name.")
    ] = False,
    mirrored: Mirrored = None,
    size: CameraSize = None,
) -> None:
    """Store a person's face in a gallery."""
    camera_size = parse_size(size, sources or [])
    if from_folder is not None and name is None:
        from streamasym.jobs.identity.enrolment import Enroller, people_in

        folders, enroller = people_in(from_folder), Enroller(gallery, mirrored=mirrored, force=force)
        status = show_each(enroller.enroll_each(folders), _report_result)
        warn_if_missing(DESCRIPTOR)
        if status:
            raise typer.Exit(status)
    elif from_folder is None and name is not None and sources:
        from streamasym.jobs.identity.enrolment import Enroller

        with prompter() as watcher:
            _report(
                Enroller(gallery, mirrored=mirrored, force=force, watcher=watcher, size=camera_size).enroll(
                    name, sources
                )
            )
        warn_if_missing(DESCRIPTOR)
    else:
        raise InputError("give either NAME and at least one SOURCE, or --from-folder DIR")


def _report_result(result: "Result[Person]") -> None:
    if result.value:
        _report(result.value)
    else:
        say(f"not enrolled: {result.error}")


def _report(person: "Person") -> None:
    print_result(f"enrolled {person.name}: {person.sample_count} sample{'s' * (person.sample_count != 1)} in all")
