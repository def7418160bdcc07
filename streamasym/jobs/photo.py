"""Measures the faces of photos, and saves a table with each face's document and report."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from streamasym.core.arrays import Pixels
from streamasym.documents.base import Provenance
from streamasym.documents.faces import PhotoDocument, Portrait
from streamasym.errors import InputError, NoFaceError, Status
from streamasym.face import models
from streamasym.face.landmarks.by_hand import as_triangle, check_triangle, face_from_triangle
from streamasym.face.measurement.known_size import UNKNOWN_SIZE, KnownSize
from streamasym.face.measurement.scale import FaceSize
from streamasym.face.still import Measurement, find_faces, measure_face, read_photo
from streamasym.jobs.batch import Batch, Layout, Spread
from streamasym.jobs.reporting import SILENT, Reporter
from streamasym.media.files import printable
from streamasym.media.images import require_images
from streamasym.media.in_memory import UNNAMED
from streamasym.outputs.documents import REPORT_FILES, save_report
from streamasym.outputs.folder import report_name
from streamasym.outputs.rows import FACE_COLUMNS, LANDMARK_COLUMNS, face_fields, landmark_fields, template_fields
from streamasym.pipeline.settings import Triangle
from streamasym.result import Result
from streamasym.views.face_findings import difference_findings

TABLE_FILE = "measurements.csv"

Faces: TypeAlias = list[dict[str, Any]]
"""The fields of each face of a photo, largest first."""


def measure_photo(
    photo: str | Path | Pixels,
    *,
    every_face: bool = False,
    mirrored: bool = False,
    points: Triangle | None = None,
    size: KnownSize | FaceSize = UNKNOWN_SIZE,
) -> list[Measurement]:
    """The largest face, or every face, or the one at `points`. Raises `NoFaceError` for none."""
    pixels = read_photo(photo, mirrored=mirrored)
    name = UNNAMED if isinstance(photo, np.ndarray) else printable(photo)
    if points is None:
        faces = find_faces(pixels, every_face=every_face)[: None if every_face else 1]
    else:
        try:
            check_triangle(triangle := as_triangle(points), pixels.shape[1], pixels.shape[0])
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        faces = [face_from_triangle(triangle)]
    if not faces:
        raise NoFaceError(f"{name}: no face found (for a thermal picture, a mask or a drawing, see --points)")
    return [measure_face(pixels, face, size) for face in faces]


def fields_of(face: Measurement) -> dict[str, Any]:
    """For a photo's JSON and its row."""
    return face_fields(face) | {
        "landmarks": face.landmarks,
        "template": template_fields(face.template),
        "findings": difference_findings(face.differences),
    }


@dataclass(frozen=True)
class PhotoJob:
    """Measures one photo, and saves its faces in `folder` if there is one."""

    folder: Path | None
    every_face: bool = False
    mirrored: bool = False
    points: Triangle | None = None
    known_size: KnownSize = UNKNOWN_SIZE

    def __post_init__(self) -> None:
        if self.points is not None:
            self.known_size.refuse_with_points()

    def __call__(self, number: int, path: str) -> Result[Faces]:
        try:
            if os.path.isdir(path):  # noqa: PTH112
                require_images(Path(path))
            faces = measure_photo(
                path, every_face=self.every_face, mirrored=self.mirrored, points=self.points, size=self.known_size
            )
        except (InputError, NoFaceError) as error:
            return Result.failed(path, error)
        options = {"mirrored": self.mirrored, "points": self.points is not None, **self.known_size.options}
        provenance, described, files = Provenance(source=printable(path), options={**options}), [], []
        for index, face in enumerate(faces):
            fields = fields_of(face)
            if self.folder:
                suffix = f" face {index}" if len(faces) > 1 else ""
                fields["report"] = report_name("photo", number, Path(path).stem + suffix)
                title = printable(Path(path).name + suffix)
                document = PhotoDocument(title=title, provenance=provenance, portrait=Portrait.of(face))
                files += list(save_report(self.folder, fields["report"], document))
            described.append(fields)
        return Result(path, Status.OK, described, files=tuple(files))


def measure_photos(
    job: PhotoJob,
    paths: Sequence[str],
    spread: Spread,
    *,
    landmarks: bool = False,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Iterator[Result[Faces]]:
    """A result for each path, in order. With `landmarks`, each row of the table ends with its face's named points."""
    batch = Batch(job, paths, job.folder, spread, worth_a_worker=12, reporter=reporter)
    if job.points is None:
        models.fetch_mediapipe_models(models.models_folder())
    layout = replace(LAYOUT, columns=(*LAYOUT.columns, *LANDMARK_COLUMNS)) if landmarks else LAYOUT
    return batch.tabulated(
        layout, lambda folder: batch.results("photos", replace(job, folder=folder)), overwrite=overwrite
    )


def photos_in(name: str) -> list[str]:
    """A folder's photos; anything else, an empty folder too, stands for itself and gets its own status."""
    with contextlib.suppress(InputError):
        if os.path.isdir(name):  # noqa: PTH112
            return [str(path) for path in require_images(Path(name))]
    return [name]


def as_json(result: Result[Faces], *, every_face: bool) -> dict[str, Any]:
    """The largest face's fields; with `every_face`, those of each face are listed under `faces` too."""
    head = {"path": result.source, "status": result.status}
    if not result.value:
        return {**head, "error": result.error}
    return {**head, **result.value[0], **({"faces": result.value} if every_face else {})}


def _rows(result: Result[Faces]) -> Faces:
    head = {"path": result.source, "status": result.status, "error": result.error}
    faces = enumerate(result.value or ())
    return [{**head, "face": number, **each, **landmark_fields(each["landmarks"])} for number, each in faces] or [head]


LAYOUT = Layout(
    TABLE_FILE,
    ("path", "face", "status", *FACE_COLUMNS, "report", "error"),
    _rows,
    (re.escape(TABLE_FILE), rf"reports/photo-\d+-.*{REPORT_FILES}"),
)
