"""What `measure` prints and saves for each photo."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from streamasym.core.coding import CODINGS, CROSSING_REPEATS
from streamasym.core.template import Template
from streamasym.errors import Status
from streamasym.face.still import Measurement
from streamasym.media.files import printable
from streamasym.outputs.folder import report_name, write_page
from streamasym.outputs.rows import FACE_COLUMNS, face_fields
from streamasym.views.report import photo_report

TABLE_FILE = "measurements.csv"
PHOTO_FILES = (re.escape(TABLE_FILE), r"reports/photo-\d+-.*\.html")
PHOTO_COLUMNS = ("path", "face", "status", *FACE_COLUMNS, "report", "error")


@dataclass(frozen=True)
class PhotoRecord:
    """`faces` holds the fields of each face, largest first; it is empty unless `status` is "ok"."""

    path: str
    status: Status
    faces: list[dict[str, Any]]
    error: str | None = None

    def as_json(self, *, every_face: bool) -> dict[str, Any]:
        """The largest face's fields; with `every_face`, those of each face are listed under `faces` too."""
        head = {"path": self.path, "status": self.status}
        if not self.faces:
            return {**head, "error": self.error}
        return {**head, **self.faces[0], **({"faces": self.faces} if every_face else {})}

    def saved_files(self) -> list[str]:
        return [fields["report"] for fields in self.faces]

    def rows(self) -> list[dict[str, Any]]:
        head = {"path": self.path, "status": self.status, "error": self.error}
        return [{**head, "face": number, **fields} for number, fields in enumerate(self.faces)] or [head]


def record_photo(path: str, number: int, faces: Sequence[Measurement], folder: Path | None) -> PhotoRecord:
    """Describe the faces of the `number`th input, and save a report of each if there is a folder."""
    described = []
    for index, face in enumerate(faces):
        fields = {**face_fields(face), "landmarks": face.landmarks, "template": template_fields(face.template)}
        if folder:
            suffix = f" face {index}" if len(faces) > 1 else ""
            fields["report"] = report_name("photo", number, Path(path).stem + suffix)
            write_page(folder / fields["report"], photo_report(face, title=printable(Path(path).name + suffix)))
        described.append(fields)
    return PhotoRecord(path, Status.OK, described)


def template_fields(template: Template) -> dict[str, Any]:
    """Lengths in Muld; hidden measures are NaN."""
    vectors = {
        name: {f"variant_{variant}": coding.observation_vector(template, variant) for variant in CROSSING_REPEATS}
        for name, coding in CODINGS.items()
    }
    measures = {"x": template.x, "alpha_deg": template.alpha_deg, "ratios": template.ratios}
    return {"muld_px": template.muld_px, **measures, "crossings": template.crossings, "observations": vectors}
