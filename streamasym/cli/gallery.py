"""`streamasym gallery`."""

from typing import Annotated

import typer

from streamasym.cli.options import GalleryFile

app = typer.Typer(help="See who is enrolled, or erase someone.", no_args_is_help=True)


@app.command("list")
def list_people(path: GalleryFile) -> None:
    """Print a line per person: name, number of samples, time of enrolment and id, with tabs between."""
    from streamasym.identity.gallery import Gallery

    gallery = Gallery(path)
    gallery.check()
    people = gallery.people()
    for person in people:
        typer.echo(f"{person.name}\t{person.sample_count}\t{person.enrolled_utc}\t{person.id}")
    if not people:
        typer.echo("nobody is enrolled", err=True)


@app.command()
def forget(name: Annotated[str, typer.Argument(metavar="NAME")], path: GalleryFile) -> None:
    """Erase a person's name, pictures and templates for good, and their pictures in the door's audit log."""
    from streamasym.checkpoint.audit import forget_person

    typer.echo(forget_person(path, name))
