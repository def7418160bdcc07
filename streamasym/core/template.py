"""The asymmetry template of Kubanek and Bobulski 2017, section 2.5.

A hidden point is NaN, and so is everything that depends on it. Lengths are in Muld, the iris diameter.
"""

import math
from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats

# Which two points of each side make the lines that cross at W, X, Y and Z.
CROSSING_LINES = {
    "W": ("eye_outer", "mouth"),
    "X": ("mouth", "nose_wing"),
    "Y": ("eye_outer", "nose_wing"),
    "Z": ("mouth", "eye_inner"),
}


@dataclass(frozen=True, slots=True)
class TemplatePoints:
    """Each field holds the subject's right, then left: (x, y) in pixels, or a diameter."""

    eye_outer: Floats
    eye_inner: Floats
    iris: Floats
    nose_wing: Floats
    mouth: Floats
    iris_diameter_px: Floats


@dataclass(frozen=True, slots=True)
class Template:
    """`x` is x1-x16, `alpha_deg` the six angles, `ratios` D1-D11.

    `to_image` is the 2x3 map from the face's own frame to pixels. That frame has its origin at A, x to the
    subject's left and y down the axis, in Muld; `crossings` are in it. `signed_deg` holds the angles with
    their signs: each eye's outer corner up, and the left end of the mouth and of the nose up.
    """

    muld_px: float
    to_image: Floats
    x: Floats
    alpha_deg: Floats
    ratios: Floats
    signed_deg: Floats
    nose_reach: Floats
    crossings: dict[str, Floats]


def build_template(points: TemplatePoints) -> Template:
    """Every measure of the template."""
    origin, down = symmetry_axis(points)
    seen = points.iris_diameter_px[np.isfinite(points.iris_diameter_px)]
    muld_px = float(seen.mean()) if len(seen) else math.nan
    axes = np.array([[down[1], -down[0]], down])
    distances_px, signed_deg = distances(points), signed_angles_deg(points, axes)
    alpha_deg = np.abs(signed_deg)[[0, 1, 2, 2, 3, 3]]
    return Template(
        muld_px=muld_px,
        to_image=np.column_stack([axes.T * muld_px, origin]),
        x=distances_px / muld_px,
        alpha_deg=alpha_deg,
        ratios=ratios(distances_px, alpha_deg),
        signed_deg=signed_deg,
        nose_reach=np.abs((points.nose_wing - origin) @ axes[0]) / muld_px,
        crossings={name: axes @ (crossing(points, name) - origin) / muld_px for name in CROSSING_LINES},
    )


def symmetry_axis(points: TemplatePoints) -> tuple[Floats, Floats]:
    """A, between the inner eye corners, and the unit vector from it toward B, between the mouth corners."""
    a, b = points.eye_inner.mean(axis=0), points.mouth.mean(axis=0)
    return a, (b - a) / (float(np.linalg.norm(b - a)) or math.nan)


def distances(points: TemplatePoints) -> Floats:
    """x1-x16, in pixels."""
    p = points
    spans = (
        *(p.eye_inner - p.eye_outer, p.eye_outer - p.mouth, p.eye_outer - p.nose_wing),
        *(p.nose_wing - p.mouth, p.eye_inner - p.mouth),
        *(np.diff(p.mouth, axis=0), np.diff(p.eye_inner, axis=0), p.eye_inner - p.iris),
    )
    return np.concatenate([p.iris_diameter_px, np.linalg.norm(np.concatenate(spans), axis=1)])


def signed_angles_deg(points: TemplatePoints, axes: Floats) -> Floats:
    """The angles behind alpha 1, alpha 2, alpha 3 = alpha 4, and alpha 5 = alpha 6 (alternate angles are equal)."""
    eye_line = points.eye_inner[1] - points.eye_inner[0]
    return np.array(
        [
            -_rise_deg(eye_line, points.eye_inner[0] - points.eye_outer[0]),
            _rise_deg(eye_line, points.eye_outer[1] - points.eye_inner[1]),
            _rise_deg(axes[0], points.mouth[1] - points.mouth[0]),
            _rise_deg(axes[0], points.nose_wing[1] - points.nose_wing[0]),
        ]
    )


def ratios(x: Floats, alpha_deg: Floats) -> Floats:
    """D1-D11: each odd measure over the even one after it. Two equal measures give 1, even two zeros."""
    first, second = np.round(np.concatenate([x, alpha_deg]), 3).reshape(-1, 2).T
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(first == second, 1.0, first / second)


def crossing(points: TemplatePoints, name: str) -> Floats:
    """Where a line of the right side meets its partner of the left, in pixels; NaN if they are parallel."""
    starts, ends = (getattr(points, field) for field in CROSSING_LINES[name])
    right, left = ends - starts
    return starts[0] + right * _cross(starts[1] - starts[0], left) / (_cross(right, left) or math.nan)


def _rise_deg(base: Floats, line: Floats) -> float:
    return math.degrees(math.atan2(_cross(line, base), float(line @ base)))


def _cross(first: Floats, second: Floats) -> float:
    return float(first[0] * second[1] - first[1] * second[0])
