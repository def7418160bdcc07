"""The Python API: the pipeline's own classes, in the caller's process."""

import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Pixels
from streamasym.errors import InputError, NoFaceError
from streamasym.face.by_hand import check_triangle, face_from_triangle
from streamasym.face.finder import FaceFinder
from streamasym.face.observation import TrackedFace
from streamasym.face.still import Measurement, measure_face
from streamasym.media.files import printable
from streamasym.media.images import read_image
from streamasym.pipeline.inline import run_inline
from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.settings import RunSettings, Triangle

_per_thread = threading.local()


def analyze(
    source: str | int | Path,
    *,
    gallery: str | Path | None = None,
    realtime: bool = False,
    mirrored: bool = False,
    points: Triangle | None = None,
) -> Iterator[FrameResult]:
    """A result for each frame of a camera (by index), a video, an image folder or a stream URL.

    `points` are the inner eye corners and the philtrum on the first frame, for a face that the network cannot find.
    """
    return run_inline(RunSettings(source, realtime, mirrored, None if gallery is None else Path(gallery), points))


def measure(image: str | Path | Pixels, *, mirrored: bool = False, points: Triangle | None = None) -> Measurement:
    """The largest face in an image file or an RGB array, or the one at `points`. Raises `NoFaceError` for none."""
    pixels = _upright(image, mirrored)
    name = "the image" if isinstance(image, np.ndarray) else printable(image)
    if points is not None:
        try:
            check_triangle(np.array(points, float), pixels.shape[1], pixels.shape[0])
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        return measure_face(pixels, face_from_triangle(np.array(points, float)))
    for sighting in _finder().find(pixels):
        return measure_face(pixels, TrackedFace(0, sighting.points))
    raise NoFaceError(f"{name}: no face found")


def measure_all(image: str | Path | Pixels, *, mirrored: bool = False) -> list[Measurement]:
    """Every face in an image file or an RGB array, largest first."""
    pixels = _upright(image, mirrored)
    found = _finder().find(pixels, every_face=True)
    return [measure_face(pixels, TrackedFace(number, sighting.points)) for number, sighting in enumerate(found)]


def _upright(image: str | Path | Pixels, mirrored: bool) -> Pixels:
    pixels = image if isinstance(image, np.ndarray) else read_image(Path(image))
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
        raise InputError(f"an image array must be uint8 RGB (height, width, 3), not {pixels.dtype} {pixels.shape}")
    return np.require(pixels[:, ::-1] if mirrored else pixels, requirements=["C", "W"])


def _finder() -> FaceFinder:
    if not hasattr(_per_thread, "finder"):
        _per_thread.finder = FaceFinder()
    return _per_thread.finder
