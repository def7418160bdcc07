"""The whole face's signed distance to its own mirror image, and that distance by region.

The paper's grid ends at the lower lip and misses the outer cheek; this map has the chin and the jaw too.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Mask
from streamasym.scan.alignment import Alignment
from streamasym.scan.depth_map import DepthMap, blur_known, render_depth
from streamasym.scan.midplane import mirror_gaps
from streamasym.scan.ray_caster import RayCaster
from streamasym.scan.surface import MIRROR

REGIONS = ("forehead", "eye", "nose", "cheek", "mouth", "jaw", "chin")
MAP_PX = 224
# In outer eye spans.
MAP_SIDE, RIM = 2.5, 0.04
MIN_FACING = 0.3
# Anything further from its partner is hair, a hand or a stray piece.
FURTHEST_MM = 20.0
PEAK_SIGMA_MM = 1.5
MIN_REGION_PX = 20


@dataclass(frozen=True, slots=True)
class RegionFigures:
    """One region's distance to its mirror image.

    Above zero, the subject's left stands further out. `peak_mm` is the value of greatest size.
    """

    mean_mm: float
    mean_size_mm: float
    peak_mm: float


@dataclass(frozen=True, eq=False)
class MirrorMap:
    """On the pixels of a frontal `view`: how far each stands out beyond its partner (NaN off the face).

    `labels` holds each pixel's index in `REGIONS`, or -1. A region that the scan lacks is not in `regions`.
    """

    view: DepthMap
    distance_mm: Floats
    labels: Floats
    regions: dict[str, RegionFigures]


def mirror_map(caster: RayCaster, alignment: Alignment) -> MirrorMap:
    view, inside = face_view(caster, alignment)
    distance_mm = np.full(inside.shape, np.nan)
    distance_mm[inside] = mirror_gaps(caster, view.frame, view.points_mm[inside], view.normals(1.0)[inside])[0]
    distance_mm[np.abs(distance_mm) > FURTHEST_MM] = np.nan
    labels = np.where(inside, label_regions(view, alignment), -1)
    return MirrorMap(view, distance_mm, labels, region_figures(view, distance_mm, labels))


def face_view(caster: RayCaster, alignment: Alignment) -> tuple[DepthMap, Mask]:
    """A frontal view, and which of its pixels show the face."""
    outline = alignment.frame.to_face(alignment.outline)
    frame = alignment.frame.moved(np.array([0, (outline[:, 1].min() + outline[:, 1].max()) / 2, 0]))
    outline = frame.to_face(alignment.outline)
    right, left, tip = (
        frame.to_face(alignment.landmarks[name]) for name in ("eye_outer_right", "eye_outer_left", "nose_tip")
    )
    span_mm = left[0] - right[0]
    view = render_depth(caster, frame, MAP_SIDE * span_mm, MAP_PX, tip[2] + 0.15 * span_mm, -0.5 * span_mm)
    hull = cv2.convexHull(view.pixel_of(np.vstack([outline, outline * MIRROR])).astype(np.float32))
    inside = cv2.fillConvexPoly(np.zeros((MAP_PX, MAP_PX), np.uint8), np.rint(hull).astype(np.int32), 1)
    depth_px = cv2.distanceTransform(np.minimum(inside, inside[:, ::-1]), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    facing = view.normals(1.0)[..., 2] > MIN_FACING
    return view, (depth_px > RIM * MAP_PX / MAP_SIDE) & facing & np.isfinite(view.height_mm)


def label_regions(view: DepthMap, alignment: Alignment) -> Floats:
    """Each pixel's region. Regions are symmetric about the midplane, and follow the landmarks' heights."""

    def place(name: str) -> Floats:
        pair = view.frame.to_face(np.array([alignment.landmarks[f"{name}_{side}"] for side in ("right", "left")]))
        return np.array([np.abs(pair[:, 0]).mean(), pair[:, 1].mean()])

    outer, inner, wing, mouth = map(place, ("eye_outer", "eye_inner", "nose_wing", "mouth"))
    x, y, unit = np.abs(view.points_mm[..., 0]), view.points_mm[..., 1], outer[0]
    eye = (outer + inner) / 2
    under_nose, under_lips = wing[1] - 0.2 * unit, mouth[1] - 0.3 * unit
    tests = {
        "forehead": y > eye[1] + 0.4 * unit,
        "nose": (y > under_nose) & (x < np.interp(y, [wing[1], inner[1]], [wing[0] + 0.07 * unit, 0.75 * inner[0]])),
        "eye": (y > eye[1] - 0.3 * unit) & (x < 1.2 * unit),
        "mouth": (y <= under_nose) & (y > under_lips) & (x < mouth[0] + 0.1 * unit),
        "chin": (y <= under_lips) & (x < mouth[0] + 0.1 * unit),
        "jaw": y < mouth[1] - 0.1 * unit,
    }
    labels = np.select(list(tests.values()), [REGIONS.index(name) for name in tests], REGIONS.index("cheek"))
    # The temples belong to no region: hair or a cap's edge often lies there.
    return np.where((y > eye[1] - 0.3 * unit) & (x >= 1.2 * unit), -1, labels)


def region_figures(view: DepthMap, distance_mm: Floats, labels: Floats) -> dict[str, RegionFigures]:
    """Sum up a map by region.

    Each pair of pixels counts once, as the mean of the left one's distance and minus the right one's.
    """
    folded = (distance_mm - distance_mm[:, ::-1]) / 2
    peaks = blur_known(folded, PEAK_SIGMA_MM / view.mm_per_px)
    regions = {}
    for index, name in enumerate(REGIONS):
        chosen = (labels == index) & np.isfinite(folded) & (view.points_mm[..., 0] > 0)
        if chosen.sum() >= MIN_REGION_PX:
            values, peak = folded[chosen], peaks[chosen][np.abs(peaks[chosen]).argmax()]
            regions[name] = RegionFigures(float(values.mean()), float(np.abs(values).mean()), float(peak))
    return regions
