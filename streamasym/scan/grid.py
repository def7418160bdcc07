"""Samples a scan on the cylindrical grid of Liu and Palmer 2003, section 2.2."""

from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.cylinder import GRID_POINTS, THETA_RAD, THETA_STEP_RAD
from streamasym.scan.depth_map import blur_known, past_strays
from streamasym.scan.ray_caster import RayCaster
from streamasym.scan.surface import CoordinateFrame

NORMAL_SIGMA_MM = 2.0
# Rays start this far outside the nose tip, which clears a swelling; what lies further out does not count.
CLEARANCE_MM = 35.0
# A ray that gets this close to the axis has fallen through a hole.
MIN_RADIUS_MM = 20.0
TYPICAL_RADIUS_MM = 70.0


@dataclass(frozen=True, eq=False)
class Grid:
    """A face as r(z, theta). `radius_mm` is (125, 125), NaN in holes.

    `normals` adds an axis of (outward, along theta, up). `z_mm` is each row's height, from the forehead to the chin.
    """

    radius_mm: Floats
    normals: Floats
    z_mm: Floats


def sample_grid(
    caster: RayCaster, frame: CoordinateFrame, nose_radius_mm: float, forehead_mm: float, chin_mm: float
) -> Grid:
    """Sample a face on the cylinder.

    The frame's y axis is the cylinder's. Rays go inward, so the inside of a mouth or an eye is not seen.
    """
    z_mm, row_mm = np.linspace(forehead_mm, chin_mm, GRID_POINTS), (forehead_mm - chin_mm) / (GRID_POINTS - 1)
    theta, height_mm = np.meshgrid(THETA_RAD, z_mm)
    outward = np.dstack([np.sin(theta), np.zeros_like(theta), np.cos(theta)])

    def radii_from(start_mm: Floats) -> Floats:
        starts_mm = start_mm[..., None] * outward + height_mm[..., None] * [0, 1, 0]
        radius_mm = start_mm - caster.cast(frame, starts_mm, -outward)
        return np.where(radius_mm >= MIN_RADIUS_MM, radius_mm, np.nan)

    cell_mm2 = TYPICAL_RADIUS_MM * THETA_STEP_RAD * row_mm
    radius_mm = past_strays(radii_from, np.full_like(theta, nose_radius_mm + CLEARANCE_MM), cell_mm2)
    return Grid(radius_mm, grid_normals(radius_mm, row_mm), z_mm)


def grid_normals(radius_mm: Floats, row_mm: float) -> Floats:
    """The surface's normals, from the grid smoothed over 2 mm, whatever the mesh's density."""
    smooth = blur_known(radius_mm, (NORMAL_SIGMA_MM / (TYPICAL_RADIUS_MM * THETA_STEP_RAD), NORMAL_SIGMA_MM / row_mm))
    down, along = np.gradient(smooth, row_mm, THETA_STEP_RAD)
    normals = np.dstack([np.ones_like(smooth), -along / smooth, down])
    normals[np.isnan(radius_mm)] = np.nan
    return normals / np.linalg.norm(normals, axis=-1, keepdims=True)
