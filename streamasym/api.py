"""The Python API: the pipeline's own classes, in the caller's process."""

import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Pixels
from streamasym.errors import InputError, NoFaceError
from streamasym.face.finder import FaceFinder
from streamasym.face.still import Measurement, measure_face
from streamasym.media.images import read_image
from streamasym.pipeline.inline import run_inline
from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.settings import RunSettings

_per_thread = threading.local()


def analyze(
    source: str | int | Path, *, gallery: str | Path | None = None, realtime: bool = False, mirrored: bool = False
) -> Iterator[FrameResult]:
    """A result for each frame of a camera (by index), a video, an image folder or a stream URL."""
    return run_inline(RunSettings(source, realtime, mirrored, None if gallery is None else Path(gallery)))


def measure(image: str | Path | Pixels, *, mirrored: bool = False) -> Measurement:
    """The largest face in an image file or an RGB array. Raises `NoFaceError` if there is none."""
    for face in _measure(image, mirrored, every_face=False):
        return face
    raise NoFaceError(f"{'the image' if isinstance(image, np.ndarray) else image}: no face found")


def measure_all(image: str | Path | Pixels, *, mirrored: bool = False) -> list[Measurement]:
    """Every face in an image file or an RGB array, largest first."""
    return list(_measure(image, mirrored, every_face=True))


def _measure(image: str | Path | Pixels, mirrored: bool, *, every_face: bool) -> Iterator[Measurement]:
    pixels = image if isinstance(image, np.ndarray) else read_image(Path(image))
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
        raise InputError(f"an image array must be uint8 RGB (height, width, 3), not {pixels.dtype} {pixels.shape}")
    pixels = np.require(pixels[:, ::-1] if mirrored else pixels, requirements=["C", "W"])
    if not hasattr(_per_thread, "finder"):
        _per_thread.finder = FaceFinder()
    for sighting in _per_thread.finder.find(pixels, every_face=every_face):
        yield measure_face(pixels, sighting.points)
