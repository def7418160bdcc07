"""Samples of 98 people under many conditions, from which the identity models are fitted and scored.

From the London Set (DeBruine and Jones 2017), Pointing'04 (Gourier, Hall and Crowley 2004) and the ORL faces (AT&T
Laboratories Cambridge). Making them takes minutes, so they are kept in the file that STREAMASYM_CORPUS names, if any.
"""

import os
import pickle
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from joblib import Parallel, delayed

from streamasym.core.arrays import Floats, Pixels
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.landmarks.network import crop_around
from streamasym.face.quality.eyes import eye_span_px
from streamasym.identity.descriptor import NETWORK
from streamasym.identity.matchers.embedding import face_chip
from streamasym.identity.sample import Sample, take_sample
from streamasym.media.images import read_image
from tools.data import data_folder, london, pointing04
from tools.synthetic.lighting import lamp, ramp

FOLDS = 4
Change = Callable[[Pixels, Floats], Pixels]


@dataclass(frozen=True)
class Item:
    """`view` is London's `neutral_front` or `smiling_front`, ORL's `1`-`10`, or Pointing's `series,yaw,pitch`."""

    dataset: str
    person: str
    view: str
    condition: str
    sample: Sample
    embedding: Floats

    @property
    def fold(self) -> int:
        """All of a person's items lie in one fold."""
        number = int(self.person.rpartition("-")[2])
        return number % FOLDS


def blurred(image: Pixels, points: Floats) -> Pixels:
    return cv2.GaussianBlur(image, (0, 0), eye_span_px(points) / 55)


def grey(image: Pixels, _: Floats) -> Pixels:
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def dim(image: Pixels, _: Floats) -> Pixels:
    """A dark, warm, noisy webcam picture."""
    noise = np.random.default_rng(zlib.crc32(image.tobytes())).normal(0, 4, image.shape)
    return np.clip(image * [0.45, 0.38, 0.28] + noise, 0, 255).astype(np.uint8)


# The span between the outer eye corners to which the photo is shrunk, if it is larger, and what is then done to it.
CONDITIONS: dict[str, tuple[float, Change | None]] = {
    "clean": (np.inf, None),
    "ramp_left": (150, partial(ramp, side=1, darkest=0.45, width=1.8)),
    "ramp_right": (150, partial(ramp, side=-1, darkest=0.35, width=0.7)),
    "lamp_left": (150, partial(lamp, side=1, angle_deg=45, ambient=0.3)),
    "lamp_right": (150, partial(lamp, side=-1, angle_deg=60, ambient=0.12)),
    "blurred": (120, blurred),
    "dim": (100, dim),
    "small": (55, None),
    "small_grey": (46, grey),
}


@cache
def _finder() -> FaceFinder:
    return FaceFinder()


def _items(dataset: str, number: int, view: str, path: Path, conditions: list[str]) -> list[Item]:
    photo, items = read_image(path), []
    for face in _finder().find(photo)[:1]:
        for condition in conditions:
            span_px, change = CONDITIONS[condition]
            scale = min(1, span_px / eye_span_px(face.points))
            image = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            points = (face.points + 0.5) * np.float32(scale) - 0.5
            image = change(image, points) if change else image
            sample = take_sample(image, _finder().refine(image, crop_around(points)).points)
            items.append(
                Item(dataset, f"{dataset}-{number}", view, condition, sample, NETWORK.embed(face_chip(sample)))
            )
    return items


def _photos() -> Iterator[tuple[str, int, str, Path, list[str]]]:
    for view in ("neutral_front", "smiling_front"):
        for number, path in enumerate(london(view).values()):
            yield "london", number, view, path, list(CONDITIONS)
    for photo in pointing04():
        turn = (abs(photo.yaw_deg), abs(photo.pitch_deg))
        if turn in ((0, 0), (15, 0), (30, 0), (0, 15)):
            conditions = list(CONDITIONS) if turn == (0, 0) else ["clean"]
            yield (
                "pointing04",
                int(photo.person),
                f"{photo.series},{photo.yaw_deg},{photo.pitch_deg}",
                photo.path,
                conditions,
            )
    for path in sorted((data_folder() / "orl").glob("s*/*.pgm")):
        lit = ["ramp_left", "lamp_right"] if path.stem in ("1", "2") else []
        yield "orl", int(path.parent.name[1:]), path.stem, path, ["clean", *lit]


def yale() -> list[Item]:
    """People under real lamps (Belhumeur, Hespanha and Kriegman 1997), on whom nothing is fitted. Copies count once."""
    paths = {path.read_bytes(): path for path in sorted((data_folder() / "yale").glob("*.gif"))}.values()
    return [item for path in paths for item in _items("yale", int(path.stem[7:9]), path.stem[10:], path, ["clean"])]


@cache
def corpus() -> list[Item]:
    kept = os.environ.get("STREAMASYM_CORPUS")
    if kept and Path(kept).exists():
        return pickle.loads(Path(kept).read_bytes())
    items = [item for part in Parallel(-1)(delayed(_items)(*photo) for photo in _photos()) for item in part]
    if kept:
        Path(f"{kept}.partial").write_bytes(pickle.dumps(items))
        Path(f"{kept}.partial").replace(kept)
    return items
