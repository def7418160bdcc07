"""What `measure` prints and saves for each photo."""

from collections.abc import Sequence
from typing import Any, Self

from streamasym.errors import NoFaceError, StreamasymError
from streamasym.face.still import Measurement
from streamasym.outputs.folder import OutputFolder
from streamasym.outputs.rows import FACE_COLUMNS, face_fields
from streamasym.outputs.tables import Table

TABLE_FILE = "measurements.csv"
PHOTO_FILES = (TABLE_FILE,)
PHOTO_COLUMNS = ("path", "face", "status", *FACE_COLUMNS, "mm_per_px", "error")


def photo_record(
    path: str, faces: Sequence[Measurement], error: StreamasymError | None, *, every_face: bool
) -> dict[str, Any]:
    """The largest face's fields; with `every_face`, those of each face are listed under `faces` too."""
    if error:
        return {
            "path": path,
            "status": "no_face" if isinstance(error, NoFaceError) else "unreadable",
            "error": str(error),
        }
    fields = [{**face_fields(face), "mm_per_px": face.mm_per_px, "landmarks": face.landmarks} for face in faces]
    return {"path": path, "status": "ok", **fields[0], **({"faces": fields} if every_face else {})}


class PhotoFiles:
    """With no folder it stores nothing."""

    def __init__(self, folder: OutputFolder | None) -> None:
        self._table = Table(folder.prepare() / TABLE_FILE, PHOTO_COLUMNS) if folder else None

    def add(self, record: dict[str, Any], faces: Sequence[Measurement]) -> None:
        if self._table:
            for number, fields in enumerate(record.get("faces", [record])):
                self._table.add({**record, **fields, "face": number if faces else None})
            self._table.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._table:
            self._table.close()
