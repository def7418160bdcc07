"""Simulated people and photos that do as the door asks. Each gives its next frame for the door's status."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from streamasym.checkpoint.events import DoorStatus
from streamasym.media.images import read_image

WIDTH, HEIGHT = 384, 288
STEP_DEG = 15


def empty_frame() -> np.ndarray:
    return np.full((HEIGHT, WIDTH, 3), 150, np.uint8)


class Obedience:
    """An angle, positive to the subject's left, that follows the door's cue after a reaction time."""

    def __init__(self, most_deg: float, speed_deg_s: float, reaction_s: float) -> None:
        self._most_deg, self._speed_deg_s, self._reaction_s = most_deg, speed_deg_s, reaction_s
        self._cue, self._cued_s, self._time_s = "none", -math.inf, None
        self._goal_deg = self._angle_deg = 0.0

    def angle_deg(self, status: DoorStatus, time_s: float) -> float:
        if status.cue != self._cue:
            self._cue, self._cued_s = status.cue, time_s
        if time_s - self._cued_s >= self._reaction_s:
            self._goal_deg = self._most_deg * {"left": 1, "right": -1}.get(self._cue, 0)
        reach_deg = 0.0 if self._time_s is None else self._speed_deg_s * abs(time_s - self._time_s)
        self._angle_deg += float(np.clip(self._goal_deg - self._angle_deg, -reach_deg, reach_deg))
        self._time_s = time_s
        return self._angle_deg


class Visitor:
    """A person of Pointing'04 (1 to 7), who turns in jumps of 15 degrees with each photo held."""

    def __init__(
        self,
        data: Path,
        person: int = 1,
        series: int = 1,
        *,
        pitch_deg: int = 0,
        most_deg: float = 45,
        speed_deg_s: float = 60,
        reaction_s: float = 0.3,
    ) -> None:
        self._folder = data / "pointing04" / f"Person{person:02d}"
        self._series, self._pitch_deg = series, pitch_deg
        self._head = Obedience(most_deg, speed_deg_s, reaction_s)

    def enrolment_photo(self) -> Path:
        """The frontal photo of the person's other series."""
        return _photo(self._folder, 3 - self._series, 0, 0)

    def picture(self, yaw_deg: int) -> np.ndarray:
        return _read(_photo(self._folder, self._series, self._pitch_deg, yaw_deg)).copy()

    def frame(self, status: DoorStatus, time_s: float) -> np.ndarray:
        return self.picture(STEP_DEG * round(self._head.angle_deg(status, time_s) / STEP_DEG))


@dataclass(frozen=True)
class Hold:
    """How a photo is held. Lengths are in widths of the photo; `bend` is how far its middle stands out of its edges.

    `bend_axis_deg` is 0 for a photo curled about the upright, as a face is.
    """

    most_deg: float = 55.0
    distance: float = 1.5
    bend: float = 0.0
    bend_axis_deg: float = 0.0
    shake: float = 0.01
    noise_level: float = 2.0
    seed: int = 0


class FlatPhoto:
    """A printed picture, turned in true perspective as the door asks. Facing the camera, it is as high as the frame."""

    def __init__(self, picture: np.ndarray, hold: Hold | None = None) -> None:
        self._hold = hold or Hold()
        self._width_px = round(picture.shape[1] * HEIGHT / picture.shape[0])
        self._picture = cv2.resize(picture, (self._width_px, HEIGHT), interpolation=cv2.INTER_AREA)
        self._hand = Obedience(self._hold.most_deg, 70, 0.3)
        self._chance = np.random.default_rng(self._hold.seed)
        self._phases = self._chance.uniform(0, math.tau, 4)

    def frame(self, status: DoorStatus, time_s: float) -> np.ndarray:
        return self.render(self._hand.angle_deg(status, time_s), time_s)

    def render(self, yaw_deg: float, time_s: float = 0.0) -> np.ndarray:
        """Rays from the camera are followed to the sheet, on a grid of every fourth pixel."""
        hold = self._hold
        right, down, pitch, roll = hold.shake * np.sin(self._phases + time_s * np.array([1.1, 1.7, 1.3, 0.9]))
        turn = cv2.Rodrigues(np.array([3 * pitch, 0, 3 * roll]))[0]
        turn = turn @ cv2.Rodrigues(np.array([0, -math.radians(yaw_deg), 0]))[0]
        x, y = np.meshgrid(np.arange(1.5, WIDTH, 4) - (WIDTH - 1) / 2, np.arange(1.5, HEIGHT, 4) - (HEIGHT - 1) / 2)
        rays = np.stack([x, y, np.full_like(x, hold.distance * self._width_px)], axis=-1) / self._width_px @ turn
        eye = -np.array([right, down, hold.distance]) @ turn

        # The sheet is z = 4 bend u^2, with u across the axis of the bend; a ray meets it at the root of a quadratic.
        axis_rad = math.radians(hold.bend_axis_deg)
        across = np.array([math.cos(axis_rad), math.sin(axis_rad), 0])
        curve, start, slope = 4 * hold.bend, eye @ across, rays @ across
        a, b, c = curve * slope**2, 2 * curve * start * slope - rays[..., 2], curve * start**2 - eye[2]
        square = b * b - 4 * a * c
        reach = 2 * c / np.maximum(np.sqrt(np.maximum(square, 0)) - b, 1e-6)
        places = (eye[:2] + reach[..., None] * rays[..., :2]) * self._width_px
        places += [(self._width_px - 1) / 2, (HEIGHT - 1) / 2]
        places[square < 0] = -1e4
        places = cv2.resize(np.clip(places, -1e4, 1e4).astype(np.float32), (WIDTH, HEIGHT))
        seen = cv2.remap(self._picture, places, None, cv2.INTER_LINEAR, borderValue=(150, 150, 150))
        noise = hold.noise_level * self._chance.standard_normal((HEIGHT, WIDTH, 1), np.float32)
        return np.clip(seen + noise, 0, 255).astype(np.uint8)


@cache
def _photo(folder: Path, series: int, pitch_deg: int, yaw_deg: int) -> Path:
    return next(folder.glob(f"person??{series}??{pitch_deg:+d}{-yaw_deg:+d}.jpg"))


_read = cache(read_image)
