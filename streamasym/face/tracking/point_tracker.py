"""Follows three points given on the first frame, as Liu et al. 2001 do in section 2.1.

The paper's authors corrected the tracks by hand. Here the first frame corrects them, and the track ends when
they can no longer be trusted. All work is done on small patches in which the face has a fixed place and size.
"""

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Mask, Pixels
from streamasym.core.crop import transform, warp_filtered
from streamasym.face.landmarks.by_hand import check_triangle, drop_of, face_from_triangle, right_eye_first
from streamasym.face.landmarks.network import crop_around
from streamasym.face.observation import TrackedFace
from streamasym.face.tracking.continuity import Appearance, Continuity, appearance_of

# Lengths are in the patch's pixels, of which a face takes about one per millimetre.
PATCH_PX = 192
PATCH_TRIANGLE = np.array([[79.5, 76.0], [111.5, 76.0], [95.5, 126.0]])
FACE = np.s_[56:140, 56:136]
FACE_GRID = np.mgrid[63.5:128:8, 60:133:8].reshape(2, -1).T
WINDOW_PX, POINT_WINDOW_PX, LIKENESS_WINDOW_PX = 21, 11, 15
# Where each point's window lies: off the nose, which is nearer to the camera and moves further in a turn.
WINDOWS = PATCH_TRIANGLE + np.array([[-4, 0], [4, 0], [0, 0]])
MAX_ROUND_TRIP_PX = 1.0
MAX_STRAY_PX = 3.0
MIN_FOLLOWED_SHARE = 0.3
MAX_CORRECTION_PX = 6.0

# Likenesses are correlations of patches.
MIN_LIKE_LAST = 0.7
MIN_LIKE_FIRST = 0.35
# A point counts as hidden from when it falls below the first likeness until it passes the second.
HIDDEN_BELOW, SEEN_AGAIN_ABOVE = 0.35, 0.6
ANCHOR_FROM, ANCHOR_FULLY = 0.85, 0.97
# Beyond this stretch of the first triangle, the head has turned so far that the nose hides an eye corner.
MAX_STRETCH = 1.6
# In squared grey levels; keeps the noise on a flat patch from being taken for texture.
FLAT_ENERGY = 9.0


class PointTracker:
    """The same frames give the same face. There is none while a point is hidden, nor ever after a loss or a cut."""

    left_faces_out = False

    def __init__(self, triangle: Floats) -> None:
        self._given = np.array(triangle, float)
        self._track: _Track | None = None
        self._started = False

    def warm_up(self) -> None:
        """Run every step once, so that the first frame costs no more than the next."""
        noise = np.random.default_rng(0).integers(0, 256, (PATCH_PX, PATCH_PX, 3), np.uint8)
        _Track(noise, PATCH_TRIANGLE).follow(noise)

    def step(self, image: Pixels, time_s: float) -> list[TrackedFace]:
        """The face in the next frame, or none. InputError if the points do not fit the first frame."""
        image = np.ascontiguousarray(image)
        if not self._started:
            check_triangle(self._given, image.shape[1], image.shape[0])
            self._track, self._started = _Track(image, right_eye_first(self._given)), True
        elif self._track and not self._track.follow(image):
            self._track = None
        return [face_from_triangle(self._track.triangle)] if self._track and self._track.in_sight else []


class _Track:
    def __init__(self, image: Pixels, triangle: Floats) -> None:
        self.triangle, self._first_drop = triangle, drop_of(triangle)
        self._first = self._last = _patch(image, triangle)
        self._continuity = Continuity(_appearance(image, triangle))
        self.in_sight = True

    def follow(self, image: Pixels) -> bool:
        """Move the triangle to the next frame. False if the face is not there."""
        moved = self._moved(image)
        if moved is None or _likeness(self._last[FACE], (patch := _patch(image, moved))[FACE]) < MIN_LIKE_LAST:
            return False
        triangle = transform(_anchored(self._first, patch), _placing(moved))
        inside = ((triangle >= -0.5) & (triangle <= np.array(image.shape[1::-1]) - 0.5)).all()
        if not inside or not 1 / MAX_STRETCH < drop_of(triangle) / self._first_drop < MAX_STRETCH:
            return False
        self.triangle, self._last = triangle, _patch(image, triangle)
        least = min(_likeness(_around(self._first, point), _around(self._last, point)) for point in WINDOWS)
        self.in_sight = least > (HIDDEN_BELOW if self.in_sight else SEEN_AGAIN_ABOVE)
        like_first = _likeness(self._first[FACE], self._last[FACE]) >= MIN_LIKE_FIRST
        return like_first and self._continuity.continues(_appearance(image, triangle))

    def _moved(self, image: Pixels) -> Floats | None:
        """Each point goes by its own flow if that agrees with the face around it, and otherwise with the face."""
        patch = _patch(image, self.triangle)
        ends, sure = _flow(self._last, patch, FACE_GRID, WINDOW_PX, levels=3)
        if sure.mean() < MIN_FOLLOWED_SHARE:
            return None
        motion, agreeing = cv2.estimateAffine2D(FACE_GRID[sure], ends[sure], ransacReprojThreshold=MAX_STRAY_PX)
        if motion is None or agreeing.sum() < MIN_FOLLOWED_SHARE * len(FACE_GRID):
            return None
        carried = transform(transform(PATCH_TRIANGLE, motion), _placing(self.triangle))
        ends, sure = _point_flow(self._last, _patch(image, carried))
        sure &= np.linalg.norm(ends - PATCH_TRIANGLE, axis=1) < MAX_STRAY_PX
        return transform(np.where(sure[:, None], ends, PATCH_TRIANGLE), _placing(carried))


def _appearance(image: Pixels, triangle: Floats) -> Appearance:
    points = face_from_triangle(triangle).points
    return appearance_of(image, points, crop_around(points))


def _anchored(first: Pixels, patch: Pixels) -> Floats:
    """The points in the patch, each drawn to where the first frame puts it, as far as it still looks the same."""
    ends, sure = _point_flow(first, patch)
    points, shifts = PATCH_TRIANGLE.copy(), ends - PATCH_TRIANGLE
    sure &= np.linalg.norm(shifts, axis=1) < MAX_CORRECTION_PX
    for index in np.flatnonzero(sure):
        likeness = _likeness(_around(first, WINDOWS[index]), _around(patch, WINDOWS[index] + shifts[index]))
        points[index] += np.interp(likeness, (ANCHOR_FROM, ANCHOR_FULLY), (0, 1)) * shifts[index]
    return points


def _point_flow(before: Pixels, after: Pixels) -> tuple[Floats, Mask]:
    ends, sure = _flow(before, after, WINDOWS, POINT_WINDOW_PX, levels=0)
    return PATCH_TRIANGLE + ends - WINDOWS, sure


def _flow(before: Pixels, after: Pixels, starts: Floats, window_px: int, levels: int) -> tuple[Floats, Mask]:
    """Pyramidal Lucas-Kanade: where the points go, and which of them come back when followed the other way."""

    def follow(source: Pixels, target: Pixels, points: Floats) -> tuple[Floats, Mask]:
        points = np.ascontiguousarray(points, np.float32)
        window = window_px, window_px
        ends, found, _ = cv2.calcOpticalFlowPyrLK(
            source, target, points, points.copy(), winSize=window, maxLevel=levels
        )
        return ends, found[:, 0] > 0

    ends, went = follow(before, after, starts)
    returns, came = follow(after, before, ends)
    return ends.astype(float), went & came & (np.linalg.norm(returns - starts, axis=1) < MAX_ROUND_TRIP_PX)


def _placing(triangle: Floats) -> Floats:
    """The 2x3 map from the patch to the image."""
    return np.linalg.solve(np.column_stack([PATCH_TRIANGLE, np.ones(3)]), triangle).T


def _patch(image: Pixels, triangle: Floats) -> Pixels:
    """The face in grey with its local brightness and contrast evened, since flow assumes that neither changes."""
    picture = warp_filtered(image, _placing(triangle), (PATCH_PX, PATCH_PX), most=3)
    grey = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), 1.0)
    detail = grey - cv2.blur(grey, (31, 31))
    contrast = np.sqrt(cv2.blur(detail * detail, (41, 41)) + FLAT_ENERGY)
    return np.clip(128 + 40 * detail / contrast, 0, 255).astype(np.uint8)


def _around(patch: Pixels, point: Floats) -> Pixels:
    return cv2.getRectSubPix(patch, (LIKENESS_WINDOW_PX,) * 2, (float(point[0]), float(point[1])))


def _likeness(first: Pixels, second: Pixels) -> float:
    """Zero if either is flat."""
    one, other = first - first.mean(), second - second.mean()
    return float((one * other).sum() / (np.sqrt((one * one).sum() * (other * other).sum()) + 1))
