"""A person who does what a guided exam asks, with the left side of their face.

The right side only follows where it is joined to the left, at the lips' middle.
"""

import cv2
import numpy as np

from streamasym.exam.status import Phase
from streamasym.face.landmarks.points import Point
from streamasym.face.movement.results import Expression
from streamasym.face.still import find_faces, measure_face
from streamasym.media.images import read_image
from tools.synthetic.palsy import Pull, pulled
from tools.synthetic.warps import Warp

# The point, its move (outward and up) and the warp's radii, in mm.
WARPS = {
    Expression.SMILE: (Point.MOUTH_LEFT, (5, 5), (24, 24)),
    Expression.SMALL_SMILE: (Point.MOUTH_LEFT, (3, 3), (24, 24)),
    Expression.PUCKER: (Point.MOUTH_LEFT, (-7, 0), (20, 24)),
    Expression.LOWER_LIP: (Point.LOWER_LIP_OUTER_LEFT, (0, -8), (32, 22)),
}


def webcam_view(data, index=0):
    path = sorted((data / "london" / "neutral_front").glob("*.jpg"))[index]
    return np.ascontiguousarray(cv2.resize(read_image(path), (640, 640), interpolation=cv2.INTER_AREA)[80:560])


def looks_of(rest):
    """A picture for each expression, and for None."""
    face = measure_face(rest, find_faces(rest)[0])
    places, px_per_mm = face.anatomy[:, :2], 1 / face.mm_per_px
    looks = {None: rest, Expression.EYE_CLOSURE: _left_eye_shut(rest, places, px_per_mm)}
    looks[Expression.TIGHT_CLOSURE] = looks[Expression.EYE_CLOSURE]
    looks[Expression.SNARL] = _sneering(rest, places, px_per_mm)
    for expression, (point, (outward, up), radii_mm) in WARPS.items():
        warp = Warp(places[point], np.array([outward, -up]) * px_per_mm, np.multiply(radii_mm, px_per_mm))
        looks[expression] = warp.apply(rest)
    rise = np.array([0, -6 * px_per_mm])
    reach, lid = np.array([24, 30]) * px_per_mm, places[Point.LID_UPPER_LEFT, 1]
    pull = Pull(places[Point.BROW_LEFT] + rise, rise, reach, "plateau", lid)
    return looks | {Expression.BROW_RAISE: pulled(rest, places, [pull])[0]}


def _left_eye_shut(image, places, px_per_mm):
    """The skin above the lashes is drawn down to the lower lid."""
    (x, top), bottom = places[Point.LID_UPPER_LEFT], places[Point.LID_LOWER_LEFT, 1]
    half_width = 0.55 * (places[Point.EYE_OUTER_LEFT, 0] - places[Point.EYE_INNER_LEFT, 0])
    rows, columns = np.indices(image.shape[:2], np.float32)
    for column in range(int(x - half_width) + 1, int(x + half_width)):
        half_gap = (bottom - top) / 2 * (1 - ((column - x) / half_width) ** 2) ** 0.7
        upper, lower = (top + bottom) / 2 - half_gap, (top + bottom) / 2 + half_gap
        knots = [0, upper - 6 * px_per_mm, lower - 3, lower, lower + 1, len(image)]
        sources = [0, upper - 6 * px_per_mm, upper - 3.5, upper - 0.5, lower + 2, len(image)]
        rows[:, column] = np.interp(rows[:, column], knots, sources)
    return cv2.remap(image, columns, rows, cv2.INTER_LINEAR)


def _sneering(image, places, px_per_mm):
    """The upper lip is drawn up on the left, and leaves teeth in its place."""
    rows, columns = np.indices(image.shape[:2], np.float32)
    seam = [Point.MOUTH_RIGHT, Point.LOWER_LIP_INNER_RIGHT, Point.LOWER_LIP_INNER_MIDDLE, Point.LOWER_LIP_INNER_LEFT]
    xs, ys = places[[*seam, Point.MOUTH_LEFT]].T
    beyond_mm = (np.interp(columns, xs, ys) - rows) / px_per_mm
    move_mm = cv2.blur(np.interp(columns, xs, [0, 1, 5, 8, 0]), (9, 1))
    fading = np.clip((26 - beyond_mm) / 14, 0, 1) * (beyond_mm > 0)
    drawn = cv2.remap(image, columns, np.float32(rows + move_mm * px_per_mm * fading), cv2.INTER_LINEAR)
    gap = (beyond_mm > 0) & (beyond_mm < move_mm)
    drawn[gap] = (45, 20, 20)
    drawn[gap & (beyond_mm > 0.4 * move_mm) & (columns % round(6 * px_per_mm) > 0)] = (190, 180, 160)
    return np.where(cv2.dilate(np.uint8(gap), None)[..., None] > 0, cv2.blur(drawn, (3, 3)), drawn)


class Sitter:
    """Goes from one look to the next over a few frames, and so a little after each prompt."""

    def __init__(self, looks, steps=3):
        self._looks, self._steps, self._showing, self._step = looks, steps, None, 0

    def frame(self, status):
        asked = status.expression if status.phase in (Phase.MAKE, Phase.HOLD) else None
        if self._step == 0 and self._showing is not asked:
            self._showing = asked
        else:
            self._step = (
                min(self._step + 1, self._steps) if asked and asked is self._showing else max(self._step - 1, 0)
            )
        share = self._step / self._steps
        return cv2.addWeighted(
            self._looks.get(self._showing, self._looks[None]), share, self._looks[None], 1 - share, 0
        )
