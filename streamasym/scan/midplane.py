"""Refines the midplane by registering the face to its own mirror image, robustly."""

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.scan.depth_map import render_depth
from streamasym.scan.ray_caster import RayCaster
from streamasym.scan.surface import MIRROR, CoordinateFrame, axes_from

SAMPLE_MM = 2.5
# An oval from the forehead to the chin of a face of typical size: half its width and height.
OVAL_MM = (70.0, 84.0)
MIN_FACING = 0.4
CHEEK_WEIGHT = 0.003
MAX_STEPS, SETTLED_MM = 25, 0.004
# A pair counts a quarter when its gap is this many times the median gap, and hardly at all beyond.
GAP_SCALE, MIN_GAP_MM = 2.0, 0.02
# A nearest point this far to the side of the normal is the rim of a hole, not a partner.
RIM_MM, RIM_SLOPE = 0.75, 0.6


def refine_midplane(caster: RayCaster, frame: CoordinateFrame) -> CoordinateFrame:
    """The frame, turned and shifted so that x = 0 is the plane about which most of the face is symmetric."""
    view = render_depth(caster, frame, 68 * SAMPLE_MM, 68, 75, -70)
    points, normals = view.points_mm, view.normals(sigma_mm=1.0)
    used = (np.hypot(*(points[..., :2] / OVAL_MM).T).T < 1) & np.isfinite(view.height_mm)
    used &= normals[..., 2] > MIN_FACING
    points, normals = frame.to_file(points[used]), normals[used] @ frame.axes
    for _ in range(MAX_STEPS):
        own, outward = frame.to_face(points), normals @ frame.axes.T
        gaps_mm, mirrored_normals = mirror_gaps(caster, frame, own, outward)
        paired = np.isfinite(gaps_mm)
        if paired.sum() < 100:
            break
        (x, y, z), (nx, ny, nz), gaps_mm = own[paired].T, mirrored_normals[paired].T, gaps_mm[paired]
        # How each gap changes as the plane shifts, and as its normal leans up and forward.
        slopes = -2 * np.column_stack([-nx, nx * y + ny * x, nx * z + nz * x])
        root_weights = np.sqrt(_bony(x, y)) / gap_discounts(gaps_mm)
        shift_mm, up, forward = np.linalg.lstsq(slopes * root_weights[:, None], -gaps_mm * root_weights)[0]
        frame = frame.moved(np.array([shift_mm, 0, 0]), axes_from(np.array([1, up, forward]), np.array([0.0, 1, 0])))
        if max(abs(shift_mm), 60 * abs(up), 60 * abs(forward)) < SETTLED_MM:
            break
    return frame


def gap_discounts(gaps_mm: Floats) -> Floats:
    """What to divide the root of each pair's weight by, so that the wide gaps hardly steer a fit."""
    scale_mm = GAP_SCALE * max(float(np.median(np.abs(gaps_mm))), MIN_GAP_MM)
    return 1 + (gaps_mm / scale_mm) ** 2


def _bony(x_mm: Floats, y_mm: Floats) -> Floats:
    """1 over the forehead, the lids and the middle of the face, and little over the cheeks, which swell."""
    cheek = np.interp(np.abs(x_mm), (14, 20), (0, 1)) * np.interp(y_mm, (24, 34), (1, 0))
    return 1 - (1 - CHEEK_WEIGHT) * cheek


def mirror_gaps(caster: RayCaster, frame: CoordinateFrame, points_mm: Floats, outward: Floats) -> tuple[Floats, Floats]:
    """How far each point stands out beyond the other side's surface, and that surface's normal at the partner."""
    return surface_gaps(caster, frame, points_mm * MIRROR, outward * MIRROR)


def surface_gaps(
    caster: RayCaster, frame: CoordinateFrame, points_mm: Floats, outward: Floats
) -> tuple[Floats, Floats]:
    """The signed distance of points from a surface, NaN where it has a hole; and its normals, turned `outward`."""
    nearest, normals = caster.nearest(frame, points_mm)
    normals *= np.where(np.sum(normals * outward, axis=1) < 0, -1, 1)[:, None]
    offsets = points_mm - nearest
    gaps_mm = np.sum(offsets * normals, axis=1)
    aside_mm = np.linalg.norm(offsets - gaps_mm[:, None] * normals, axis=1)
    return np.where(aside_mm < RIM_MM + RIM_SLOPE * np.abs(gaps_mm), gaps_mm, np.nan), normals
