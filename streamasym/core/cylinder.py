"""The measures of Liu and Palmer 2003, section 3, on a grid r(z, theta).

Rows run from the forehead down to the chin. Columns run from the subject's right to their left, as in a normalised
face. Holes are NaN.
"""

import math
from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats

# Figures and maps from grids of different versions cannot be compared.
GRID_VERSION = 2
GRID_POINTS = 125
THETA_RAD = np.linspace(-0.75, 0.75, GRID_POINTS)
THETA_STEP_RAD = 1.5 / (GRID_POINTS - 1)
TABLE_1_PLANES_RAD = np.arange(-30, 31, 5) * THETA_STEP_RAD
FURTHEST_TURN_RAD = 0.45
# Height differences well under this are a scanner's noise.
TURN_NOISE_MM = 0.3
TURN_SEARCH_RAD = 0.1


@dataclass(frozen=True, slots=True)
class PlaneFigures:
    """OHD and OOD about one plane; NaN if no point has a partner."""

    plane_rad: float
    ohd_mm: float
    ood_rad: float


def reflected(grid: Floats, plane_rad: float) -> Floats:
    """Each point's partner, at 2 * plane - theta. It is NaN off the grid, and for a point that is its own partner.

    The plane is rounded to half a step, so that partners fall on the grid.
    """
    columns = np.arange(GRID_POINTS)
    partners = GRID_POINTS - 1 + round(2 * plane_rad / THETA_STEP_RAD) - columns
    exists = (partners >= 0) & (partners < GRID_POINTS) & (partners != columns)
    mirror = np.full_like(grid, np.nan)
    mirror[:, exists] = grid[:, partners[exists]]
    return mirror


def signed_hd_face(radius_mm: Floats, plane_rad: float = 0.0) -> Floats:
    """Section 3.1's HD-face is the size of this. Above zero, a point stands further out than its partner."""
    return radius_mm - reflected(radius_mm, plane_rad)


def od_face(normals: Floats, plane_rad: float = 0.0) -> Floats:
    """Section 3.1's OD-face: the angle between a normal and its partner's mirrored normal.

    `normals` are unit vectors of (outward, along theta, up), so a mirror negates their second part.
    """
    chord = np.linalg.norm(normals - reflected(normals, plane_rad) * [1, -1, 1], axis=-1)
    return 2 * np.arcsin(np.minimum(chord / 2, 1))


def overall(face: Floats) -> float:
    """Section 3.2: OHD of an HD-face, or OOD of an OD-face. The mean is over the pairs that exist."""
    known = np.abs(face[np.isfinite(face)])
    return float(known.mean()) if known.size else math.nan


def greatest_hd_mm(signed_hd_mm: Floats) -> float:
    """The greatest HD after a 3x3 median, since one ray that grazes a lid or a nostril can be off by centimetres."""
    windows = np.lib.stride_tricks.sliding_window_view(np.nan_to_num(signed_hd_mm), (3, 3))
    return float(np.abs(np.median(windows, axis=(2, 3))).max())


def coverage(radius_mm: Floats) -> float:
    """The share of the 125 x 62 pairs about the midplane that exist."""
    return float(np.isfinite(signed_hd_face(radius_mm)).sum() / (GRID_POINTS * (GRID_POINTS - 1)))


def sweep(radius_mm: Floats, normals: Floats) -> list[PlaneFigures]:
    """Table 1: OHD and OOD as the symmetry plane turns."""
    return [
        PlaneFigures(float(plane), overall(signed_hd_face(radius_mm, plane)), overall(od_face(normals, plane)))
        for plane in TABLE_1_PLANES_RAD
    ]


def turn_rad(radius_mm: Floats, near_rad: float = 0.0) -> float:
    """Section 5 and Figure 9: where the face points, toward the subject's left, is the plane of least HD.

    The middle of a large swelling is a plane of low HD too. So only the planes near a first estimate are tried, and the
    mean is of HD's logarithm, which a swelling hardly moves.
    """
    first, last = (round(2 * (near_rad + side * TURN_SEARCH_RAD) / THETA_STEP_RAD) for side in (-1, 1))
    planes = np.arange(first, last + 1) * THETA_STEP_RAD / 2
    costs = np.array([overall(np.log1p(np.abs(signed_hd_face(radius_mm, plane)) / TURN_NOISE_MM)) for plane in planes])
    return float(planes[np.nanargmin(costs)]) if np.isfinite(costs).any() else math.nan
