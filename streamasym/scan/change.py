"""What changed between two scans of one person."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from streamasym.core.arrays import Floats
from streamasym.scan.alignment import IncompleteFaceError
from streamasym.scan.analysis import ScanAnalysis
from streamasym.scan.depth_map import blur_known
from streamasym.scan.midplane import gap_discounts, surface_gaps
from streamasym.scan.mirror_map import FURTHEST_MM, MIN_REGION_PX, PEAK_SIGMA_MM, REGIONS, region_figures
from streamasym.scan.ray_caster import RayCaster
from streamasym.scan.surface import CoordinateFrame

STEADY_REGIONS = ("forehead", "nose")
MAX_STEPS, SETTLED_MM = 60, 0.002
MIN_PAIRS = 200
LEVER_MM = 100.0
# A worse fit than this is more than a scanner's noise.
GOOD_FIT_MM = 0.5


@dataclass(frozen=True, slots=True)
class RegionChange:
    """How one region changed.

    Of the surface, above zero is outward; of the asymmetry, above zero the subject's left gained on the right.
    """

    right_mean_mm: float
    right_peak_mm: float
    left_mean_mm: float
    left_peak_mm: float
    asymmetry_mean_mm: float
    asymmetry_peak_mm: float


@dataclass(frozen=True, eq=False)
class Change:
    """The change from one scan to another.

    The maps lie on the pixels of the first scan's mirror map, and use its midplane.

    `fit_mm` is the mean distance that remains between the two foreheads and noses.
    """

    surface_mm: Floats
    asymmetry_mm: Floats
    regions: dict[str, RegionChange]
    fit_mm: float
    approximate: bool


def compare(before: ScanAnalysis, after: ScanAnalysis) -> Change:
    """Lay the second scan on the first, and measure the distance between them.

    It is laid rigidly, unless a scan's unit is unknown: then its size is fitted too.
    """
    view, labels = before.mirror.view, before.mirror.labels
    points_mm, normals = before.alignment.frame.to_face(view.frame.to_file(view.points_mm)), view.normals(1.0)
    approximate = before.alignment.units.approximate or after.alignment.units.approximate
    steady, inside = np.isin(labels, [REGIONS.index(name) for name in STEADY_REGIONS]), labels >= 0
    frame = register(
        after.probe, after.alignment.frame, points_mm[steady][::3], normals[steady][::3], resize=approximate
    )
    surface_mm = np.full(labels.shape, np.nan)
    surface_mm[inside] = -surface_gaps(after.probe, frame, points_mm[inside], normals[inside])[0]
    surface_mm[np.abs(surface_mm) > FURTHEST_MM] = np.nan
    asymmetry_mm = surface_mm - surface_mm[:, ::-1]
    peaks_mm, on_left = blur_known(surface_mm, PEAK_SIGMA_MM / view.mm_per_px), view.points_mm[..., 0] > 0
    regions = {}
    for name, asymmetry in region_figures(view, asymmetry_mm, labels).items():
        chosen = (labels == REGIONS.index(name)) & np.isfinite(surface_mm)
        right, left = chosen & ~on_left, chosen & on_left
        if min(right.sum(), left.sum()) >= MIN_REGION_PX:
            regions[name] = RegionChange(
                right_mean_mm=float(surface_mm[right].mean()),
                right_peak_mm=float(max(peaks_mm[right], key=abs)),
                left_mean_mm=float(surface_mm[left].mean()),
                left_peak_mm=float(max(peaks_mm[left], key=abs)),
                asymmetry_mean_mm=asymmetry.mean_mm,
                asymmetry_peak_mm=asymmetry.peak_mm,
            )
    return Change(surface_mm, asymmetry_mm, regions, float(np.nanmean(np.abs(surface_mm[steady]))), approximate)


def register(
    caster: RayCaster, frame: CoordinateFrame, points_mm: Floats, outward: Floats, *, resize: bool
) -> CoordinateFrame:
    """The frame, moved so that most of the points lie on the caster's surface: point to plane, with robust weights."""
    for _ in range(MAX_STEPS):
        gaps_mm, normals = surface_gaps(caster, frame, points_mm, outward)
        paired = np.isfinite(gaps_mm)
        if paired.sum() < MIN_PAIRS:
            raise IncompleteFaceError("the two scans share too little of the forehead and nose to be compared")
        points, normals, gaps_mm = points_mm[paired], normals[paired], gaps_mm[paired]
        slopes = np.column_stack([normals, np.cross(points, normals), resize * np.sum(points * normals, axis=1)])
        root_weights = 1 / gap_discounts(gaps_mm)
        step = np.linalg.lstsq(slopes * root_weights[:, None], -gaps_mm * root_weights)[0]
        frame = frame.moved(step[:3], cv2.Rodrigues(step[3:6])[0].T)
        frame = replace(frame, mm_per_unit=frame.mm_per_unit / (1 + float(step[6]) * resize))
        if max(np.abs(step[:3]).max(), LEVER_MM * np.abs(step[3:]).max()) < SETTLED_MM:
            break
    return frame
