"""Fits streamasym/face/landmarks/anatomy.npz to the Face Research Lab London Set (DeBruine and Jones 2017).

`unseen_fit(person)` gives benchmarks a fit that has not seen that person, to pass to `locate_anatomy`.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache

import numpy as np

from streamasym.face.landmarks import anatomy
from streamasym.face.landmarks.anatomy import OUTWARD, SITES, AnatomyFit, Site, face_axes, place, side_axes
from streamasym.face.landmarks.points import PARTNERS, Point
from streamasym.face.landmarks.refinement import FEATURES, LONGEST_STEP_CELLS, describe
from tools.data import london, true_anatomy
from tools.fitting.anatomy_examples import Example, examples_of, photo, resized

FOLDS = 5
COPIES = {"neutral_front": 36, "smiling_front": 12}
STARTS = 2
START_SPREAD_MM = 1.0
RIDGE = 0.001
# How much a photo's label counts beside the differences between its copies, which are exact.
# Lids and brows count less: their labels teach a fit to read the iris and the eye in their stead.
LABEL_WEIGHT = {"neutral_front": 1.0, "smiling_front": 0.2}
LABEL_DISCOUNT = {Point.LID_UPPER_RIGHT: 0.05, Point.BROW_RIGHT: 0.3}


def people() -> list[str]:
    return list(london("neutral_front"))


def unseen_fit(person: str) -> AnatomyFit:
    """The fit to the four fifths of London that leave out `person`, an id such as "001"."""
    return _fold_fit(people().index(person) % FOLDS)


@cache
def _fold_fit(fold: int) -> AnatomyFit:
    return fit_anatomy([person for index, person in enumerate(people()) if index % FOLDS != fold])


def fit_anatomy(persons: Sequence[str]) -> AnatomyFit:
    fit = fit_offsets(persons)
    labels = {(person, view): _label(person, view, fit) for person in persons for view in COPIES}
    examples = [example for person, view in labels for example in _examples(person, view)]
    weights = [step for site in SITES for step in _fit_site(site, examples, labels, fit)]
    return replace(fit, weights=np.array(weights, np.float32))


def fit_offsets(persons: Sequence[str]) -> AnatomyFit:
    """The part that needs no image: mean offsets, shared by both sides, and the iris's width."""
    offsets, widths, network_widths = [], [], []
    for person in persons:
        source = photo(person)
        axes, truth = face_axes(source.points), true_anatomy(source.hand_px)
        to_mm = np.linalg.inv(axes[:, :2])
        offsets.append((truth - anatomy.anchored(source.points, axes)[:, :2]) @ to_mm)
        across = truth[Point.IRIS_OUTER_RIGHT : Point.IRIS_INNER_RIGHT] - truth[Point.IRIS_INNER_RIGHT :][:2]
        # Smiles and poor copies show how far the network's iris can be believed.
        for points in (one.points for view in COPIES for one in _examples(person, view) if not one.moves_px.any()):
            widths.append(np.linalg.norm(across @ to_mm, axis=1).mean())
            network_widths.append(
                np.mean([anatomy.network_iris_mm(points, face_axes(points), side) for side in (0, 1)])
            )
    mean = np.mean(offsets, axis=0) * np.column_stack([OUTWARD, np.ones(len(Point))])
    mean = (mean + mean[PARTNERS]) / 2
    edges = slice(Point.IRIS_OUTER_RIGHT, Point.IRIS_INNER_LEFT + 1)
    mean[edges] = mean[edges].mean(axis=0)
    iris = np.array([*np.polyfit(network_widths, widths, 1), np.mean(widths)])
    steps = sum(len(site.cells_mm) for site in SITES)
    return AnatomyFit(mean, iris, np.zeros((steps, 2, FEATURES), np.float32))


def _placed(points: np.ndarray, fit: AnatomyFit) -> np.ndarray:
    return place(points, face_axes(points), fit.offsets_mm, fit.iris)[:, :2]


def _label(person: str, view: str, fit: AnatomyFit) -> np.ndarray:
    """Smiles have no hand-placed points, so they are model-labelled by the offsets."""
    source = photo(person, view)
    return _placed(source.points, fit) if source.hand_px is None else true_anatomy(source.hand_px)


@cache
def _examples(person: str, view: str) -> list[Example]:
    # The warps are centred without any other person's labels, so that every fold can share them.
    source = photo(person, view)
    centres = (
        anatomy.anchored(source.points, face_axes(source.points))[:, :2]
        if source.hand_px is None
        else true_anatomy(source.hand_px)
    )
    return list(examples_of(person, view, centres, COPIES[view]))


def _fit_site(
    site: Site, examples: list[Example], labels: dict[tuple[str, str], np.ndarray], fit: AnatomyFit
) -> list[np.ndarray]:
    """Supervised descent: each step is a ridge regression of what the steps before it left over."""
    planes, axes, places, targets, groups, label_weights = [], [], [], [], [], []
    for example in examples:
        truth = resized(labels[example.person, example.view], example.scale) + example.moves_px
        start, sides = _placed(example.points, fit), side_axes(face_axes(example.points))
        for side in (0, 1) * STARTS:
            planes.append(example.plane)
            axes.append(sides[side])
            places.append(start[site.point + side])
            targets.append(truth[site.point + side])
            groups.append(f"{example.person} {example.view} {side}")
            label_weights.append(LABEL_WEIGHT[example.view] * LABEL_DISCOUNT.get(site.point, 1))
    random = np.random.default_rng(0)
    to_px, at = np.array(axes)[:, :, :2], np.array(places)
    group = np.unique(groups, return_inverse=True)[1]
    steps = []
    for cell_mm in site.cells_mm:
        at = at + np.einsum("ni,nij->nj", random.normal(0, START_SPREAD_MM, at.shape), to_px)
        # Slightly wrong sizes and slants stand in for other faces and poses.
        cells = (np.eye(2) + random.normal(0, 0.06, (len(at), 2, 2))) @ np.array(axes) * cell_mm
        features = np.array([describe(plane, *xy, cell) for plane, xy, cell in zip(planes, at, cells, strict=True)])
        wanted_mm = np.einsum("nj,nji->ni", targets - at, np.linalg.inv(to_px)) * (site.sideways, 1)
        x, y = (_discount_means(values, group, np.array(label_weights)) for values in (features, wanted_mm))
        weights = np.linalg.solve(x.T @ x / len(x) + RIDGE * np.eye(FEATURES), x.T @ y / len(x))
        longest_mm = LONGEST_STEP_CELLS * cell_mm
        at = at + np.einsum("ni,nij->nj", np.clip(features @ weights, -longest_mm, longest_mm), to_px)
        steps.append(weights.T)
    return steps


def _discount_means(values: np.ndarray, group: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rows in whose sum of squares each group's mean counts only by its weight."""
    means = np.array([values[group == index].mean(axis=0) for index in range(group.max() + 1)])
    return values - (1 - np.sqrt(weights))[:, None] * means[group]


def main() -> None:
    np.savez_compressed(anatomy.FIT_FILE, **asdict(fit_anatomy(people())))
    print(f"wrote {anatomy.FIT_FILE.name}")


if __name__ == "__main__":
    main()
