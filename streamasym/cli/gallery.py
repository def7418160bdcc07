"""`streamasym gallery`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="See who is enrolled, or erase someone.", no_args_is_help=True)

GalleryOption = Annotated[Path, typer.Option("--gallery", metavar="FILE", help="The gallery.")]


@app.command("list")
def list_people(path: GalleryOption) -> None:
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
def forget(name: Annotated[str, typer.Argument(metavar="NAME")], path: GalleryOption) -> None:
    """Erase a person's name, pictures and features for good."""
    from streamasym.identity.gallery import Gallery

    Gallery(path).forget(name)
    typer.echo(f"erased {name.strip()}")
