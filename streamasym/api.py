"""The Python API: the pipeline's own classes, in the caller's process."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from streamasym.core.arrays import Pixels
from streamasym.errors import NoFaceError
from streamasym.face.measurement.known_size import KnownSize
from streamasym.face.still import Measurement
from streamasym.identity.choices import DEFAULT_FMR, MatchSettings
from streamasym.jobs.photo import measure_photo
from streamasym.jobs.verification import Examiner, Identification, Verification
from streamasym.pipeline.processor import process_source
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
    size: tuple[int, int] | None = None,
    iris_mm: float | None = None,
    eye_distance_mm: float | None = None,
) -> Iterator[FrameResult]:
    """A result for each frame of a camera (by index), a video, an image folder or a stream URL.

    `points` are the inner eye corners and the philtrum on the first frame, for a face that the network cannot find.
    `size` is the width and height to ask of a camera.
    `iris_mm` or `eye_distance_mm` (between the pupils) is a size measured on the person, which sets the scale.
    """
    path = None if gallery is None else Path(gallery)
    return process_source(
        RunSettings(
            source,
            realtime,
            mirrored,
            path,
            MatchSettings.parse(matchers, fmr),
            points,
            size=size,
            known_size=KnownSize(iris_mm, eye_distance_mm),
        )
    )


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


def measure(
    image: str | Path | Pixels,
    *,
    mirrored: bool = False,
    points: Triangle | None = None,
    iris_mm: float | None = None,
    eye_distance_mm: float | None = None,
) -> Measurement:
    """The largest face in an image file or an RGB array, or the one at `points`. Raises `NoFaceError` for none."""
    size = KnownSize(iris_mm, eye_distance_mm)
    if points is not None:
        size.refuse_with_points()
    return measure_photo(image, mirrored=mirrored, points=points, size=size)[0]


def measure_all(
    image: str | Path | Pixels,
    *,
    mirrored: bool = False,
    iris_mm: float | None = None,
    eye_distance_mm: float | None = None,
) -> list[Measurement]:
    """Every face in an image file or an RGB array, largest first."""
    try:
        return measure_photo(image, every_face=True, mirrored=mirrored, size=KnownSize(iris_mm, eye_distance_mm))
    except NoFaceError:
        return []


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
