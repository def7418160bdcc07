"""The demo's exam: the portrait is warped into a few expressions, which its left side makes only in part."""

import math
from pathlib import Path

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.demo.clip import framed_portrait
from streamasym.face.landmarks.points import Point
from streamasym.face.movement.results import Expression
from streamasym.face.observation import TrackedFace
from streamasym.face.still import measure_face
from streamasym.media.video_writer import VideoWriter

CLIP_FILE = "synthetic-exam.mp4"
BANNER = "Synthetic clip: a warped portrait, not a patient"
FPS, LENGTH_S = 30, 9.6
# Of the right side's movement, the share that the left makes, and how much later.
WEAK_SHARE, WEAK_DELAY_S = 0.35, 0.08
RISE_S, HOLD_S, BLINK_S = 0.3, 0.8, 0.26
# The spectacles hide the portrait's brows, so it cannot raise them.
STARTS_S = {Expression.EYE_CLOSURE: 3.0, Expression.SMILE: 5.6, Expression.PUCKER: 7.7}
BLINKS_S = (1.2, 7.3)
# The point on the right, its move outward and up, and how far the skin follows across and along the face, in mm.
PULLS = {
    Expression.SMILE: (Point.MOUTH_RIGHT, (6.0, 6.5), (15.0, 16.0)),
    Expression.PUCKER: (Point.MOUTH_RIGHT, (-7.0, 0.0), (15.0, 15.0)),
}
LASHES = np.array([52, 24, 22], np.float32)


def write_exam_clip(folder: Path) -> Path:
    """Every frame says that it is synthetic, since the clip may be passed on without its report."""
    face, path = MovingFace(*framed_portrait()), folder / CLIP_FILE
    with VideoWriter(path, FPS) as writer:
        for time_s in np.arange(round(LENGTH_S * FPS)) / FPS:
            pixels = face.render(efforts_at(time_s))
            pixels[:28] = 0
            cv2.putText(pixels, BANNER, (12, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 1, cv2.LINE_AA)
            writer.write(pixels, time_s)
    return path


def efforts_at(time_s: float) -> dict[Expression, tuple[float, float]]:
    """How fully the right side and the left make each expression, from 0 to 1."""
    efforts = {
        expression: (_held(time_s - start_s), WEAK_SHARE * _held(time_s - start_s - WEAK_DELAY_S))
        for expression, start_s in STARTS_S.items()
    }
    for start_s in BLINKS_S:
        if 0 < (share := (time_s - start_s) / BLINK_S) < 1:
            closure = min(1.2 * math.sin(math.pi * share), 1)
            efforts[Expression.EYE_CLOSURE] = closure, WEAK_SHARE * closure
    return efforts


def _held(since_s: float) -> float:
    share = min(max(min(since_s, 2 * RISE_S + HOLD_S - since_s) / RISE_S, 0), 1)
    return share * share * (3 - 2 * share)


class MovingFace:
    """An upright, frontal portrait and its (478, 3) points."""

    def __init__(self, image: Pixels, points: Floats) -> None:
        face = measure_face(image, TrackedFace(0, points))
        self._image, self._places, self._px_per_mm = image, face.anatomy[:, :2], 1 / face.mm_per_px
        self._x, self._y = np.meshgrid(*(np.arange(length, dtype=np.float32) for length in image.shape[1::-1]))

    def render(self, efforts: dict[Expression, tuple[float, float]]) -> Pixels:
        """`efforts` are as `efforts_at` gives them."""
        image, x, y = self._image.copy(), self._x.copy(), self._y.copy()
        for expression, sides in efforts.items():
            for side, effort in enumerate(sides):
                if effort and expression is Expression.EYE_CLOSURE:
                    self._lower_lid(image, side, effort)
                elif effort:
                    self._pull(x, y, expression, side, effort)
        return np.asarray(cv2.remap(image, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))

    def _pull(self, x: Floats, y: Floats, expression: Expression, side: int, effort: float) -> None:
        """Change where each pixel is taken from."""
        point, (outward, up), reach_mm = PULLS[expression]
        shift = effort * self._px_per_mm * np.array([outward * (2 * side - 1), -up])
        (to_x, to_y), (reach_x, reach_y) = self._places[point + side] + shift, self._px_per_mm * np.array(reach_mm)
        across, along = (self._x[:1] - to_x) / reach_x, (self._y[:, :1] - to_y) / reach_y
        weights = (np.exp2(-(along**2)) * np.exp2(-(across**2))).astype(np.float32)
        x -= float(shift[0]) * weights
        y -= float(shift[1]) * weights

    def _lower_lid(self, image: Pixels, side: int, closure: float) -> None:
        """Paint the upper lid down over the eye, with the skin from beneath it and lashes that spread as it falls."""
        rows = [Point.EYE_OUTER_RIGHT, Point.EYE_INNER_RIGHT, Point.LID_UPPER_RIGHT, Point.LID_LOWER_RIGHT]
        outer, inner, upper, lower = self._places[np.add(rows, side)]
        margin = self._px_per_mm
        left, right = sorted((int(outer[0]), int(inner[0])))
        box = np.s_[int(upper[1] - 4 * margin) : int(lower[1] + 3 * margin), left - 2 : right + 3]
        x, y = self._x[box], self._y[box]
        top, bottom = (
            np.polyval(np.polyfit([outer[0], inner[0], lid[0]], [outer[1], inner[1], lid[1] + way * margin], 2), x)
            for lid, way in ((upper, -1.5), (lower, 1.5))
        )
        edge = top + closure * (bottom - top) + (1 - closure) * margin
        covered = np.clip((y - top + margin) / margin, 0, 1) * np.clip(edge - y + 0.5, 0, 1) * (bottom > top)
        beneath = self._image[int(lower[1] + 1.5 * margin) : int(lower[1] + 4 * margin), box[1]]
        skin = (
            cv2.blur(beneath.mean(axis=0, keepdims=True), (9, 1))
            * np.clip(0.76 + (y - top) / (30 * margin), 0, 1)[..., None]
        )
        lashes = np.exp2(-(((y - edge + 0.5 * margin) / ((0.8 + 1.2 * closure) * margin)) ** 2))[..., None]
        lid = skin + lashes * (LASHES - skin)
        image[box] = image[box] + covered[..., None] * (lid - image[box])
