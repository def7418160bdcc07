"""Refines the midplane by registering the face to its own mirror image, robustly."""

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.scan.depth_map import render_depth
from streamasym.scan.distance import gap_discounts, surface_gaps, surrounding_gaps
from streamasym.scan.ray_caster import RayCaster
from streamasym.scan.surface import MIRROR, CoordinateFrame, axes_from

SAMPLE_MM = 2.5
# An oval from the forehead to the chin of a face of typical size: half its width and height.
OVAL_MM = (70.0, 84.0)
MIN_FACING = 0.4
CHEEK_WEIGHT = 0.04
MAX_STEPS, SETTLED_MM = 25, 0.004
# A pair counts a quarter when the gaps around it are this wide, which few are on a face with no swelling.
SWOLLEN_MM = 1.5


def refine_midplane(caster: RayCaster, frame: CoordinateFrame) -> CoordinateFrame:
    """The frame, turned and shifted so that x = 0 is the plane about which most of the face is symmetric."""
    view = render_depth(caster, frame, 68 * SAMPLE_MM, 68, 75, -70)
    points, normals = view.points_mm, view.normals(sigma_mm=1.0)
    used = (np.hypot(*(points[..., :2] / OVAL_MM).T).T < 1) & np.isfinite(view.height_mm)
    used &= normals[..., 2] > MIN_FACING
    points, normals = frame.to_file(points[used]), normals[used] @ frame.axes
    for _ in range(MAX_STEPS):
        own, outward = frame.to_face(points), normals @ frame.axes.T
        gaps_mm, mirrored_normals = surface_gaps(caster, frame, own * MIRROR, outward * MIRROR)
        paired = np.isfinite(gaps_mm)
        if paired.sum() < 100:
            break
        around_mm = surrounding_gaps(gaps_mm, used, SAMPLE_MM)[paired]
        (x, y, z), (nx, ny, nz), gaps_mm = own[paired].T, mirrored_normals[paired].T, gaps_mm[paired]
        # How each gap changes as the plane shifts, and as its normal leans up and forward.
        slopes = -2 * np.column_stack([-nx, nx * y + ny * x, nx * z + nz * x])
        root_weights = np.sqrt(_bony(x, y)) / gap_discounts(gaps_mm) / (1 + (around_mm / SWOLLEN_MM) ** 4)
        shift_mm, up, forward = np.linalg.lstsq(slopes * root_weights[:, None], -gaps_mm * root_weights)[0]
        frame = frame.moved(np.array([shift_mm, 0, 0]), axes_from(np.array([1, up, forward]), np.array([0.0, 1, 0])))
        if max(abs(shift_mm), 60 * abs(up), 60 * abs(forward)) < SETTLED_MM:
            break
    return frame


def _bony(x_mm: Floats, y_mm: Floats) -> Floats:
    """1 over the forehead, the lids and the middle of the face, and little over the cheeks, which swell."""
    cheek = np.interp(np.abs(x_mm), (14, 20), (0, 1)) * np.interp(y_mm, (24, 34), (1, 0))
    return 1 - (1 - CHEEK_WEIGHT) * cheek
