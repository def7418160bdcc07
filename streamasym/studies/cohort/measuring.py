"""All the work on one file: from its path to the little that the statistics need."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.cylinder import GRID_POINTS
from streamasym.errors import InputError, NoFaceError, Status
from streamasym.face.landmarks.finder import thread_finder
from streamasym.face.observation import TrackedFace
from streamasym.face.still import measure_face
from streamasym.identity.sample import face_size_px, flaw
from streamasym.media.files import printable
from streamasym.media.images import read_image
from streamasym.scan.files import ScanOptions, analyse_file
from streamasym.studies.cohort.kinds import SCANS, Kind

MAX_YAW_DEG = 10.0
APPROXIMATE = "approximate"


@dataclass(frozen=True, slots=True, eq=False)
class Face:
    """`maps` holds the subject's right half of the three maps of `Kind.map_names`, with NaN in holes.

    `overall` has the two measures, and `sweep` has them at each plane of Table 1. `shade` is the whole face, 0..1.
    """

    maps: Floats
    overall: Floats
    shade: Floats
    sweep: Floats | None = None
    units: str = ""
    coverage: float | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    """Only a file whose `status` is ok has a face. `reason` names any other, and the cause."""

    status: Status
    reason: str = ""
    face: Face | None = None


@dataclass(frozen=True)
class MeasureMember:
    """It can be pickled, and loads its networks once in each process."""

    kind: Kind
    units: str = "auto"

    def __call__(self, path: Path) -> Outcome:
        try:
            return _measure_scan(path, self.units) if self.kind == SCANS else _measure_photo(path)
        except (InputError, NoFaceError) as error:
            return Outcome(error.status, str(error))


def _measure_scan(path: Path, units: str) -> Outcome:
    scan = analyse_file(path, ScanOptions(units=units))
    maps = np.array([scan.signed_hd_mm, np.abs(scan.signed_hd_mm), scan.od_rad])[..., : GRID_POINTS // 2]
    face = Face(
        maps=maps.astype(np.float32),
        overall=np.array([scan.ohd_mm, scan.ood_rad]),
        shade=np.clip(scan.grid.normals @ [0.87, 0, 0.5], 0, 1).astype(np.float32),
        sweep=np.array([[plane.ohd_mm, plane.ood_rad] for plane in scan.sweep]),
        units=scan.alignment.units.name or APPROXIMATE,
        coverage=scan.coverage,
    )
    return Outcome(Status.OK, face=face)


def _measure_photo(path: Path) -> Outcome:
    """The D-face has the light evened out. The S-face is turned over, so that it too is zero where sides agree."""
    name, image = printable(path), read_image(path)
    found = thread_finder().find(image)
    if not found:
        raise NoFaceError(f"{name}: no face found")
    if len(found) > 1:
        return Outcome(Status.LOW_QUALITY, f"{name}: shows {len(found)} faces; crop it to the member's")
    seen = measure_face(image, TrackedFace(0, found[0].points))
    if abs(seen.pose.yaw_deg) > MAX_YAW_DEG:
        return Outcome(Status.LOW_QUALITY, f"{name}: the head is turned by more than {MAX_YAW_DEG:.0f} degrees")
    if reason := flaw(face_size_px(found[0].points), seen.pose, seen.quality):
        return Outcome(Status.LOW_QUALITY, f"{name}: {reason}")
    dh, faces = seen.even_dh, seen.asymfaces
    maps = np.array([dh, np.abs(dh), (1 - faces.sh) * faces.edge_weight], np.float32)
    return Outcome(Status.OK, face=Face(maps, np.array([seen.d_even_mean, 1 - seen.s_mean]), seen.normalised / 255))
