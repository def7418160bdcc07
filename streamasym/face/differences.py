"""Left-right differences in millimetres and degrees."""

import math

from streamasym.core.arrays import Floats
from streamasym.face.anatomy import mm_per_px
from streamasym.face.figures import FIGURES, Difference
from streamasym.face.pose import Pose
from streamasym.face.quality import Quality


def measure_differences(
    anatomy: Floats, points: Floats, pose: Pose, quality: Quality, side_light: float, frame_size: tuple[int, int]
) -> dict[str, Difference]:
    """Every figure of `FIGURES`, by name and in that order. `frame_size` is (width, height)."""
    p = [complex(x, y) for x, y, _ in anatomy.tolist()]
    across = p[1] + p[3] - p[0] - p[2]
    if abs(pose.yaw_deg) > 20 or not abs(across) > 0:
        return {figure.name: Difference(None, None, "head turned too far") for figure in FIGURES}
    p = [(point - sum(p[:4]) / 4) * abs(across) / across * mm_per_px(anatomy) for point in p]
    tilts = [math.degrees(math.atan2((p[i + 2] - p[i]).imag, abs((p[i + 2] - p[i]).real))) for i in (0, 1)]
    values = (
        (p[14] - p[15]).imag,
        (p[13] - p[11] - p[12] + p[10]).imag,
        tilts[1] - tilts[0],
        (p[16] + p[17]).real,
        (p[18] - p[19]).imag,
        (p[18] + p[19]).real,
        p[21].real,
    )
    error = math.hypot(1.5, 0.2 * pose.yaw_deg)
    return {figure.name: Difference(value, error) for figure, value in zip(FIGURES, values, strict=True)}
