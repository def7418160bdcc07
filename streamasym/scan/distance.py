"""How far apart two surfaces of a face lie: two scans of it, or one scan and its mirror image.

The nearest point serves to fit surfaces that almost agree. It cannot measure a swelling: from the skin beneath one,
the nearest point is on its flank, or on the inside of the mouth. `separation` measures across the swelling instead.
"""

import numpy as np
from scipy import ndimage

from streamasym.core.arrays import Floats, Mask
from streamasym.scan.depth_map import DepthMap, blur_known
from streamasym.scan.ray_caster import RayCaster
from streamasym.scan.surface import CoordinateFrame

# A nearest point this far to the side of the normal is the rim of a hole, not a partner.
RIM_MM, RIM_SLOPE = 0.75, 0.6
# A pair counts a quarter when its gap is this many times the median gap, and hardly at all beyond.
GAP_SCALE, MIN_GAP_MM = 3.0, 0.02
SURROUNDINGS_MM = 6.0
NORMAL_SIGMA_MM = 3.0
# A ray starts this many times as far out as the outer surface lies ahead, which clears a swelling but no stray piece.
RAY_START = 3.0
LONGEST_WAY_OUT = 2.0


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


def gap_discounts(gaps_mm: Floats) -> Floats:
    """What to divide the root of each pair's weight by, so that the wide gaps hardly steer a fit."""
    scale_mm = GAP_SCALE * max(float(np.median(np.abs(gaps_mm))), MIN_GAP_MM)
    return 1 + (gaps_mm / scale_mm) ** 2


def surrounding_gaps(gaps_mm: Floats, where: Mask, mm_per_px: float) -> Floats:
    """The mean size of the gaps around each of a picture's chosen pixels, which marks a swelling's low skirt too."""
    sizes_mm = np.full(where.shape, np.nan)
    sizes_mm[where] = np.abs(gaps_mm)
    return blur_known(sizes_mm, SURROUNDINGS_MM / mm_per_px)[where]


def separation(first: tuple[RayCaster, DepthMap], second: tuple[RayCaster, DepthMap], where: Mask) -> Floats:
    """How far the second surface stands out beyond the first, at the chosen pixels of two views that coincide.

    The figure lies at the pixel of the inner surface, so swapping the two changes only its sign. It has no upper
    limit, and is NaN where either surface has a hole.
    """
    ahead_mm = second[1].height_mm - first[1].height_mm
    result_mm = np.full(where.shape, np.nan)
    for sign, inner, outer, chosen in ((1, first, second, ahead_mm >= 0), (-1, second, first, ahead_mm < 0)):
        result_mm[where & chosen] = sign * _thickness(*inner, *outer, where & chosen)
    return result_mm


def despeckled(distance_mm: Floats) -> Floats:
    """A map to take peaks from. A 3x3 median drops a ray that grazed a lid, and leaves the top of a swelling whole."""
    filled = np.where(np.isnan(distance_mm), np.nan_to_num(blur_known(distance_mm, 1.0)), distance_mm)
    return np.where(np.isnan(distance_mm), np.nan, ndimage.median_filter(filled, 3))


def _thickness(inner: RayCaster, below: DepthMap, outer: RayCaster, above: DepthMap, where: Mask) -> Floats:
    """Follow the inner surface's normal to the outer skin, and measure the shortest way back.

    Both steps come from outside, and so meet no surface that lies under the skin.
    """
    feet, ahead, normals = below.points_mm[where], above.points_mm[where], below.normals(NORMAL_SIGMA_MM)[where]
    start_mm = RAY_START * (ahead - feet)[:, 2] + 1
    rise_mm = start_mm - outer.cast(above.frame, feet + start_mm[:, None] * normals, -normals)
    # In a fold the normal runs into the face itself. The point straight ahead then stands in.
    blocked = inner.cast(below.frame, feet + normals, normals) < start_mm
    good = (rise_mm >= 0) & ~blocked
    tops = np.where(good[:, None], feet + rise_mm[:, None] * normals, ahead)
    back_mm = np.linalg.norm(inner.nearest(below.frame, tops)[0] - tops, axis=1)
    # A way back that ends on a rim, such as a lash's, counts unless the way out came up through a hole.
    on_rim = np.isnan(surface_gaps(inner, below.frame, tops, normals)[0])
    return np.where(on_rim & ~(good & (rise_mm < LONGEST_WAY_OUT * back_mm)), np.nan, back_mm)
