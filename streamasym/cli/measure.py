"""`streamasym measure`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from streamasym.cli.console import complain, print_json, say
from streamasym.cli.options import Json, Mirrored, Out, Overwrite
from streamasym.errors import ExitStatus
from streamasym.media.files import printable

EXIT_STATUSES = {"ok": ExitStatus.OK, "unreadable": ExitStatus.BAD_INPUT, "no_face": ExitStatus.NO_FACE}


def measure(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...", help="Photos, or folders of them.")],
    as_json: Json = False,
    out: Out = None,
    every_face: Annotated[bool, typer.Option("--all", help="Measure every face, not only the largest.")] = False,
    mirrored: Mirrored = False,
    overwrite: Overwrite = False,
) -> None:
    """Measure the asymmetry of faces in photos."""
    from streamasym.api import measure as measure_largest
    from streamasym.api import measure_all
    from streamasym.errors import InputError, NoFaceError
    from streamasym.outputs.folder import OutputFolder
    from streamasym.outputs.photo_files import PHOTO_FILES, PhotoFiles, photo_record

    folder = OutputFolder(out, PHOTO_FILES, overwrite=overwrite) if out else None
    paths = [path for name in images for path in _photos_in(name)]
    status = ExitStatus.OK
    with PhotoFiles(folder) as files:
        for path in paths:
            faces, error = [], None
            try:
                faces = (
                    measure_all(path, mirrored=mirrored) if every_face else [measure_largest(path, mirrored=mirrored)]
                )
                if not faces:
                    raise NoFaceError(f"{path}: no face found")
            except (InputError, NoFaceError) as failure:
                complain(error := failure)
            record = photo_record(path, faces, error, every_face=every_face)
            files.add(record, faces)
            if as_json:
                print_json(record)
            elif faces:
                _print_record(record)
            status = max(status, EXIT_STATUSES[record["status"]])
    if out:
        say(f"the results are in {out}")
    raise typer.Exit(status)


def _photos_in(name: str) -> list[str]:
    """A folder's photos; anything else, an empty folder too, stands for itself and gets its own status."""
    from streamasym.media.images import list_images

    return ([str(path) for path in list_images(Path(name))] if os.path.isdir(name) else []) or [name]  # noqa: PTH112


def _print_record(record: dict[str, Any]) -> None:
    for face in record.get("faces", [record]):
        typer.echo(
            f"{printable(record['path'])}: D-face {face['d_mean']:.1f}, S-face {face['s_mean']:.3f}, "
            f"yaw {face['yaw_deg']:+.0f}, pitch {face['pitch_deg']:+.0f}, roll {face['roll_deg']:+.0f}, "
            f"quality {face['quality']:.2f}"
        )
