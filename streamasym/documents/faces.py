"""The documents of a face in a photo, and of a face's track through a video."""

from typing import Self

import msgspec
import numpy as np

from streamasym.documents.base import Document
from streamasym.face.history import TimeSeries
from streamasym.face.landmarks.network import crop_around
from streamasym.face.still import Measurement

# Of the side of the landmark network's crop, each way from its middle: enough for the upright portrait.
PICTURE_REACH = 0.65


class Portrait(msgspec.Struct, frozen=True):
    """A measured face with only the part of the picture that shows it, so that bystanders are not stored.

    The face's coordinates refer to that part, whose first pixel lies at `origin` in a picture of `size`.
    """

    face: Measurement
    origin: tuple[int, int]
    size: tuple[int, int]

    @classmethod
    def of(cls, face: Measurement) -> Self:
        crop, (height, width) = crop_around(face.points), face.image.shape[:2]
        middle, reach = np.array([crop.x, crop.y]), PICTURE_REACH * crop.side_px
        left, top = np.clip(middle - reach, 0, (width - 1, height - 1)).astype(int).tolist()
        right, bottom = np.clip(middle + reach, (left + 1, top + 1), (width, height)).astype(int).tolist()
        shift, image = np.array([left, top, 0], np.float32), face.image[top:bottom, left:right]
        moved = msgspec.structs.replace(face, image=image, points=face.points - shift, anatomy=face.anatomy - shift)
        return cls(moved, (left, top), (width, height))


class PhotoDocument(Document, frozen=True, kw_only=True, tag="photo"):
    """One face of a photo."""

    portrait: Portrait


class TrackDocument(Document, frozen=True, kw_only=True, tag="track"):
    """One track. Its `portrait` is of `best_frame`, measured again as a still."""

    portrait: Portrait
    best_frame: int
    series: TimeSeries
