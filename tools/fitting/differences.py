"""Fits streamasym/face/measurement/differences_calibration.npz, and scores the fit on people that it has not seen.

From the Face Research Lab London Set (DeBruine and Jones 2017) and Pointing'04 (Gourier, Hall and Crowley 2004).
"""

import argparse
import itertools
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from unittest import mock

import numpy as np
from scipy.optimize import nnls

from streamasym.face.estimator import observe_still
from streamasym.face.measurement import differences, withholding
from streamasym.face.measurement.differences import DifferenceCalibration
from streamasym.face.measurement.face_frame import level, read_metrics
from streamasym.face.measurement.metrics import METRICS, Withheld
from streamasym.face.observation import Observation
from tools.data import hand_anatomy
from tools.fitting.anatomy import unseen
from tools.synthetic.retakes import MOVES, Take, Takes

FOLDS = 7
Z_95 = 1.96
# Irises measure 11.7 +- 0.5 mm.
SCALE_SHARE = Z_95 * 0.5 / 11.7
# Turns count for less beyond this, so that three-quarter views do not outvote the usable range.
SMALL_TURN_DEG = 15.0
# The `CAUSES` that vary among real photos, and among degraded copies.
REAL_CAUSES, COPY_CAUSES = [0, 1, 2], [2, 3, 4]
SIDE_LIT = differences.CAUSES.index(Withheld.SIDE_LIT)
# Real shadows move a figure further than drawn ones. This factor was chosen on the Yale faces.
REAL_LAMP = 2.0
# The move that shows how much of each figure comes back.
OWN_MOVES = [move for move in MOVES if not move.startswith("jaw")]


@dataclass(frozen=True)
class Reading:
    """What a take gives before calibration. `by_hand` has the figures of hand-placed points, where there are any."""

    person: str
    condition: str
    face: Observation
    frame_size: tuple[int, int]
    values: np.ndarray
    terms: np.ndarray
    by_hand: np.ndarray | None = None

    @property
    def error_covariates(self) -> np.ndarray:
        face = self.face
        return np.array(differences.error_covariates(face.pose, face.quality, face.side_light, face.mm_per_px))

    @property
    def usable(self) -> bool:
        face = self.face
        return not withholding.reason_for_all(face.pose, face.quality, face.side_light, face.mm_per_px)

    def turn(self, weights: np.ndarray) -> np.ndarray:
        """What the head's turn adds to each figure."""
        return (self.terms * weights).sum(axis=1)

    def reported(self, calibration: DifferenceCalibration) -> tuple[np.ndarray, np.ndarray]:
        """The product's values and errors under a calibration; NaN where it withholds."""
        face = self.face
        with mock.patch.object(differences, "shipped_calibration", lambda: calibration):
            found = differences.measure_differences(
                face.anatomy, face.mm_per_px, face.rigid, face.pose, face.quality, face.side_light, self.frame_size
            )
        values, errors = np.array([(one.value, one.error) for one in found.values()], float).T
        return values, errors


@dataclass(frozen=True)
class Pair:
    """A take, and the best one of the same face."""

    best: Reading
    other: Reading

    def change(self, weights: np.ndarray) -> np.ndarray:
        return self.other.values - self.other.turn(weights) - self.best.values + self.best.turn(weights)


@dataclass(frozen=True)
class Evidence:
    labelled: list[Reading]
    retaken: list[Pair]
    moved: list[Pair]

    def without(self, people: set[str]) -> "Evidence":
        return Evidence(
            [one for one in self.labelled if one.person not in people],
            [pair for pair in self.retaken if pair.best.person not in people],
            [pair for pair in self.moved if pair.best.person not in people],
        )


def read(folder: Path, take: Take, placed: np.ndarray | None = None) -> Reading:
    """With points from a fit that has not seen the person, since the errors are meant for strangers."""
    with unseen(take.person, folder):
        face = observe_still(take.image, take.points)
    turn = np.radians([face.rigid.yaw_deg, face.rigid.pitch_deg])
    values, terms = read_metrics(level(face.anatomy, face.mm_per_px), *turn)
    if placed is not None:
        placed = read_metrics(level(np.column_stack([placed, face.anatomy[:, 2]]), face.mm_per_px), *turn)[0]
    return Reading(take.person, take.condition, face, (take.image.shape[1], take.image.shape[0]), values, terms, placed)


def gather(folder: Path) -> Evidence:
    takes, evidence, best = Takes(folder), Evidence([], [], []), dict[str, Reading]()
    for take in itertools.chain(takes.london(), takes.pointing04()):
        if take.sitting in best:
            evidence.retaken.append(Pair(best[take.sitting], read(folder, take)))
        elif take.sitting.endswith("neutral"):
            front = best[take.sitting] = read(folder, take, hand_anatomy(take.person))
            evidence.labelled.append(front)
            evidence.moved.extend(Pair(front, read(folder, *moved)) for moved in takes.moved(take))
        else:
            best[take.sitting] = read(folder, take)
    return evidence


def fit_turn(pairs: list[Pair]) -> np.ndarray:
    """The weights that best explain how the figures of a sitting depart from their mean when the head turns."""
    sittings: dict[int, list[Reading]] = {}
    for pair in pairs:
        if pair.other.condition in ("turned", "three-quarter"):
            sittings.setdefault(id(pair.best), [pair.best]).append(pair.other)
    rows = []
    for readings in sittings.values():
        weight = np.array([1 / (1 + (one.face.pose.yaw_deg / SMALL_TURN_DEG) ** 2) for one in readings])
        table = np.array([np.column_stack([one.terms, one.values]) for one in readings])
        rows.append((table - np.average(table, axis=0, weights=weight**2)) * weight[:, None, None])
    by_metric = np.concatenate(rows).swapaxes(0, 1)
    return np.array([np.linalg.lstsq(table[:, :-1], table[:, -1], rcond=None)[0] for table in by_metric])


def fit_spread(causes: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """Weights of `causes` whose sum is the square of a half-width that covers 95 % of `changes`."""
    variances = np.ones(len(changes))
    for _ in range(12):
        weights = nnls(causes / variances[:, None], changes**2 / variances)[0]
        variances = (variances + causes @ weights) / 2
    return weights * max(np.quantile(changes**2 / (causes @ weights), 0.95), Z_95**2)


def recovered(pairs: Iterable[Pair], move: str, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each person, what a move does to the figures, and what it does to those of the hand-placed points."""
    chosen = [pair for pair in pairs if pair.other.condition == move]
    truth = [np.subtract(pair.other.by_hand, pair.best.by_hand) for pair in chosen]  # type: ignore[arg-type]
    return np.array([pair.change(weights) for pair in chosen]), np.array(truth)


def fit(evidence: Evidence) -> DifferenceCalibration:
    weights = fit_turn(evidence.retaken)
    pairs = [pair for pair in evidence.retaken if pair.other.usable]
    causes = np.array([pair.best.error_covariates**2 + pair.other.error_covariates**2 for pair in pairs])
    changes = np.array([pair.change(weights) for pair in pairs])
    # Real second photos differ more than copies do, so each cause takes the larger of its two weights.
    real = np.array([pair.other.condition == "turned" for pair in pairs])
    growth = np.zeros((len(METRICS), len(differences.CAUSES)))
    for rows, columns in ((real, REAL_CAUSES), (~real, COPY_CAUSES)):
        fitted = [fit_spread(causes[rows][:, columns], column) for column in changes[rows].T]
        growth[:, columns] = np.maximum(growth[:, columns], np.sqrt(fitted))
    lamps = np.array([pair.other.condition.startswith("lamp") for pair in pairs])
    growth[:, SIDE_LIT] = REAL_LAMP * Z_95 * rms(changes[lamps]) / np.sqrt(causes[lamps, SIDE_LIT].mean())
    # The labellers are taken to be as noisy as the product, so half of the disagreement's variance is the product's.
    floor = Z_95 * rms(one.values - one.by_hand for one in evidence.labelled) / np.sqrt(2)
    shares = []
    for index, (metric, move) in enumerate(zip(METRICS, OWN_MOVES, strict=True)):
        found, truth = (part[:, index] for part in recovered(evidence.moved, move, weights))
        shares.append(np.hypot(min(rms(found - truth) / abs(found.mean()), 1), SCALE_SHARE * (metric.unit == "mm")))
    return DifferenceCalibration(weights, floor, growth, np.array(shares))


def held_out(evidence: Evidence) -> dict[str, DifferenceCalibration]:
    """For each person, a fit to the people of the other folds."""
    people = sorted({pair.best.person for pair in evidence.retaken})
    folds = [set(people[first::FOLDS]) for first in range(FOLDS)]
    return {person: fitted for fold in folds for fitted in [fit(evidence.without(fold))] for person in fold}


def show(label: str, numbers: Iterable[float], style: str = ".2f") -> None:
    print(f"| {label} | {' | '.join(format(number, style) for number in numbers)} |")


def rms(rows: Iterable[np.ndarray]) -> np.ndarray:
    return np.sqrt(np.nanmean(np.square(list(rows)), axis=0))


def coverage(misses: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The share, in percent, of the figures given that lie within their error."""
    given = np.isfinite(misses + errors).sum(axis=0)
    return 100 * (np.abs(misses) <= errors).sum(axis=0) / np.where(given, given, np.nan)


def report_labelled(labelled: list[Reading], fits: dict[str, DifferenceCalibration]) -> None:
    values, errors = np.array([one.reported(fits[one.person]) for one in labelled]).transpose(1, 0, 2)
    by_hand = np.array([one.by_hand - one.turn(fits[one.person].turn_weights) for one in labelled])
    show("Spread between people (SD)", np.nanstd(values, axis=0))
    show("Median error printed", np.nanmedian(errors, axis=0))
    show("Disagreement with hand-placed points (RMS)", rms(values - by_hand))
    show("Correlation with them", [np.corrcoef(a, b)[0, 1] for a, b in zip(values.T, by_hand.T, strict=True)])
    show("Covered, labellers taken as exact, %", coverage(values - by_hand, errors), ".0f")
    floors = np.array([fits[one.person].floor for one in labelled])
    show("Covered, with the labellers' half, %", coverage(values - by_hand, np.hypot(errors, floors)), ".0f")


def report_retakes(label: str, pairs: list[Pair], fits: dict[str, DifferenceCalibration]) -> None:
    best, other = np.array([[one.reported(fits[one.person]) for one in (p.best, p.other)] for p in pairs]).swapaxes(
        0, 1
    )
    change = other[:, 0] - best[:, 0]
    show(
        f"{label} ({len(pairs)}): change (RMS)", rms(pair.change(fits[pair.best.person].turn_weights) for pair in pairs)
    )
    show(f"{label}: covered, %", coverage(change, np.hypot(best[:, 1], other[:, 1])), ".0f")
    show(f"{label}: withheld, %", 100 * np.isnan(other[:, 0]).mean(axis=0), ".0f")


def report(evidence: Evidence) -> None:
    fits = held_out(evidence)
    show("", [metric.label for metric in METRICS], "")  # type: ignore[misc]
    report_labelled(evidence.labelled, fits)
    for condition in dict.fromkeys(pair.other.condition for pair in evidence.retaken):
        pairs = [pair for pair in evidence.retaken if pair.other.condition == condition]
        groups = {condition: pairs}
        if condition == "turned":
            groups = {
                f"yaw {low}-{high}": [p for p in pairs if low <= abs(p.other.face.pose.yaw_deg) < high]
                for low, high in ((0, 10), (10, 18), (18, 25))
            }
        for label, group in groups.items():
            if condition in ("turned", "three-quarter"):
                show(f"{label}: uncorrected (RMS)", rms(pair.other.values - pair.best.values for pair in group))
            report_retakes(label, group, fits)
    for move in MOVES:
        parts = [recovered([p], move, fits[p.best.person].turn_weights) for p in evidence.moved]
        found, truth = (np.concatenate([part[i] for part in parts if len(part[i])]).mean(axis=0) for i in (0, 1))
        show(f"{move}: found", found)
        show(f"{move}: true", truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder in which to keep points, examples and fits between runs")
    evidence = gather(parser.parse_args().cache)
    report(evidence)
    np.savez_compressed(differences.CALIBRATION_FILE, **asdict(fit(evidence)))
    print(f"wrote {differences.CALIBRATION_FILE.name}")


if __name__ == "__main__":
    main()
