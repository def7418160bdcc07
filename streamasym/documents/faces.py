"""The documents of a face in a photo, and of a face's track through a video."""

from typing import Self

import msgspec
import numpy as np

from streamasym.documents.base import Document
from streamasym.face.history import TimeSeries
from streamasym.face.movement.results import MovementAnalysis
from streamasym.face.movement.snapshots import MovementPictures, face_box
from streamasym.face.observation import PicturedFace
from streamasym.face.still import Measurement


class Portrait(msgspec.Struct, frozen=True):
    """A measured face with only the part of the picture that shows it, so that bystanders are not stored.

    The face's coordinates refer to that part, whose first pixel lies at `origin` in a picture of `size`.
    Once a person has placed points, `uncorrected` is the face as it was found.
    """

    face: Measurement
    origin: tuple[int, int]
    size: tuple[int, int]
    uncorrected: PicturedFace | None = None

    @classmethod
    def of(cls, face: Measurement) -> Self:
        height, width = face.image.shape[:2]
        left, top, right, bottom = face_box(face.points, width, height)
        shift, image = np.array([left, top, 0], np.float32), face.image[top:bottom, left:right].copy()
        moved = msgspec.structs.replace(face, image=image, points=face.points - shift, anatomy=face.anatomy - shift)
        return cls(moved, (left, top), (width, height))

    @property
    def as_found(self) -> Measurement:
        """The face before any correction."""
        if self.uncorrected is None:
            return self.face
        return Measurement(**msgspec.structs.asdict(self.uncorrected), image=self.face.image)

    def showing(self, face: Measurement) -> Self:
        """With a correction of the same face, or with the face as it was found."""
        found = self.as_found
        kept = PicturedFace(**{name: getattr(found, name) for name in PicturedFace.__struct_fields__})
        return msgspec.structs.replace(self, face=face, uncorrected=kept if face.placed else None)


class PhotoDocument(Document, frozen=True, kw_only=True, tag="photo"):
    """One face of a photo."""

    portrait: Portrait


class TrackDocument(Document, frozen=True, kw_only=True, tag="track"):
    """One track. Its `portrait` is of `best_frame`, measured again as a still. Older ones lack `movement`."""

    portrait: Portrait
    best_frame: int
    series: TimeSeries
    movement: MovementAnalysis | None = None
    pictures: MovementPictures = MovementPictures()
