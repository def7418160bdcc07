"""The Python API: the pipeline's own classes, in the caller's process."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.errors import InputError, NoFaceError
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.by_hand import check_triangle, face_from_triangle
from streamasym.face.landmarks.finder import thread_finder
from streamasym.face.landmarks.thermal import is_thermal
from streamasym.face.observation import TrackedFace
from streamasym.face.still import Measurement, measure_face
from streamasym.identity.choices import DEFAULT_FMR, MatchSettings
from streamasym.identity.decisions import Examiner, Identification, Verification
from streamasym.media.files import printable
from streamasym.media.images import read_image
from streamasym.pipeline.inline import run_inline
from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.settings import RunSettings, Triangle

if TYPE_CHECKING:
    from streamasym.scan.analysis import ScanAnalysis


def analyze(
    source: str | int | Path,
    *,
    gallery: str | Path | None = None,
    matchers: str | Sequence[str] | None = None,
    fmr: float = DEFAULT_FMR,
    realtime: bool = False,
    mirrored: bool = False,
    points: Triangle | None = None,
) -> Iterator[FrameResult]:
    """A result for each frame of a camera (by index), a video, an image folder or a stream URL.

    `points` are the inner eye corners and the philtrum on the first frame, for a face that the network cannot find.
    """
    path = None if gallery is None else Path(gallery)
    return run_inline(RunSettings(source, realtime, mirrored, path, MatchSettings.parse(matchers, fmr), points))


def verify(
    name: str,
    source: str | int | Path,
    gallery: str | Path,
    *,
    matchers: str | Sequence[str] | None = None,
    fmr: float = DEFAULT_FMR,
    mirrored: bool = False,
) -> Verification:
    """Whether a photo, clip or camera shows an enrolled person. Act on the result's `accepted`."""
    return Examiner(gallery, MatchSettings.parse(matchers, fmr), only=name, mirrored=mirrored).verify(source)


def identify(
    source: str | int | Path,
    gallery: str | Path,
    *,
    matchers: str | Sequence[str] | None = None,
    fmr: float = DEFAULT_FMR,
    mirrored: bool = False,
) -> Identification:
    """Who in the gallery a photo, clip or camera shows, if anyone."""
    return Examiner(gallery, MatchSettings.parse(matchers, fmr), mirrored=mirrored).identify(source)


def measure(image: str | Path | Pixels, *, mirrored: bool = False, points: Triangle | None = None) -> Measurement:
    """The largest face in an image file or an RGB array, or the one at `points`. Raises `NoFaceError` for none."""
    pixels = _upright(image, mirrored)
    if points is not None:
        try:
            check_triangle(triangle := _triangle(points), pixels.shape[1], pixels.shape[0])
        except InputError as error:
            raise InputError(f"{_name_of(image)}: {error}") from error
        return measure_face(pixels, face_from_triangle(triangle))
    for sighting in thread_finder().find(pixels):
        return _measure_found(pixels, 0, sighting.points)
    raise no_face_in(image)


def measure_all(image: str | Path | Pixels, *, mirrored: bool = False) -> list[Measurement]:
    """Every face in an image file or an RGB array, largest first."""
    pixels = _upright(image, mirrored)
    found = thread_finder().find(pixels, every_face=True)
    return [_measure_found(pixels, number, sighting.points) for number, sighting in enumerate(found)]


def measure_scan(
    path: str | Path,
    *,
    units: str = "auto",
    landmarks: str | Path | None = None,
    decimate: float = 1.0,
    keep_pose: bool = False,
) -> "ScanAnalysis":
    """The asymmetry of a 3D scan, with the options of the `scan` command. Raises `InputError` or `NoFaceError`."""
    from streamasym.scan.files import analyse_file, scan_options

    return analyse_file(Path(path), scan_options(units, landmarks, decimate, keep_pose))


def no_face_in(image: str | Path | Pixels) -> NoFaceError:
    return NoFaceError(f"{_name_of(image)}: no face found (for a thermal picture, a mask or a drawing, see --points)")


def _name_of(image: str | Path | Pixels) -> str:
    return "the image" if isinstance(image, np.ndarray) else printable(image)


def _triangle(points: Triangle) -> Floats:
    try:
        return np.array(points, float)
    except (ValueError, TypeError) as error:
        raise InputError("three points are needed, each as x and y") from error


def _measure_found(pixels: Pixels, number: int, points: Floats) -> Measurement:
    """Heat shows no irises or lids, so of a thermal face only the three points are used."""
    if is_thermal(pixels, points):
        return measure_face(pixels, face_from_triangle(points[mesh.FACE_TRIANGLE, :2], number))
    return measure_face(pixels, TrackedFace(number, points))


def _upright(image: str | Path | Pixels, mirrored: bool) -> Pixels:
    pixels = image if isinstance(image, np.ndarray) else read_image(Path(image))
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
        raise InputError(f"an image array must be uint8 RGB (height, width, 3), not {pixels.dtype} {pixels.shape}")
    return np.require(pixels[:, ::-1] if mirrored else pixels, requirements=["C", "W"])
