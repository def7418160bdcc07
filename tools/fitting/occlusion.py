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
from sklearn.neural_network import MLPClassifier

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
from tools.synthetic import occluders
from tools.synthetic.lighting import side_lit
from tools.synthetic.retakes import Take, Takes, noisy, resized

SPAN_PX, PICTURE_PX = 90, 200
EXAMPLES, HIDDEN_UNITS = 18000, 48
# For the eye, the nose and the mouth. Cover is rare, and a withheld figure is a loss too.
MIN_LOG_ODDS = (3.0, 4.0, 1.5)
# For each part and side, the network's points that must be hidden for it to count as covered.
MUST_SEE = np.array(
    [[[33, 468, 133], [263, 473, 362]], [[129, 98, 49], [358, 327, 279]], [[61, 61, 80], [291, 291, 310]]]
)
CLEAR_KINDS = ("plain", "beard", "palsy", "lids lowered", "jaw dropped", "dark", "small", "side-lit")


@dataclass(frozen=True)
class Example:
    """`hidden` is (3, 2): 1 where a part is covered on that side, 0 where it is clear, and NaN in between."""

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
    """The face under each of `kinds`, which are `CLEAR_KINDS` and at most one of `occluders.KINDS`."""
    image, points, hidden = face.image, face.points, np.zeros((3, 2))
    if "beard" in kinds:
        image = occluders.bearded(image, points, rng)
    if "jaw dropped" in kinds:
        image, points = occluders.jaw_dropped(image, points, rng)
    if "lids lowered" in kinds:
        image = occluders.lids_lowered(image, points, rng)
    if "palsy" in kinds:
        image, points = occluders.palsied(image, points, rng)
    for kind in set(kinds) & set(occluders.KINDS):
        targets = {"mask": [13], "cup": [13], "hair": [468, 473], "sunglasses": [468]}
        at_px = points[rng.choice(targets.get(kind, [13, 13, 61, 291, 1, 468, 473])), :2]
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
        kinds = [kind for kind in CLEAR_KINDS if rng.random() < (0.4 if kind == "palsy" else 0.18)]
        if rng.random() < 0.6:
            kinds.append(rng.choice(occluders.KINDS, p=[0.6, 0.07, 0.04, 0.07, 0.07, 0.15]))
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
    for part in range(len(occlusion.MARKS)):
        known = np.isfinite(hidden[:, part])
        rows = edges[:, part][known]
        mean, spread = rows.mean(axis=0), rows.std(axis=0)
        net = MLPClassifier((HIDDEN_UNITS,), alpha=0.1, max_iter=25, tol=0, learning_rate_init=0.002, random_state=0)
        net.fit((rows - mean) / spread, hidden[:, part][known])
        weights = net.coefs_[0].T / spread
        bias = net.intercepts_[1][0] - MIN_LOG_ODDS[part]
        layers.append((weights, net.intercepts_[0] - weights @ mean, net.coefs_[1][:, 0], bias))
    return occlusion.OcclusionFit(*(np.array(layer, np.float32, order="C") for layer in zip(*layers, strict=True)))


def report(sitters: list[list[Take]], fitted: occlusion.OcclusionFit, rng: np.random.Generator) -> None:
    """With the network's own points on each changed picture: how often each part is found covered."""
    finder = FaceFinder()
    print("| | Eye | Nose | Mouth |")
    for kind in CLEAR_KINDS + occluders.KINDS:
        found, truth = [], []
        for takes in sitters * 2:
            made = example(takes[rng.integers(len(takes))], [kind], sitters[rng.integers(len(sitters))][0], rng)
            image = np.dstack([made.image] * 3)
            points = finder.refine(image, crop_around(made.points)).points
            edges = edges_of(made.image, locate_anatomy(image, points))
            found.append(occlusion.occlusion_scores(edges, fitted).max(axis=1) > 0)
            truth.append(np.nan_to_num(made.hidden).max(axis=1) > 0 if kind in occluders.KINDS else np.ones(3, bool))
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
