"""Fits face/quality/occlusion.npz on faces with drawn occluders, and scores it on people that it has not seen.

From the Face Research Lab London Set (DeBruine and Jones 2017), Pointing'04 (Gourier, Hall and Crowley 2004) and
the ORL faces (AT&T Laboratories Cambridge).
"""

import argparse
import itertools
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.special import expit

from streamasym.core.normalise import normalise
from streamasym.face.estimator import observe_still
from streamasym.face.landmarks.anatomy import locate_anatomy
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.landmarks.network import crop_around
from streamasym.face.landmarks.points import TRIANGLE, Point
from streamasym.face.measurement.withholding import reason_for_all
from streamasym.face.quality import occlusion
from streamasym.face.quality.eyes import eye_span_px
from tools.data import OUTER_EYE_SPAN_MM
from tools.fitting import perceptron
from tools.synthetic import occluders
from tools.synthetic.lighting import Relief, side_lit
from tools.synthetic.retakes import Take, Takes, noisy, resized

SPAN_PX, PICTURE_PX = 90, 200
EXAMPLES, HIDDEN_UNITS = 18000, 48
# For the eye, the nose, the mouth and the brow. Cover is rare, and a withheld figure is a loss too.
MIN_LOG_ODDS = (3.0, 4.0, 1.5, 2.0)
# For each part and side, the network's points that must be hidden for it to count as covered.
MUST_SEE = np.array(
    [
        [[33, 468, 133], [263, 473, 362]],
        [[129, 98, 49], [358, 327, 279]],
        [[61, 61, 80], [291, 291, 310]],
        [[105, 66, 52], [334, 296, 282]],
    ]
)
CLEAR_KINDS = ("plain", "beard", "palsy", "lids lowered", "jaw dropped", "dark", "small", "side-lit", "lamp")
COVERS = (*occluders.KINDS, "fringe")
CHANCES = {"palsy": 0.4, "lamp": 0.3, "side-lit": 0.08}
_reliefs: dict[bytes, Relief] = {}


@dataclass(frozen=True)
class Example:
    """`hidden` is (parts, 2): 1 where a part is covered on that side, 0 where it is clear, and NaN in between."""

    image: np.ndarray
    points: np.ndarray
    hidden: np.ndarray


def faces(takes: Takes) -> Iterator[Take]:
    """Grey cuts of one size, of the faces whose pose and picture allow figures."""
    for take in itertools.chain(takes.london_fronts(), takes.london_fronts("smiling"), takes.pointing04(), takes.orl()):
        image, points = resized(take.image, take.points, SPAN_PX)
        corner = np.round(points[1] - PICTURE_PX / 2) * [1, 1, 0]
        shift = np.column_stack([np.eye(2), -corner[:2]])
        image = cv2.warpAffine(image, shift, (PICTURE_PX, PICTURE_PX), borderMode=cv2.BORDER_REPLICATE)
        seen = observe_still(take.image, take.points)
        if not reason_for_all(seen.pose, seen.quality, seen.side_light, seen.mm_per_px):
            yield Take(take.person, take.sitting, take.condition, image[..., 1].copy(), (points - corner).astype("f4"))


def example(face: Take, kinds: list[str], other: Take, rng: np.random.Generator) -> Example:
    """The face under each of `kinds`, which are `CLEAR_KINDS` and at most one of `COVERS`."""
    image, points, hidden = face.image, face.points, np.zeros(MUST_SEE.shape[:2])
    if "lamp" in kinds:
        if points.tobytes() not in _reliefs:
            _reliefs[points.tobytes()] = Relief(image, points)
        image = _reliefs[points.tobytes()].under_any_lamp(image, rng)
    if "beard" in kinds:
        image = occluders.bearded(image, points, rng)
    if "jaw dropped" in kinds:
        image, points = occluders.jaw_dropped(image, points, points[:, 1] > points[14, 1] - 0.1, rng)
    if "lids lowered" in kinds:
        image = occluders.lids_lowered(image, points, rng)
    if "palsy" in kinds:
        image, points = occluders.palsied(image, points, rng)
    for kind in set(kinds) & set(COVERS):
        targets = {"mask": [13], "cup": [13], "hair": [468, 473], "sunglasses": [468]}
        at_px = points[rng.choice(targets.get(kind, [13, 13, 61, 291, 1, 468, 473])), :2]
        if kind == "fringe":
            image, opacity = occluders.fringed(image, points, rng)
        else:
            image, opacity = occluders.covered(image, points, kind, at_px, other.image, rng)
        x, y = np.moveaxis(np.clip(points[MUST_SEE, :2].round().astype(int), 0, PICTURE_PX - 1), -1, 0)
        share = cv2.blur(opacity, (7, 7))[y, x].mean(axis=-1)
        hidden = np.where(share > 0.85, 1, np.where(share < 0.05, 0, np.nan))
    if "dark" in kinds:
        image = (255 * rng.uniform(0.35, 0.8) * (image / 255) ** rng.uniform(1, 1.6)).astype(np.uint8)
    if "side-lit" in kinds:
        image = side_lit(image[..., None], points, rng.uniform(2, 15), rng.choice([-1, 1]))[..., 0]
    if "small" in kinds:
        image, points = resized(cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1.5)), points, rng.uniform(30, 70))
    return Example(noisy(image, rng, rng.uniform(0, 3)), points.astype("f4"), hidden)


def edges_of(grey: np.ndarray, anatomy: np.ndarray) -> np.ndarray:
    return occlusion.describe_parts(normalise(np.dstack([grey] * 3), anatomy[TRIANGLE]), anatomy)


def practise(sitters: list[list[Take]], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Edges, labels and the person's index. The points are shaken, to stand for the network's errors."""
    rows = []
    chances = np.sqrt([len(takes) + 4 for takes in sitters])
    for person in rng.choice(len(sitters), EXAMPLES, p=chances / chances.sum()):
        face, other = (takes[rng.integers(len(takes))] for takes in (sitters[person], sitters[person - 1]))
        kinds = [kind for kind in CLEAR_KINDS if rng.random() < CHANCES.get(kind, 0.16)]
        if rng.random() < 0.6:
            kinds.append(rng.choice(COVERS, p=[0.5, 0.06, 0.03, 0.06, 0.06, 0.11, 0.18]))
        made = example(face, kinds, other, rng)
        mm = eye_span_px(made.points) / OUTER_EYE_SPAN_MM
        points = made.points + np.float32(rng.normal(0, mm, 3))
        anatomy = locate_anatomy(made.image, points)
        anatomy += rng.normal(0, 0.8 * mm, anatomy.shape)
        anatomy[Point.PHILTRUM] += rng.normal(0, 1.5 * mm, 3)
        rows.append((edges_of(made.image, anatomy), made.hidden, person))
    edges, hidden, people = map(np.array, zip(*rows, strict=True))
    return edges, hidden, people


def fit(edges: np.ndarray, hidden: np.ndarray) -> occlusion.OcclusionFit:
    layers = []
    for part, least in enumerate(MIN_LOG_ODDS):
        known = np.isfinite(hidden[:, part])
        first, second = _fit_part(edges[:, part][known], hidden[:, part][known])
        layers.append((first[:-1], first[-1], second[:, 0], -least))
    return occlusion.OcclusionFit(*(np.array(layer, np.float32, order="C") for layer in zip(*layers, strict=True)))


def _fit_part(edges: np.ndarray, hidden: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A perceptron whose output is the log odds of being covered."""
    rng = np.random.default_rng(0)
    return perceptron.train(
        np.pad(edges, ((0, 0), (0, 1)), constant_values=1),
        1,
        lambda rows, odds: expit(odds) - hidden[rows, None],
        lambda: rng.integers(len(edges), size=perceptron.BATCH),
        units=HIDDEN_UNITS,
        linear_units=0,
        steps=3000,
        decay=0.3,
        noise=0.4,
    )


def report(sitters: list[list[Take]], fitted: occlusion.OcclusionFit, rng: np.random.Generator) -> None:
    """With the network's own points on each changed picture: how often each part is found covered."""
    finder = FaceFinder()
    print("| | Eye | Nose | Mouth | Brow |")
    for kind in CLEAR_KINDS + COVERS:
        found, truth = [], []
        for takes in sitters * 2:
            made = example(takes[rng.integers(len(takes))], [kind], sitters[rng.integers(len(sitters))][0], rng)
            image = np.dstack([made.image] * 3)
            points = finder.network.infer_both_ways(image, crop_around(made.points)).points
            edges = edges_of(made.image, locate_anatomy(image, points))
            found.append(occlusion.occlusion_scores(edges, fitted).max(axis=1) > 0)
            truth.append(np.nan_to_num(made.hidden).max(axis=1) > 0 if kind in COVERS else np.ones(len(MUST_SEE), bool))
        hits, counts = np.sum(np.logical_and(found, truth), axis=0), np.sum(truth, axis=0)
        print(f"| {kind} |", " | ".join(f"{hit} of {count}" for hit, count in zip(hits, counts, strict=True)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the network's points between runs")
    by_person: dict[str, list[Take]] = {}
    for face in faces(Takes(parser.parse_args().cache)):
        by_person.setdefault(face.person, []).append(face)
    sitters, rng = list(by_person.values()), np.random.default_rng(0)
    cv2.setNumThreads(1)
    edges, hidden, people = practise(sitters, rng)
    np.savez_compressed(occlusion.FIT_FILE, **asdict(fit(edges, hidden)))
    print(f"wrote {occlusion.FIT_FILE.name}; every fourth of its {len(sitters)} people is now held out", flush=True)
    report(sitters[::4], fit(edges[people % 4 > 0], hidden[people % 4 > 0]), rng)


if __name__ == "__main__":
    main()
