"""The faces on which the model of the moving face is fitted: rendered heads with exact truth, and real photos."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from streamasym.core.crop import Crop
from streamasym.demo.head import expression
from streamasym.demo.rendering import Appearance, Camera, Renderer, Shot
from streamasym.face.landmarks.finder import thread_finder
from streamasym.face.landmarks.network import crop_around
from streamasym.face.landmarks.points import OUTWARD, Point
from streamasym.face.measurement.known_size import UNKNOWN_SIZE
from streamasym.face.movement.series import FaceSeries, sample_of
from streamasym.face.observation import Observation, TrackedFace
from streamasym.face.quality.pose import Pose
from streamasym.face.still import find_faces, measure_face
from streamasym.media.images import read_image
from streamasym.pipeline.processor import process_source
from streamasym.pipeline.results import observations
from streamasym.pipeline.settings import RunSettings
from tools.data import data_folder, london, pointing04
from tools.synthetic.exposure import Exposure
from tools.synthetic.expressions import MOUTH, UPPER_FACE, drawn_droop, drawn_expression, together
from tools.synthetic.heads import london_head
from tools.synthetic.movements import BROW_RISE_MM, WARPED, brows_raised, measured, webcam_view
from tools.synthetic.warps import Warp
from tools.synthetic.weakness import held_halves

Kept = TypeVar("Kept")
# The yaw and pitch at rest, and in the expression.
POSES = {
    "frontal": [((0, 0), (0, 0))],
    "held turned by 15 degrees": [((15, 0), (15, 0))],
    "held tipped by 15 degrees": [((0, -15), (0, -15)), ((0, 15), (0, 15))],
    "turning by 10 degrees": [((0, 0), (-10, 0))],
    "turning or nodding by 15 degrees": [((0, 0), (15, 0)), ((0, 0), (0, -15))],
}
HALF_STRENGTHS = [(0.8, 0.4), (0.4, 0.8)]
SITTINGS_PER_HEAD, RESTS, EXPRESSIONS = 4, 8, 32
MOUTH_SHARES = {"": 4, "smile": 3, "smile open": 3, "pucker": 1.5, "snarl": 2, "aside": 0.5}
UPPER_SHARES = {"": 6, "brow_raise": 3}
"""How often each is drawn, where that is not once. The empty name leaves that part of the face at rest."""


@dataclass(frozen=True)
class Picture:
    """A face as it was found. Of a rendered one, the true places and scale are known.

    `made` names the expression of the upper face and of the mouth, and `sides` has each one's right and left strength.
    """

    image: np.ndarray
    points: np.ndarray
    made: tuple[str, str] = ("", "")
    sides: tuple[tuple[float, float], ...] = ((0, 0), (0, 0))
    true_mm: np.ndarray | None = None
    px_per_mm: float = np.nan


class Kind(Enum):
    RENDERED = "rendered"
    WARPED = "warped"
    TURNED = "turned"
    SMILING = "smiling"


@dataclass(frozen=True)
class Sitting:
    """Measured `Picture`s of one person, with a row for each. `true_mm` is across and down the face."""

    kind: Kind
    person: str
    faces: list[Observation]
    made: list[tuple[str, str]]
    sides: np.ndarray
    true_mm: np.ndarray
    px_per_mm: np.ndarray
    rests_first: bool = True

    @classmethod
    def of(cls, kind: Kind, person: str, pictures: Iterable[Picture], rests_first: bool = True) -> "Sitting":
        faces, rows = [], []
        for each in pictures:
            face = measure_face(each.image, TrackedFace(0, each.points), faces[0].size if faces else UNKNOWN_SIZE)
            faces.append(Observation(**{name: getattr(face, name) for name in Observation.__struct_fields__}))
            true_mm = np.zeros((len(Point), 2)) if each.true_mm is None else each.true_mm[:, :2]
            rows.append((each.made, each.sides, true_mm, each.px_per_mm))
        made, *numbers = zip(*rows, strict=True)
        return cls(kind, person, faces, list(made), *map(np.array, numbers), rests_first)


def sittings(cache: Path) -> list[Sitting]:
    """All of them. They take about a quarter of an hour to make, and are kept in `cache`."""
    makers = {}
    for person in london("neutral_front"):
        for number in range(SITTINGS_PER_HEAD):
            makers[Kind.RENDERED, person, number] = partial(rendered_sitting, person, number)
        for number, view in enumerate(("neutral_front", "smiling_front")):
            makers[Kind.WARPED, person, number] = partial(warped_sitting, person, view)
        makers[Kind.WARPED, person, 2] = partial(halves_sitting, person)
        makers[Kind.SMILING, person, 0] = partial(london_sitting, person)
    for person, series in sorted({(photo.person, photo.series) for photo in pointing04()}):
        makers[Kind.TURNED, f"p{person}", series] = partial(pointing_sitting, person, series)

    def made(kind: Kind, person: str, number: int) -> Sitting:
        return Sitting.of(kind, person, makers[kind, person, number](), kind is not Kind.WARPED or number == 0)

    return [kept(cache / f"{key[0].value} {key[1]} {key[2]}.pickle", partial(made, *key)) for key in makers]


def plain_cases(cache: Path, person: str) -> dict[str, list[Sitting]]:
    """A healthy head in a good picture, as in most exams. They serve for the errors, and not for the model."""
    return kept(cache / f"cases {person}.pickle", partial(_plain_cases, person))


def _plain_cases(person: str) -> dict[str, list[Sitting]]:
    """For each kind of case, sittings of a rest, a smile and a brow raise."""
    renderer, random = Renderer(london_head(person), Camera((420, 460), 1.7, 600, (0, -25))), np.random.default_rng(0)

    def picture(name: str, angles: tuple[float, float], sides: tuple[float, float] = (1, 1)) -> Picture:
        shot = renderer.render(
            expression(name, *sides) if name else {}, Pose(*angles, 0), shift_mm=(-angles[0], angles[1], 0)
        )
        made = (name, "") if name == "brow_raise" else ("", name)
        return picture_of(shot, Exposure(noise_levels=1).apply(shot.image, random), made)

    def sitting(rest: tuple, moved: tuple, sides: tuple[float, float] = (1, 1)) -> Sitting:
        return Sitting.of(
            Kind.RENDERED,
            person,
            [picture("", rest), *(picture(name, moved, sides) for name in ("smile", "brow_raise"))],
        )

    cases = {kind: [sitting(*pair) for pair in pairs] for kind, pairs in POSES.items()}
    return cases | {"one side at half strength": [sitting((0, 0), (0, 0), sides) for sides in HALF_STRENGTHS]}


def clips(cache: Path, pattern: str) -> dict[str, FaceSeries]:
    """The first face of each clip that matches in the data folder, tracked as `exam` does it and kept in `cache`."""

    def followed(path: Path) -> list[tuple[Observation, int, float]]:
        results = process_source(RunSettings(path, both_ways=True))
        return [(observations(each.faces)[0], each.frame, each.time_s) for each in results if each.faces]

    found = {
        path.stem: kept(cache / f"clip {path.stem}.pickle", partial(followed, path))
        for path in sorted(data_folder().glob(pattern))
    }
    return {name: FaceSeries.of([sample_of(*each) for each in frames]) for name, frames in found.items() if frames}


def is_held_out(person: str, every: int = 3) -> bool:
    """Whether a person is left for scoring: one of `every` in London's, Pointing'04's or `pedfe`'s order."""
    people = list(london("neutral_front"))
    place = people.index(person) if person in people else int(person[1:]) if person[0] == "p" else int(person) // 2
    return place % every == 1


def rendered_sitting(person: str, number: int) -> Iterator[Picture]:
    """One head before one camera, often with a droop. It rests in the first `RESTS` pictures."""
    random = np.random.default_rng([int(person), number])
    px_per_mm = random.uniform(0.9, 1.6)
    camera = Camera((round(250 * px_per_mm), round(280 * px_per_mm)), px_per_mm, 350 * 4 ** random.random(), (0, -25))
    look = replace(Appearance.drawn(random), sclera=random.uniform(0.9, 1.3), lamp_share=random.uniform(0.1, 0.5))
    renderer = Renderer(london_head(person, number if number % 2 else None), camera, look)
    exposure = Exposure(random.uniform(0.6, 1.1), 1.0, random.uniform(0, 0.9), random.uniform(0, 3))
    droop = drawn_droop(random.integers(2), random) if number % 4 == 3 else {}
    held_deg = random.normal(0, (5, 7, 3))
    for count in range(RESTS + EXPRESSIONS):
        made = (
            ("", "")
            if count < RESTS
            else (_drawn(UPPER_FACE, UPPER_SHARES, random), _drawn(MOUTH, MOUTH_SHARES, random))
        )
        sides = tuple(_strengths(random) if name else (0.0, 0.0) for name in made)
        weights = together(
            droop, *(drawn_expression(name, own, random) for name, own in zip(made, sides, strict=True) if name)
        )
        restless = 0.0 if count == 0 else random.choice([0.2, 1.0, 1.4])
        pose = Pose(*np.clip(held_deg + restless * random.normal(0, (8, 7, 3)), -28, 28))
        gaze_deg = random.normal(0, (7, 4)) - random.integers(2) * np.array([pose.yaw_deg, pose.pitch_deg])
        shift_mm = restless * random.normal(0, (4, 4, 0.04 * camera.distance_mm)) - (
            1.2 * pose.yaw_deg,
            -pose.pitch_deg,
            0,
        )
        shot = renderer.render(weights, pose, gaze_deg, shift_mm)
        yield replace(picture_of(shot, exposure.apply(shot.image, random), made), sides=sides)


def picture_of(shot: Shot, image: np.ndarray, made: tuple[str, str]) -> Picture:
    """The network is told roughly where the face is, which saves the detector's time."""
    right, left = shot.anatomy_px[:2]
    across, network = (left - right) / np.linalg.norm(left - right), thread_finder().network
    middle = (right + left) / 2 + 22 * shot.px_per_mm * np.array([-across[1], across[0]])
    first = network.infer(image, Crop(*middle, 255 * shot.px_per_mm, np.arctan2(*across[::-1])))
    points = network.infer_both_ways(image, first.crop).points
    return Picture(image, points, made, true_mm=shot.anatomy_mm, px_per_mm=shot.px_per_mm)


def london_sitting(person: str) -> Iterator[Picture]:
    """A real face at rest, and smiling."""
    for view, made in (("neutral_front", ""), ("smiling_front", "smile")):
        yield _photo(london(view)[person], made=("", made), sides=((0, 0), (bool(made),) * 2))


def warped_sitting(person: str, view: str) -> Iterator[Picture]:
    """A real photo, and then with one part at a time warped by a known amount while all else stays."""
    random = np.random.default_rng(int(person))
    image = cv2.resize(
        read_image(london(view)[person])[150:1275, 225:1125], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
    )
    face = measure_face(image, find_faces(image)[0])
    px_per_mm, (right, left) = 1 / face.mm_per_px, face.anatomy[:2, :2]
    cos, sin = (left - right) / np.linalg.norm(left - right)
    cases = [(image, face.anatomy[:, :2])]
    for point, move_mm, radii_mm in (*WARPED.values(), WARPED["smile"]):
        side = int(random.integers(2))
        # A smiling photo's corner is taken back toward rest.
        way = -1 if view.startswith("smiling") and point == Point.MOUTH_RIGHT else 1
        shift_mm = (way * random.uniform(0.6, 1.3) * np.array(move_mm) + random.normal(0, 0.7, 2)) * (2 * side - 1, -1)
        warp = Warp(face.anatomy[point + side, :2], shift_mm * px_per_mm, np.multiply(radii_mm, px_per_mm))
        cases.append((warp.apply(image), warp.move(face.anatomy[:, :2])))
    for sides in ([int(random.integers(2))], [0, 1]):
        raised = face.anatomy[:, :2].copy()
        raised[np.add.outer([Point.BROW_RIGHT, Point.BROW_TOP_RIGHT], sides).ravel(), 1] -= BROW_RISE_MM * px_per_mm
        cases.append((brows_raised(face, sides), raised))
    names = [("", ""), *(("", name) for name in (*WARPED, "smile")), *[("brow_raise", "")] * 2]
    for made, (picture, places_px) in zip(names, cases, strict=True):
        picture = Exposure(noise_levels=2).apply(picture, random)
        points = thread_finder().network.infer_both_ways(picture, crop_around(face.points)).points
        yield Picture(
            picture, points, made, true_mm=places_px @ [[cos, -sin], [sin, cos]] / px_per_mm, px_per_mm=px_per_mm
        )


def halves_sitting(person: str) -> Iterator[Picture]:
    """A real smile with its right half held at rest, and then its left. Each half is where its own photo has it."""
    rest, smile = (measured(webcam_view(person, name)) for name in ("neutral", "smiling"))
    laid, *pictures = held_halves(rest.image, rest.points, smile.image, smile.points, by_eye_corners=True)
    resting, px_per_mm = measured(laid).anatomy[:, :2], 1 / smile.mm_per_px
    for held, picture in zip((-1, 1), pictures, strict=True):
        places_px = resting + (1 - held * OUTWARD[:, None]) / 2 * (smile.anatomy[:, :2] - resting)
        points = thread_finder().network.infer_both_ways(picture, crop_around(smile.points)).points
        yield Picture(picture, points, true_mm=places_px / px_per_mm, px_per_mm=px_per_mm)


def pointing_sitting(person: str, series: int) -> Iterator[Picture]:
    """A real, still face: frontal, and then turned and tipped by a nominal 15 degrees."""
    photos = [each for each in pointing04() if (each.person, each.series) == (person, series)]
    for photo in sorted(photos, key=lambda each: (abs(each.yaw_deg) + abs(each.pitch_deg), each.pitch_deg != 0)):
        if max(abs(photo.yaw_deg), abs(photo.pitch_deg)) <= 15:
            yield _photo(photo.path)


def kept(path: Path, compute: Callable[[], Kept]) -> Kept:
    """What `compute` gives, which is kept in `path` between runs."""
    if not path.exists():
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())


def _photo(path: Path, **truth) -> Picture:
    image = read_image(path)
    return Picture(image, find_faces(image)[0].points, **truth)


def _drawn(names: dict, shares: dict[str, float], random: np.random.Generator) -> str:
    odds = np.array([shares.get(name, 1.0) for name in ("", *names)])
    return str(random.choice(["", *names], p=odds / odds.sum()))


def _strengths(random: np.random.Generator) -> tuple[float, float]:
    """Half of the expressions are nearly even, and the others have a weak or a still side."""
    strength = random.uniform(0.3, 1) if random.random() < 0.5 else 1.0
    lesser = random.uniform(0.8, 1) if random.random() < 0.55 else max(random.uniform(-0.3, 0.8), 0)
    return tuple(strength * random.permutation([1, lesser]))
