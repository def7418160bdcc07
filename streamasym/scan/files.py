"""From a scan's file to its analysis."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.errors import InputError, NoFaceError
from streamasym.face.finder import thread_finder
from streamasym.media.files import printable
from streamasym.scan.alignment import IncompleteFaceError
from streamasym.scan.analysis import ScanAnalysis, analyse_surface
from streamasym.scan.loading import load_surface
from streamasym.scan.probe import import_open3d
from streamasym.scan.surface import Surface


@dataclass(frozen=True)
class ScanOptions:
    """`decimate` is the share of the triangles to keep; the paper kept 0.05. See `analyse_surface` for the rest."""

    units: str = "auto"
    landmarks: Mapping[str, Floats] | None = None
    decimate: float = 1.0
    keep_pose: bool = False


def analyse_file(path: Path, options: ScanOptions) -> ScanAnalysis:
    """Every error names the file."""
    surface = decimated(load_surface(path), options.decimate)
    try:
        return analyse_surface(
            surface, thread_finder(), units=options.units, landmarks=options.landmarks, keep_pose=options.keep_pose
        )
    except (InputError, NoFaceError) as error:
        raise type(error)(f"{printable(path)}: {error}") from error


def status_of(error: InputError | NoFaceError) -> str:
    """The `status` of a file that could not be analysed."""
    if isinstance(error, IncompleteFaceError):
        return "incomplete"
    return "no_face" if isinstance(error, NoFaceError) else "unreadable"


def decimated(surface: Surface, share: float) -> Surface:
    """Liu and Palmer 2003, section 2.2, by quadric error."""
    if share >= 1:
        return surface
    open3d = import_open3d()
    vertices, triangles = open3d.utility.Vector3dVector, open3d.utility.Vector3iVector
    whole = open3d.geometry.TriangleMesh(vertices(surface.vertices), triangles(surface.triangles.astype(np.int32)))
    # Some formats repeat every corner, and an edge that joins nothing cannot collapse.
    less = whole.remove_duplicated_vertices().simplify_quadric_decimation(max(round(share * len(surface.triangles)), 1))
    return Surface(np.array(less.vertices), np.array(less.triangles))
