"""Fits streamasym/face/landmarks/anatomy.npz, and for the benchmarks, fits that leave some people out.

From the Face Research Lab London Set (DeBruine and Jones 2017), Pointing'04 (Gourier, Hall and Crowley 2004) and
the ORL faces (AT&T Laboratories Cambridge).
"""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from unittest import mock

import cv2
import numpy as np

from streamasym.face.landmarks import anatomy, refinement
from streamasym.face.landmarks.anatomy import HALFWAY_SITES, SITES, AnatomyFit, Site, face_axes, place, side_axes
from streamasym.face.landmarks.network import crop_around
from streamasym.face.landmarks.points import OUTWARD, PARTNERS, Point
from tools.data import hand_anatomy, london, pointing04
from tools.fitting import perceptron
from tools.fitting.anatomy_examples import FINDER, Examples, examples
from tools.synthetic.retakes import Takes, resized

STARTS, FOLDS = 2, 3
# The miss, in cells, at which the loss turns linear.
SOFT_CELLS = 0.3
# How much a photo's label counts beside the differences between its copies, which are exact.
HAND_WEIGHT, MODEL_WEIGHT = 0.5, 0.25


@dataclass(frozen=True)
class Training:
    """How one step of a cascade is trained. Starts are shaken by `spread_cells`; the rest is `perceptron.train`'s."""

    spread_cells: float = 0.7
    updates: int = 2500
    decay: float = 0.7
    noise: float = 0.9


def trainings(site: Site) -> list[Training]:
    """One for each step of the site."""
    if site != SITES["mouth"]:
        return [Training(1.0), *[Training()] * (len(site.cells_mm) - 1)]
    # The first steps must bring a corner from up to 18 mm away into the last one's small patch, which takes longer to
    # learn. That patch shows sensor noise most, so its step is trained on more noise and for small corrections.
    long = Training(updates=8000, decay=0.3)
    return [replace(long, spread_cells=1.0), long, long, Training(0.4, updates=5000, noise=1.2)]


def fit_offsets(takes: Takes, left_out: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The part that needs no image: mean offsets, shared by both sides, and the iris's width."""
    offsets, widths, network_widths = [], [], []
    for front, smiling in zip(takes.london_fronts(), takes.london_fronts("smiling"), strict=True):
        if front.person in left_out:
            continue
        axes, truth = face_axes(front.points), hand_anatomy(front.person)
        to_mm = np.linalg.inv(axes[:, :2])
        offsets.append((truth - anatomy.anchored(front.points, axes)[:, :2]) @ to_mm)
        across = truth[Point.IRIS_OUTER_RIGHT : Point.IRIS_INNER_RIGHT] - truth[Point.IRIS_INNER_RIGHT :][:2]
        # Smiles and small copies show how far the network's iris can be believed.
        small = [resized(front.image, front.points, span_px) for span_px in (120, 60)]
        copies = [FINDER.network.infer_both_ways(image, crop_around(near)).points for image, near in small]
        for points in (front.points, smiling.points, *copies):
            widths.append(np.linalg.norm(across @ to_mm, axis=1).mean())
            network_widths.append(np.mean([anatomy.network_iris_mm(points, face_axes(points), s) for s in (0, 1)]))
    mean = np.mean(offsets, axis=0) * np.column_stack([OUTWARD, np.ones(len(Point))])
    mean = (mean + mean[PARTNERS]) / 2
    edges = slice(Point.IRIS_OUTER_RIGHT, Point.IRIS_INNER_LEFT + 1)
    mean[edges] = mean[edges].mean(axis=0)
    return mean, np.array([*np.polyfit(network_widths, widths, 1), np.mean(widths)])


@dataclass(frozen=True)
class Lesson:
    """The `chosen` examples, with the axes of their two sides and their points as they stand, which fitting moves."""

    made: Examples
    chosen: np.ndarray
    sides: np.ndarray
    current: np.ndarray


def fit_site(site: Site, lesson: Lesson) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cascaded regression: each step learns what the steps before it left over. The lesson's points are moved."""
    rng, made = np.random.default_rng(0), lesson.made
    index, side, _ = np.indices((len(lesson.chosen), 2, STARTS)).reshape(3, -1)
    example, axes = lesson.chosen[index], lesson.sides[index, side]
    at, truth = lesson.current[index[:, None], site.rows[side]], made.truth_px[example[:, None], site.rows[side]]
    group, ways = 2 * made.photo[example] + side, np.array([site.sideways, 1])
    # An example's starts follow one another, and making its picture costs more than looking at it.
    picture = lru_cache(maxsize=1)(lambda one: cv2.cvtColor(made.planes[one], cv2.COLOR_GRAY2RGB))
    layers = []
    for cell_mm, training in zip(site.cells_mm, trainings(site), strict=True):
        # Shaken starts keep a step from leaning on the network, whose points on one side depend on the other side.
        shake = rng.normal(0, 1, (len(at), 1, 2)) + rng.normal(0, 0.3, (*at.shape[:2], 2)) * (0, 1)
        spread = rng.uniform(0.2, 1.4, (len(at), 1, 1)) * training.spread_cells
        shaken = at + (shake * spread * min(cell_mm, 2.5)) @ axes
        # Slightly wrong sizes and slants stand in for other faces and poses.
        askew = (np.eye(2) + rng.normal(0, 0.05, (len(at), 2, 2))) @ axes
        looks = zip(example, shaken, askew, strict=True)
        inputs = np.array([refinement.look(picture(one), places, own, cell_mm)[0] for one, places, own in looks])
        wanted = (truth - shaken[..., :2]) @ np.linalg.inv(askew[..., :2]) * ways / cell_mm
        weights = np.where(made.by_hand[example], HAND_WEIGHT, MODEL_WEIGHT)
        hidden, output = _fit_step(inputs, wanted.reshape(len(at), -1), group, weights, training)
        output = np.pad(
            output * np.tile(ways, len(site.points)), ((0, 0), (0, 2 * (refinement.MAX_GROUP - at.shape[1])))
        )
        layers.append((hidden.astype(np.float16).astype(np.float32), output.astype(np.float32)))
        units = inputs @ layers[-1][0]
        units[:, refinement.LINEAR_UNITS :].clip(0, out=units[:, refinement.LINEAR_UNITS :])
        cells = (units @ layers[-1][1]).clip(-refinement.LONGEST_STEP_CELLS, refinement.LONGEST_STEP_CELLS)
        moves = cells.reshape(len(at), -1, 2)[:, : at.shape[1]] * cell_mm
        # Along a border nothing brings a point back, so its shake is taken back.
        at = shaken + moves @ askew - (shake * spread * min(cell_mm, 2.5) * (1 - ways)) @ axes
    lesson.current[index[:, None], site.rows[side]] = at
    return np.array(site.cells_mm), np.array([one for one, _ in layers]), np.array([one for _, one in layers])


def _fit_step(
    inputs: np.ndarray, wanted: np.ndarray, group: np.ndarray, weights: np.ndarray, training: Training
) -> tuple[np.ndarray, np.ndarray]:
    """Learns from two copies of a photo: the difference of their misses counts fully, their mean by `weights`."""
    rng, half = np.random.default_rng(0), perceptron.BATCH // 2
    order, counts = np.argsort(group, kind="stable"), np.bincount(group)
    firsts, wanted = np.cumsum(counts) - counts, wanted.astype(np.float32)

    def batch() -> np.ndarray:
        rows = rng.integers(len(inputs), size=half)
        return np.concatenate([rows, order[firsts[group[rows]] + (rng.random(half) * counts[group[rows]]).astype(int)]])

    def gradient(rows: np.ndarray, found: np.ndarray) -> np.ndarray:
        misses = found - wanted[rows]
        apart, shared = misses[:half] - misses[half:], misses[:half] + misses[half:]
        apart, shared = apart / np.hypot(apart, 2 * SOFT_CELLS), shared / np.hypot(shared, 2 * SOFT_CELLS)
        shared *= weights[rows[:half], None]
        return np.concatenate([shared + apart, shared - apart])

    return perceptron.train(
        inputs,
        wanted.shape[1],
        gradient,
        batch,
        units=refinement.UNITS,
        linear_units=refinement.LINEAR_UNITS,
        steps=training.updates,
        decay=training.decay,
        noise=training.noise,
    )


def start_lesson(made: Examples, left_out: list[str], offsets_mm: np.ndarray, iris: np.ndarray) -> Lesson:
    chosen = np.flatnonzero(~np.isin(made.person, left_out))
    axes = [face_axes(points) for points in made.points[chosen]]
    current = [place(points, own, offsets_mm, iris) for points, own in zip(made.points[chosen], axes, strict=True)]
    return Lesson(made, chosen, np.array([side_axes(own) for own in axes]), np.array(current))


def fit_anatomy(made: Examples, takes: Takes, left_out: list[str]) -> AnatomyFit:
    offsets_mm, iris = fit_offsets(takes, left_out)
    lesson = start_lesson(made, left_out, offsets_mm, iris)
    starts = lesson.current.copy()
    cascades = {name: fit_site(site, lesson) for name, site in SITES.items()}
    for current, start, example, sides in zip(lesson.current, starts, lesson.chosen, lesson.sides, strict=True):
        anatomy.follow(current, start, made.points[example], sides[1])
    return AnatomyFit(
        offsets_mm, iris, cascades | {name: fit_site(site, lesson) for name, site in HALFWAY_SITES.items()}
    )


def refit(fit: AnatomyFit, names: list[str], made: Examples, left_out: list[str]) -> AnatomyFit:
    """With new cascades for some of `SITES`, which do not depend on one another. All else is kept."""
    lesson = start_lesson(made, left_out, fit.offsets_mm, fit.iris)
    return replace(fit, cascades=fit.cascades | {name: fit_site(SITES[name], lesson) for name in names})


def save(fit: AnatomyFit, path: Path) -> None:
    arrays = {"offsets_mm": fit.offsets_mm, "iris": fit.iris}
    for name, (_, hidden, output) in fit.cascades.items():
        arrays |= {f"{name}_hidden": hidden.astype(np.float16), f"{name}_output": output}
    np.savez_compressed(path, allow_pickle=False, **arrays)


@cache
def folds() -> list[list[str]]:
    people = [*london("neutral_front"), *sorted({f"p{photo.person}" for photo in pointing04()})]
    return [people[first::FOLDS] for first in range(FOLDS)]


@cache
def fold_fit(fold: int, folder: Path) -> AnatomyFit:
    """A fit without the people of one fold. It takes minutes, so it is kept in `folder`."""
    path = folder / f"anatomy without fold {fold}.npz"
    if not path.exists():
        save(fit_anatomy(examples(folder), Takes(folder), folds()[fold]), path)
    return anatomy.load_fit(path)


@contextmanager
def unseen(person: str, folder: Path) -> Iterator[None]:
    """Within it, the product uses a fit that has not seen `person`."""
    fit = next((fold_fit(fold, folder) for fold in range(FOLDS) if person in folds()[fold]), anatomy.shipped_fit())
    with mock.patch.object(anatomy, "shipped_fit", lambda: fit):
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the examples between runs")
    parser.add_argument("--sites", nargs="+", choices=SITES, help="fit only these, and keep the other shipped weights")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    made = examples(options.cache)
    if options.sites:
        save(refit(anatomy.shipped_fit(), options.sites, made, []), anatomy.FIT_FILE)
    else:
        save(fit_anatomy(made, Takes(options.cache), []), anatomy.FIT_FILE)
    print(f"wrote {anatomy.FIT_FILE.name}")


if __name__ == "__main__":
    main()
