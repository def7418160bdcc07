"""`streamasym enroll`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamasym.cli.console import say
from streamasym.cli.options import Mirrored
from streamasym.cli.prompting import prompter
from streamasym.errors import InputError, NoFaceError
from streamasym.media.files import printable

if TYPE_CHECKING:
    from streamasym.identity.gallery import Person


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
    mirrored: Mirrored = False,
) -> None:
    """Store a person's face in a gallery."""
    if from_folder is not None and name is None:
        _enroll_everyone(from_folder, gallery, mirrored, force)
    elif from_folder is None and name is not None and sources:
        from streamasym.identity.enrolment import Enroller

        with prompter() as watcher:
            _report(Enroller(gallery, mirrored=mirrored, force=force, watcher=watcher).enroll(name, sources))
    else:
        raise InputError("give either NAME and at least one SOURCE, or --from-folder DIR")


def _enroll_everyone(root: Path, gallery: Path, mirrored: bool, force: bool) -> None:
    """One refusal does not stop the others."""
    from streamasym.identity.enrolment import Enroller
    from streamasym.media.files import visible_entries

    folders = list(filter(os.path.isdir, visible_entries(root)))
    if not folders:
        raise InputError(f"{printable(root)}: holds no folders; each person needs one, named after them")
    enroller, status = Enroller(gallery, mirrored=mirrored, force=force), 0
    for folder in folders:
        try:
            _report(enroller.enroll(folder.name, [folder]))
        except (InputError, NoFaceError) as error:
            say(f"not enrolled: {error}")
            status = max(status, error.exit_status)
    if status:
        raise typer.Exit(status)


def _report(person: "Person") -> None:
    typer.echo(f"enrolled {person.name}: {person.sample_count} sample{'s' * (person.sample_count != 1)} in all")
