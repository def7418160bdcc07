"""Pictures of one face under other conditions: real head turns, and degraded copies of studio photos.

From the Face Research Lab London Set (DeBruine and Jones 2017) and Pointing'04 (Gourier, Hall and Crowley 2004).
"""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.landmarks.network import crop_around
from streamasym.face.landmarks.points import Point
from streamasym.face.quality.eyes import eye_span_px
from streamasym.media.images import read_image
from tools.data import OUTER_EYE_SPAN_MM, data_folder, hand_anatomy, london, pointing04
from tools.synthetic.lighting import Relief, side_lit
from tools.synthetic.warps import Warp

WEBCAM_SPAN_PX = 120
SENSOR_NOISE_LEVELS = 3.0
# A side lamp's angle from the camera, and the share of light that reaches its shadows.
LAMPS = ((40, 0.15), (60, 0.06), (75, 0.03))
# The point, its shift and the warp's radii, in mm along the picture's axes.
MOVES = {
    "brow down 4 mm": (Point.BROW_LEFT, (0, 4), (34, 12)),
    "upper lid down 2 mm": (Point.LID_UPPER_LEFT, (0, 2), (15, 5)),
    "outer eye corner down 2 mm": (Point.EYE_OUTER_LEFT, (0, 2), (11, 12)),
    "nose wing out 2 mm": (Point.NOSE_WING_LEFT, (2, 0), (14, 20)),
    "mouth corner down 5 mm": (Point.MOUTH_LEFT, (0, 5), (22, 22)),
    "mouth corner out 5 mm": (Point.MOUTH_LEFT, (5, 0), (22, 22)),
    "chin aside 5 mm": (Point.CHIN, (5, 0), (75, 36)),
    "jaw and mouth aside 5 mm": (Point.CHIN, (5, 0), (220, 75)),
}


@dataclass(frozen=True)
class Take:
    """A picture and the network's points. The takes of one `sitting` show one face; the first is the best."""

    person: str
    sitting: str
    condition: str
    image: Pixels
    points: Floats


def known_warp(name: str, placed_px: Floats, points: Floats) -> Warp:
    """One of `MOVES`, for a face with these hand-placed points and these of the network."""
    (point, shift_mm, radii_mm), px_per_mm = MOVES[name], eye_span_px(points) / OUTER_EYE_SPAN_MM
    return Warp(placed_px[point], np.multiply(shift_mm, px_per_mm), np.multiply(radii_mm, px_per_mm))


def resized(image: Pixels, points: Floats, span_px: float) -> tuple[Pixels, Floats]:
    """Shrunk until the outer eye corners lie `span_px` apart."""
    scale = span_px / eye_span_px(points)
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), (points + 0.5) * scale - 0.5


def cut_out(take: Take, span_px: float, placed_px: Floats) -> tuple[Take, Floats]:
    """The face alone, shrunk until the outer eye corners lie `span_px` apart, and where that takes `placed_px`."""
    image, points = resized(take.image, take.points, span_px)
    left, top = np.maximum(points[mesh.NOSE_TIP, :2] - 1.5 * span_px, 0).astype(int)
    image = image[top : top + round(3 * span_px), left : left + round(3 * span_px)].copy()
    placed_px = (placed_px + 0.5) * span_px / eye_span_px(take.points) - 0.5 - (left, top)
    return replace(take, image=image, points=points - np.float32((left, top, 0))), placed_px


def noisy(image: Pixels, rng: np.random.Generator, levels: float = SENSOR_NOISE_LEVELS) -> Pixels:
    """With Gaussian noise in each channel."""
    return np.clip(image + levels * rng.standard_normal(image.shape, np.float32) + 0.5, 0, 255).astype(np.uint8)


def degraded(image: Pixels, points: Floats, rng: np.random.Generator) -> Iterator[tuple[str, Pixels, Floats]]:
    """Small, blurred and side-lit copies, each with sensor noise and JPEG loss, and where the face lies in them."""

    def filmed(pixels: Pixels) -> Pixels:
        return np.asarray(cv2.imdecode(cv2.imencode(".jpg", noisy(pixels, rng), [cv2.IMWRITE_JPEG_QUALITY, 85])[1], 1))

    for span_px in (WEBCAM_SPAN_PX, 70, 45, 30):
        small, moved = resized(image, points, span_px)
        yield f"eye span {span_px} px", filmed(small), moved
    small, moved = resized(image, points, WEBCAM_SPAN_PX)
    for blur_mm in (1, 2, 3):
        blurred = cv2.GaussianBlur(small, (0, 0), blur_mm * WEBCAM_SPAN_PX / OUTER_EYE_SPAN_MM)
        yield f"blur {blur_mm} mm", filmed(blurred), moved
    for ratio in (2, 5, 20):
        yield f"side light {ratio}:1", filmed(side_lit(small, moved, ratio, rng.choice([-1, 1]))), moved
    relief = Relief(small, moved)
    for angle_deg, ambient in LAMPS:
        bearing_deg = rng.choice([0, 180]) + rng.normal(0, 15)
        gain = relief.light(bearing_deg=bearing_deg, angle_deg=angle_deg, ambient=ambient)
        yield f"lamp at {angle_deg} degrees", filmed(np.clip(small * gain[..., None], 0, 255).astype(np.uint8)), moved


class Takes:
    """With a `cache` folder, the network's points are kept between runs."""

    def __init__(self, cache: Path | None = None) -> None:
        self._finder, self._cache = FaceFinder(), cache
        if cache:
            cache.mkdir(parents=True, exist_ok=True)

    def london_fronts(self, expression: str = "neutral") -> Iterator[Take]:
        for person, path in london(f"{expression}_front").items():
            yield from self._photo(path, person, f"{person} {expression}", "studio")

    def london(self) -> Iterator[Take]:
        """Each front view, then its three-quarter views and, if neutral, its degraded copies."""
        for expression in ("neutral", "smiling"):
            for front in self.london_fronts(expression):
                yield front
                for side in ("left", "right"):
                    path = london(f"{expression}_{side}_3quarter")[front.person]
                    yield from self._photo(path, front.person, front.sitting, "three-quarter")
                if expression == "neutral":
                    yield from self.copies(front)

    def copies(self, front: Take) -> Iterator[Take]:
        for condition, image, near in degraded(front.image, front.points, np.random.default_rng(int(front.person))):
            points = self._points(f"{front.sitting} {condition}", partial(self._settle, image, near))
            yield Take(front.person, front.sitting, condition, image, points)

    def moved(self, front: Take) -> Iterator[tuple[Take, np.ndarray]]:
        """The photo under each of `MOVES`, and where that takes its hand-placed points."""
        placed = hand_anatomy(front.person)
        for name in MOVES:
            warp = known_warp(name, placed, front.points)
            image = warp.apply(front.image)
            points = self._points(f"{front.sitting} {name}", partial(self._settle, image, front.points))
            yield Take(front.person, front.sitting, name, image, points), warp.move(placed)

    def pointing04(self, furthest_deg: int = 30) -> Iterator[Take]:
        """Pan and tilt within `furthest_deg`; each series starts with its frontal photo."""
        for photo in sorted(pointing04(), key=lambda p: (p.person, p.series, abs(p.yaw_deg) + abs(p.pitch_deg))):
            if max(abs(photo.yaw_deg), abs(photo.pitch_deg)) <= furthest_deg:
                condition = "turned" if photo.yaw_deg or photo.pitch_deg else "frontal"
                yield from self._photo(photo.path, f"p{photo.person}", f"p{photo.person} {photo.series}", condition)

    def orl(self, every: int = 1) -> Iterator[Take]:
        """Each photo, given the margin that the tight crop lacks."""
        for path in sorted((data_folder() / "orl").glob("*/*.pgm"))[::every]:
            image = np.pad(read_image(path), ((40, 40), (50, 50), (0, 0)), mode="edge")
            points = self._points(f"{path.parent.name} {path.stem}", partial(self._find, image))
            if len(points):
                yield Take(path.parent.name, path.parent.name, "grey", image, points)

    def yale(self) -> Iterator[Take]:
        """The Yale Face Database (Belhumeur, Hespanha and Kriegman 1997), which serves only to test."""
        for path in sorted((data_folder() / "yale").glob("*.gif")):
            person, condition = path.stem.split(".")
            yield from self._photo(path, person, person, condition)

    def changed(self, take: Take, condition: str, image: Pixels) -> Take:
        """A take of a changed picture, whose face lies where it did."""
        settle = partial(self._settle, image, take.points)
        points = self._points(f"{take.sitting} {condition} {zlib.crc32(image.tobytes()):x}", settle)
        return Take(take.person, take.sitting, condition, image, points)

    def _photo(self, path: Path, person: str, sitting: str, condition: str) -> Iterator[Take]:
        image = read_image(path)
        points = self._points(path.stem, partial(self._find, image))
        if len(points):
            yield Take(person, sitting, condition, image, points)

    def _find(self, image: Pixels) -> Floats:
        found = self._finder.far.detect(image)
        return self._finder.refine(image, found[0].crop).points if found else np.zeros((0, 3), np.float32)

    def _settle(self, image: Pixels, near: Floats) -> Floats:
        return self._finder.refine(image, crop_around(near)).points

    def _points(self, name: str, compute: Callable[[], Floats]) -> Floats:
        if not self._cache:
            return compute()
        path = self._cache / f"{name.replace(':', ' to ')}.npy"
        if not path.exists():
            np.save(path, compute())
        return np.load(path)
