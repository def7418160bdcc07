"""`streamasym measure`."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamasym.cli.console import complain, print_json, say
from streamasym.cli.options import Jobs, Json, Mirrored, Out, Overwrite, Points, Scheduler
from streamasym.errors import ExitStatus, InputError, NoFaceError
from streamasym.media.files import printable
from streamasym.pipeline.settings import Triangle

if TYPE_CHECKING:
    from streamasym.outputs.photo_files import PhotoRecord


def measure(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...", help="Photos, or folders of them.")],
    as_json: Json = False,
    out: Out = None,
    every_face: Annotated[bool, typer.Option("--all", help="Measure every face, not only the largest.")] = False,
    points: Points = None,
    mirrored: Mirrored = False,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure the asymmetry of faces in photos. With --out, save a table and a report of each face."""
    from streamasym.cli.batch import Batch, Spread, unless_mistyped
    from streamasym.face import models
    from streamasym.outputs.photo_files import PHOTO_COLUMNS, PHOTO_FILES, TABLE_FILE, PhotoRecord
    from streamasym.outputs.tables import Table

    paths = [path for name in images for path in _photos_in(name)]
    out = unless_mistyped(out, paths, overwrite=overwrite)
    triangle = _triangle(points, paths, mirrored) if points else None
    job = _PhotoJob(out, every_face, mirrored, triangle)
    batch = Batch(job, paths, out, Spread(jobs, scheduler), worth_a_worker=12, saved_files=PhotoRecord.saved_files)
    room = batch.output_folder(out, PHOTO_FILES, TABLE_FILE, overwrite=overwrite) if out else None
    if triangle is None:
        models.fetch_mediapipe_models(models.models_folder())
    status = ExitStatus.OK
    with contextlib.ExitStack() as stack:
        table = (
            stack.enter_context(contextlib.closing(Table(room.prepare() / TABLE_FILE, PHOTO_COLUMNS))) if room else None
        )
        for record in batch.results("photos"):
            if table:
                table.add(record.rows())
            if record.error:
                complain(record.error)
            if as_json:
                print_json(record.as_json(every_face=every_face))
            else:
                _print_record(record)
            status = max(status, record.status.exit_status)
    batch.finish()
    if out:
        say(f"the results are in {out}")
    raise typer.Exit(status)


@dataclass(frozen=True)
class _PhotoJob:
    """Measures one photo."""

    folder: Path | None
    every_face: bool
    mirrored: bool
    points: Triangle | None

    def __call__(self, number: int, path: str) -> "PhotoRecord":
        from streamasym import api
        from streamasym.media.images import require_images
        from streamasym.outputs.photo_files import PhotoRecord, record_photo

        try:
            if os.path.isdir(path):  # noqa: PTH112
                require_images(Path(path))
            if not self.every_face or self.points:
                faces = [api.measure(path, mirrored=self.mirrored, points=self.points)]
            elif not (faces := api.measure_all(path, mirrored=self.mirrored)):
                raise api.no_face_in(path)
        except (InputError, NoFaceError) as error:
            return PhotoRecord(path, error.status, [], str(error))
        return record_photo(path, number, faces, self.folder)


def _photos_in(name: str) -> list[str]:
    """A folder's photos; anything else, an empty folder too, stands for itself and gets its own status."""
    from streamasym.media.images import require_images

    with contextlib.suppress(InputError):
        if os.path.isdir(name):  # noqa: PTH112
            return [str(path) for path in require_images(Path(name))]
    return [name]


def _triangle(points: str, paths: list[str], mirrored: bool) -> Triangle:
    from streamasym.cli.points import read_points
    from streamasym.media.images import read_image

    if len(paths) > 1:
        raise InputError("--points belongs to one picture; to follow them through a folder, use 'streamasym run'")
    return read_points(points, lambda: read_image(paths[0])[:, :: -1 if mirrored else 1])


def _print_record(record: "PhotoRecord") -> None:
    from streamasym.face.measurement.metrics import METRICS

    for number, face in enumerate(record.faces):
        typer.echo(printable(record.path) + (f", face {number}" if len(record.faces) > 1 else ""))
        for metric in METRICS:
            value, error = face[metric.name], face[f"{metric.name}_error"]
            shown = "withheld" if value is None else f"{value:+z5.1f} ± {error:.1f} {metric.unit}"
            typer.echo(f"  {metric.label:20} {shown}")
        typer.echo(
            f"  Positive: more on the subject's left. {face['withheld'] and 'Withheld: '}{face['withheld']}".rstrip()
        )
        typer.echo(
            f"  D-face {face['d_mean']:.1f} ({face['d_even_mean']:.1f} in even light), S-face {face['s_mean']:.2f}, "
            f"quality {face['quality']:.2f}"
        )
