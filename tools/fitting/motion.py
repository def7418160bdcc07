"""Fits the model of the moving face, streamasym/face/model/motion.npz. It needs the `fit` extra.

python -m tools.fitting.motion CACHE

The head's correction and the two perceptrons learn from rendered heads, London and Pointing'04. Every third person is
left out, for `tools.benchmarks.movement`. The segmenter's rates and limits are then fitted on real clips.
"""

import argparse
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.points import PARTNERS, Point
from streamasym.face.measurement.scale import face_width_px
from streamasym.face.model import fit as model
from streamasym.face.model.head import INNER_BROW, NOMINAL_WIDTH_MM, PLACES, SIGNS, aligned, correction_terms
from streamasym.face.quality.pose import rotation_of
from tools.fitting.motion_examples import Kind, Sitting, is_held_out, sittings
from tools.fitting.motion_networks import fit_networks
from tools.fitting.motion_segmenter import fit_segmenter

COMPONENTS, RIDGE = 112, 30.0
WEIGHTS = {Kind.RENDERED: 1.0, Kind.WARPED: 2.0, Kind.TURNED: 10.0, Kind.SMILING: 0.0}
"""Real turns are few, and keep the fit from trusting what only rendered heads show."""
ANCHORING, LIP_ANCHORING = 0.1, 1.0
"""Only moves are known. This share of a sitting's mean correction is held to zero, so that places keep their sense.
Rest is told by a millimetre between the lips, so theirs is held fully."""
LIPS = slice(2 * Point.UPPER_LIP_OUTER_RIGHT, 2 * len(Point))
NETWORK_BROWS = [55, 285, 105, 334]
JUDGED = [Point.BROW_RIGHT, Point.BROW_LEFT, Point.MOUTH_RIGHT, Point.MOUTH_LEFT]
PLACE_PARTNERS = np.r_[PARTNERS, INNER_BROW + np.array([1, 0, 3, 2])]


def shape_points() -> np.ndarray:
    """The brows, and a third of the surface with its mirror image."""
    half = np.flatnonzero(mesh.mean_face_mm()[: mesh.SURFACE_POINTS, 0] <= 0.5)[::3]
    return np.r_[NETWORK_BROWS, np.setdiff1d(np.r_[half, mesh.mirror_partners()[half]], NETWORK_BROWS)]


def fit_head(examples: list[Sitting]) -> dict[str, np.ndarray]:
    """A ridge regression of what each picture's places are off by, within its sitting. Each is also taken mirrored."""
    chosen = shape_points()
    partners = np.r_[PARTNERS, len(Point) + np.argmax(mesh.mirror_partners()[chosen][:, None] == chosen, axis=1)]
    flip, cases = np.float32([-1, 1, 1]), []
    for sitting in (each for each in examples if WEIGHTS[each.kind]):
        turns = np.array([rotation_of(face.rigid) for face in sitting.faces])
        widths = np.array([face_width_px(face.points, face.anatomy) for face in sitting.faces])
        shapes = np.array(
            [aligned(f.points, f.anatomy, t, w, chosen) for f, t, w in zip(sitting.faces, turns, widths, strict=True)]
        )
        sizes = np.log(widths / sitting.px_per_mm)
        misses = np.zeros((len(shapes), PLACES, 2))
        misses[:, : len(Point)] = (
            sitting.true_mm * NOMINAL_WIDTH_MM / np.exp(np.median(sizes)) if sitting.kind is not Kind.TURNED else 0
        )
        misses[:, : len(Point)] -= shapes[:, : len(Point), :2]
        misses[:, INNER_BROW:] = misses[:, [Point.BROW_RIGHT, Point.BROW_LEFT] * 2]
        for own_shapes, own_turns, own_misses in (
            (shapes, turns, misses),
            (shapes[:, partners] * flip, turns * np.outer(flip, flip), misses[:, PLACE_PARTNERS] * flip[:2]),
        ):
            targets = np.column_stack([(own_misses * SIGNS).reshape(len(shapes), -1), np.nan_to_num(sizes)])
            cases.append(
                (np.ascontiguousarray(own_shapes), own_turns, targets - targets.mean(axis=0), WEIGHTS[sitting.kind])
            )

    flat = np.concatenate([case[0] for case in cases]).reshape(-1, 3 * len(partners)).astype(float)
    variances, axes = np.linalg.eigh(np.cov(flat.T))
    basis = np.float16(axes[:, ::-1][:, :COMPONENTS] / np.sqrt(variances[::-1][:COMPONENTS] + 1)).astype(float)
    basis = np.float32(np.vstack([basis, -flat.mean(axis=0) @ basis]))
    terms = [
        np.array([correction_terms(*each, basis) for each in zip(shapes, turns, strict=True)], float)
        for shapes, turns, *_ in cases
    ]
    targets = np.concatenate([case[2] for case in cases])
    weights = np.concatenate([[case[3]] * len(case[2]) for case in cases])
    correction = _regress(terms, ANCHORING, targets, weights)
    correction[:, LIPS] = _regress(terms, LIP_ANCHORING, targets, weights)[:, LIPS]
    # Mirrored cases would add nothing.
    gains = _gains(
        zip([each for each in examples if WEIGHTS[each.kind]], cases[::2], terms[::2], strict=True), correction
    )
    correction = np.vstack([correction, -np.concatenate(terms).mean(axis=0) @ correction])
    return {"shape_points": chosen, "shape_basis": basis, "correction": np.float32(correction), "gains": gains}


def _regress(terms: list[np.ndarray], anchoring: float, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    inputs, trust = np.concatenate([each - (1 - anchoring) * each.mean(axis=0) for each in terms]), weights
    for _ in range(3):  # Gross misses count for less each time.
        weighted = inputs.T * trust
        correction = np.linalg.solve(weighted @ inputs + RIDGE * np.eye(inputs.shape[1]), weighted @ targets)
        left = (targets - inputs @ correction)[:, :-1].reshape(-1, PLACES, 2)[:, JUDGED]
        trust = weights / np.sqrt(1 + 2 * (left**2).mean(axis=(1, 2)))
    return correction


def _gains(cases: Iterable[tuple[Sitting, tuple, np.ndarray]], correction: np.ndarray) -> np.ndarray:
    """A regression draws every move toward none. These restore the size of a smile and of a brow raise.

    Rendered and real skin count equally.
    """
    gains, sums = np.ones((PLACES, 2), np.float32), {name: np.zeros((2, 2)) for name in ("brow_raise", "smile")}
    for sitting, (shapes, _, targets, _), terms in cases:
        seen = (shapes[:, :PLACES, :2] * SIGNS).reshape(len(shapes), -1)
        true, found = (
            (each - each[0]).reshape(-1, PLACES, 2)
            for each in (seen + targets[:, :-1], seen + terms @ correction[:, :-1])
        )
        for name, points, axes in (("brow_raise", JUDGED[:2], slice(1, 2)), ("smile", JUDGED[2:], slice(2))):
            rows = np.flatnonzero([sitting.rests_first and "".join(made).startswith(name) for made in sitting.made])
            own, other = (each[rows][:, points, axes] for each in (true, found))
            sums[name][:, int(sitting.kind is Kind.RENDERED)] += np.array([(own * own).sum(), (own * other).sum()])
    gains[JUDGED[:2], 1], gains[JUDGED[2:]] = (np.divide(*each).mean() for each in sums.values())
    return gains


def write(fit: model.MotionFit) -> None:
    np.savez_compressed(model.FIT_FILE, **asdict(fit))
    model.shipped_fit.cache_clear()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder in which to keep the measured faces between runs")
    parser.add_argument("parts", nargs="*", default=["head", "networks", "segmenter"])
    arguments = parser.parse_args()
    examples = [each for each in sittings(arguments.cache) if not is_held_out(each.person)]
    fits = {
        "head": lambda: fit_head(examples),
        "networks": lambda: fit_networks(examples),
        "segmenter": lambda: fit_segmenter(arguments.cache),
    }
    for part in arguments.parts:
        write(replace(model.shipped_fit(), **fits[part]()))


if __name__ == "__main__":
    main()
