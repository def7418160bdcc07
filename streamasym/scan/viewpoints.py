"""Where to look for a face on a scan of unknown size, place and orientation."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.scan.depth_map import DepthMap, render_depth
from streamasym.scan.ray_caster import RayCaster
from streamasym.scan.surface import CoordinateFrame, Surface, axes_from

# Each view takes what it shows to be a head, in a square this wide.
SIDE_MM, PIXELS = 320.0, 160
SAMPLES = 4000
ALL_ROUND = sorted(itertools.product((0, 1, -1), repeat=3), key=np.count_nonzero)[1:]
# As shares of a box's side: a wall's thickness, and how far two boxes must differ for both to be searched.
WALL, SAME_BOX = 0.015, 0.25
MIN_WALL_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Box:
    """A box around a possible subject.

    In the file's coordinates. The rows of `axes` are in order of the points' spread along them.
    """

    middle: Floats
    axes: Floats
    lengths: Floats

    @property
    def side(self) -> float:
        return 1.3 * float(self.lengths.max())

    def is_like(self, other: "Box") -> bool:
        apart = max(float(np.linalg.norm(self.middle - other.middle)), abs(self.side - other.side))
        return apart < SAME_BOX * min(self.side, other.side)


def viewpoints(surface: Surface, caster: RayCaster) -> Iterator[DepthMap]:
    """The views to search, the likeliest first.

    From all round each part that may be the subject; then round the ends, where a bust or a body has its head.
    """
    boxes: list[Box] = []
    for box in map(_box_around, _subjects(surface)):
        if box.side > 0 and not any(box.is_like(other) for other in boxes):
            boxes.append(box)
            yield from _views(caster, box.middle, box.axes, box.side, 26)
    for box in boxes[:1]:
        for axis, sign in itertools.product((0, 1), (1, -1)):
            end = box.middle + sign * box.axes[axis] * box.lengths[axis] / 3
            yield from _views(caster, end, box.axes, box.side / 2, 18)
        # The head of a whole body is an eighth of its length.
        for sign in (1, -1) if box.lengths[0] > 2 * box.lengths[1] else ():
            yield from _views(
                caster, box.middle + sign * box.axes[0] * box.lengths[0] * 0.44, box.axes, box.side / 5, 6
            )


def _subjects(surface: Surface) -> Iterator[Floats]:
    """Points on most of the area; on most of the triangles; and on what is left without a wall or a table."""
    rng = np.random.default_rng(0)
    corners = surface.vertices[surface.triangles[rng.integers(len(surface.triangles), size=5 * SAMPLES)]]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    if not areas.sum() > 0:
        return
    points = np.einsum("nc,ncd->nd", rng.dirichlet(np.ones(3), len(corners)), corners)
    chosen = rng.choice(len(points), SAMPLES, p=areas / areas.sum())
    yield points[chosen]
    yield points[:SAMPLES]
    thickness = WALL * _box_around(points[chosen]).side
    walls = (np.abs((points - points[each]) @ normals[each]) < thickness * areas[each] for each in chosen[:20])
    wall = max(walls, key=lambda on_it: on_it[chosen].sum())
    if wall[chosen].mean() > MIN_WALL_SHARE and (~wall).sum() > 100:
        yield points[~wall][:SAMPLES]


def _box_around(points: Floats) -> Box:
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    points = points[distances <= 2.5 * np.median(distances)]
    axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2]
    low, high = np.percentile(points @ axes.T, [0.5, 99.5], axis=0)
    return Box((low + high) / 2 @ axes, axes, high - low)


def _views(caster: RayCaster, middle: Floats, axes: Floats, side: float, count: int) -> Iterator[DepthMap]:
    for step in ALL_ROUND[:count]:
        up = axes[int(np.argmin(np.abs(step)))]
        frame = CoordinateFrame(middle, axes_from(np.cross(up, np.array(step) @ axes), up), SIDE_MM / side)
        view = render_depth(caster, frame, SIDE_MM, PIXELS, SIDE_MM / 2, -SIDE_MM / 2)
        if np.isfinite(view.height_mm).any():
            yield view
