"""Fits each metric's correction for pose, error and ordinary range, and scores them on people that it has not seen.

From the Face Research Lab London Set (DeBruine and Jones 2017) and Pointing'04 (Gourier, Hall and Crowley 2004).
"""

import argparse
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import msgspec
import numpy as np

from streamasym.face.estimator import observe_still
from streamasym.face.measurement import measuring, withholding
from streamasym.face.measurement.errors import Z_95
from streamasym.face.measurement.lines import CLOSED, FIRST_SIDE, TERMS, UNCORRECTED, UNPOSED, VALUE, read_face
from streamasym.face.measurement.measuring import (
    CALIBRATION_FILE,
    COVARIATES,
    Calibration,
    Conditions,
    error_covariates,
    measure_metrics,
)
from streamasym.face.measurement.metrics import COLUMNS, METRICS, SIDE_METRICS, Part
from streamasym.face.measurement.scale import FaceSize, Scale
from streamasym.face.measurement.side_reference import PERCENTILES, REFERENCE_FILE, RestingReference
from streamasym.face.observation import Observation
from tools.data import hand_anatomy
from tools.fitting.anatomy import unseen
from tools.fitting.errors import coverage, fit_weights, rms, show
from tools.synthetic.retakes import MOVES, Take, Takes

FOLDS = 7
# Turns count for less beyond this, so that three-quarter views do not outvote the usable range.
SMALL_TURN_DEG = 15.0
# Real shadows move a figure further than drawn ones. This factor was chosen on the Yale faces.
REAL_LAMP = 2.0
FLOOR, TURN, NOD, PIXEL, BLUR, SIDE_LIGHT, SHARE, LIDS, SIZE = range(len(COVARIATES))
# For each metric, the columns that share its fit.
ROWS = {metric: [list(COLUMNS).index(column) for column in metric.columns] for metric in (*METRICS, *SIDE_METRICS)}


@dataclass(frozen=True)
class Photo:
    """A take's face, and its hand-placed points where there are any."""

    person: str
    condition: str
    face: Observation
    frame_size: tuple[int, int]
    placed: np.ndarray | None = None

    @property
    def size(self) -> FaceSize:
        assert self.face.size
        return self.face.size

    @property
    def conditions(self) -> Conditions:
        face = self.face
        return Conditions(face.pose, face.quality, face.side_light, self.frame_size, lid_doubts_mm=face.lid_doubts_mm)

    @property
    def usable(self) -> bool:
        return not withholding.reason_for_all(*self.conditions[:3], self.face.mm_per_px)

    @property
    def covariates(self) -> np.ndarray:
        return error_covariates(np.zeros(len(COLUMNS)), Scale(self.face.mm_per_px, self.size), self.conditions)

    def read(self, weights: np.ndarray, like: "Photo | None" = None, *, by_hand: bool = False) -> np.ndarray:
        """With the size that the person has in the photo `like`."""
        face, factor = self.face, (like or self).size.width_mm / self.size.width_mm
        anatomy = face.anatomy
        if by_hand and self.placed is not None:
            anatomy = np.column_stack([self.placed, anatomy[:, 2]]).astype(np.float32)
        read = read_face(anatomy, factor * face.mm_per_px, face.rigid, weights)
        read[read[:, CLOSED] > 0, VALUE] = np.nan
        return read

    def reported(self, calibration: Calibration, *, at_one_size: bool = True) -> np.ndarray:
        """The product's values and errors under a calibration; NaN where it withholds."""
        scale = Scale(self.face.mm_per_px, msgspec.structs.replace(self.size, error=0.0) if at_one_size else self.size)
        found = measure_metrics(self.face.anatomy, scale, self.face.rigid, self.conditions, calibration)
        return np.array([(one.value, one.error) for one in found.values()], float).T


@dataclass(frozen=True)
class Pair:
    """A take, and the best one of the same face."""

    best: Photo
    other: Photo

    def change(self, weights: np.ndarray, *, by_hand: bool = False) -> np.ndarray:
        """Between two real photos both eyes truly widen or narrow, so there only what they do differently counts."""
        change = (self.other.read(weights, self.best, by_hand=by_hand) - self.best.read(weights, by_hand=by_hand))[
            :, VALUE
        ]
        for metric, rows in ROWS.items():
            if self.other.condition == "turned" and metric.paired and metric.part is Part.EYES:
                change[rows] = np.diff(change[rows]) / np.sqrt(2)
        return change


@dataclass(frozen=True)
class Evidence:
    labelled: list[Photo]
    retaken: list[Pair]
    moved: list[Pair]

    def without(self, people: set[str]) -> "Evidence":
        return Evidence(
            [one for one in self.labelled if one.person not in people],
            [pair for pair in self.retaken if pair.best.person not in people],
            [pair for pair in self.moved if pair.best.person not in people],
        )


def observe(folder: Path, take: Take, placed: np.ndarray | None = None) -> Photo:
    """With points from a fit that has not seen the person, since the errors are meant for strangers."""
    # A new metric has no calibration yet.
    blank = Calibration(UNPOSED, np.ones((len(COLUMNS), len(COVARIATES))))
    with unseen(take.person, folder), mock.patch.object(measuring, "shipped_calibration", lambda: blank):
        face = observe_still(take.image, take.points)
    return Photo(take.person, take.condition, face, (take.image.shape[1], take.image.shape[0]), placed)


def gather(folder: Path) -> Evidence:
    takes, evidence, best = Takes(folder), Evidence([], [], []), dict[str, Photo]()
    for take in itertools.chain(takes.london(), takes.pointing04()):
        if take.sitting in best:
            evidence.retaken.append(Pair(best[take.sitting], observe(folder, take)))
        elif take.sitting.endswith("neutral"):
            front = best[take.sitting] = observe(folder, take, hand_anatomy(take.person))
            evidence.labelled.append(front)
            evidence.moved.extend(Pair(front, observe(folder, *moved)) for moved in takes.moved(take))
        else:
            best[take.sitting] = observe(folder, take)
    return evidence


def fit_pose(pairs: list[Pair], weights: np.ndarray) -> np.ndarray:
    """The weights that best explain how a face's lines depart from their mean when the head turns.

    The sides' lines are read after the differences have been corrected by the given `weights`.
    """
    series: dict[int, list[Photo]] = {}
    for pair in pairs:
        if pair.other.condition in ("turned", "three-quarter"):
            series.setdefault(id(pair.best), [pair.best]).append(pair.other)
    tables = []
    for photos in series.values():
        weight = np.array([1 / (1 + (one.face.pose.yaw_deg / SMALL_TURN_DEG) ** 2) for one in photos])
        table = np.array([one.read(weights, photos[0]) for one in photos])
        tables.append((table - np.average(table, axis=0, weights=weight**2)) * weight[:, None, None])
    fitted, pooled = np.zeros_like(weights), np.concatenate(tables)
    for metric, rows in ROWS.items():
        own = np.concatenate(pooled[:, rows])
        fitted[rows] = metric.posed * np.linalg.lstsq(own[:, TERMS:], own[:, UNCORRECTED], rcond=None)[0]
    return fitted


def fit(evidence: Evidence) -> Calibration:
    pose = fit_pose(evidence.retaken, fit_pose(evidence.retaken, UNPOSED))
    pairs = [pair for pair in evidence.retaken if pair.other.usable]
    covariates = np.array([np.hypot(pair.best.covariates, pair.other.covariates) for pair in pairs])
    changes = np.array([pair.change(pose) for pair in pairs])
    real, lamps = (np.array([pair.other.condition.startswith(kind) for pair in pairs]) for kind in ("turned", "lamp"))
    misses = np.array([(one.read(pose) - one.read(pose, by_hand=True))[:, VALUE] for one in evidence.labelled])
    found, truth = recovered(evidence.moved, lambda _: pose)
    errors = np.zeros((len(COLUMNS), len(COVARIATES)))
    for metric, rows in ROWS.items():
        own = np.zeros(len(COVARIATES))
        # Real second photos differ more than copies do, so each cause takes the larger of its two weights.
        for chosen, causes in ((real, [TURN, NOD, PIXEL]), (~real, [PIXEL, BLUR, SIDE_LIGHT])):
            table = np.concatenate(covariates[chosen][:, rows])
            fitted = fit_weights(table[:, causes], changes[chosen][:, rows].ravel(), table[:, LIDS])
            own[causes] = np.maximum(own[causes], fitted)
        own[SIDE_LIGHT] = (
            REAL_LAMP * Z_95 * rms(changes[lamps][:, rows].ravel()) / rms(covariates[lamps, 0, SIDE_LIGHT])
        )
        # In a difference the labellers are taken to be as noisy as the product, so half of the variance is theirs.
        own[FLOOR] = Z_95 * rms(misses[:, rows].ravel()) / np.sqrt(2 if metric in METRICS else 1)
        if not metric.paired:
            # Of the moves that change it most, the one that comes back worst.
            ours, true = found[..., rows[0]].T, truth[..., rows[0]].T
            sizes = np.abs(np.nanmean(true, axis=0))
            own[SHARE] = (rms(ours - true) / np.abs(np.nanmean(ours, axis=0)))[sizes > 0.8 * sizes.max()].max()
        own[[LIDS, SIZE]] = 1
        errors[rows] = own
    return Calibration(pose, errors)


def recovered(pairs: list[Pair], weights_for: Callable[[str], np.ndarray]) -> np.ndarray:
    """What each of `MOVES` does to each person's figures, and what it does to those of the hand-placed points."""
    by_move = [[pair for pair in pairs if pair.other.condition == move] for move in MOVES]
    return np.array(
        [
            [[p.change(weights_for(p.best.person), by_hand=hand) for p in own] for own in by_move]
            for hand in (False, True)
        ]
    )


def by_metric(table: np.ndarray) -> list[np.ndarray]:
    """Rows of columns, as the numbers of each metric with both sides pooled."""
    return [table[:, rows].ravel() for rows in ROWS.values()]


def show_coverage(label: str, misses: np.ndarray, errors: np.ndarray) -> None:
    show(f"{label}, %", map(float, map(coverage, by_metric(misses), by_metric(errors))), ".0f")


def report_labelled(label: str, photos: list[Photo], fits: dict[str, Calibration]) -> None:
    values, errors = np.array([one.reported(fits[one.person]) for one in photos]).swapaxes(0, 1)
    printed = np.array([one.reported(fits[one.person], at_one_size=False)[1] for one in photos])
    by_hand = np.array([one.read(fits[one.person].pose_weights, by_hand=True)[:, VALUE] for one in photos])
    floors = np.array([fits[one.person].error_weights[:, FLOOR] for one in photos])
    misses, both = values - by_hand, zip(by_metric(values), by_metric(by_hand), strict=True)
    show(f"{label} ({len(photos)}): spread between people (SD)", map(np.nanstd, by_metric(values)))
    show("Mean disagreement", map(np.nanmean, by_metric(misses)))
    show("Disagreement (RMS)", map(float, map(rms, by_metric(misses))))
    show("Correlation", [np.corrcoef(a[np.isfinite(a + b)], b[np.isfinite(a + b)])[0, 1] for a, b in both])
    show("Median error at one size", map(np.nanmedian, by_metric(errors)))
    show_coverage("Covered at one size", misses, errors)
    show("Median error printed", map(np.nanmedian, by_metric(printed)))
    show_coverage("Covered as printed", misses, printed)
    show_coverage(
        "Covered, with the labellers' half", misses, np.hypot(printed, floors * (np.arange(len(COLUMNS)) < FIRST_SIDE))
    )


def report_retakes(label: str, pairs: list[Pair], fits: dict[str, Calibration]) -> None:
    errors = np.array([[one.reported(fits[one.person])[1] for one in (pair.best, pair.other)] for pair in pairs])
    changes = np.array([pair.change(fits[pair.best.person].pose_weights) for pair in pairs])
    show(f"{label} ({len(pairs)}): change (RMS)", map(float, map(rms, by_metric(changes))))
    show_coverage(f"{label}: covered", changes, np.hypot(errors[:, 0], errors[:, 1]))
    show(f"{label}: withheld, %", (100 * np.isnan(own).mean() for own in by_metric(errors[:, 1])), ".0f")


def report(evidence: Evidence) -> None:
    people = sorted({pair.best.person for pair in evidence.retaken})
    folds = [set(people[first::FOLDS]) for first in range(FOLDS)]
    fits = {person: fitted for fold in folds for fitted in [fit(evidence.without(fold))] for person in fold}
    print(f"| | {' | '.join(metric.name for metric in ROWS)} |")
    report_labelled("Studio photos", evidence.labelled, fits)
    report_labelled("After a known move", [pair.other for pair in evidence.moved], fits)
    for condition in dict.fromkeys(pair.other.condition for pair in evidence.retaken):
        pairs = [pair for pair in evidence.retaken if pair.other.condition == condition]
        if condition == "turned":
            for low, high in ((0, 10), (10, 18), (18, 25)):
                group = [pair for pair in pairs if low <= abs(pair.other.face.pose.yaw_deg) < high]
                report_retakes(f"yaw {low}-{high}", group, fits)
                show("... uncorrected", map(float, map(rms, by_metric(np.array([p.change(UNPOSED) for p in group])))))
        elif condition != "three-quarter":
            report_retakes(condition, pairs, fits)
    means = np.nanmean(recovered(evidence.moved, lambda person: fits[person].pose_weights), axis=2)
    # The moves are on the left, whose column comes first.
    for move, found, truth in zip(MOVES, *means[..., [rows[0] for rows in ROWS.values()]], strict=True):
        show(f"{move}: found", found)
        show(f"{move}: true", truth)


def write(evidence: Evidence) -> None:
    calibration = fit(evidence)
    pose, errors = calibration.pose_weights.round(4).tolist(), calibration.error_weights.round(4).tolist()
    fitted = {
        metric.name: {"pose": pose[row], "error": dict(zip(COVARIATES, errors[row], strict=True))}
        for metric, (row, *_) in ROWS.items()
    }
    values = by_metric(np.array([one.reported(calibration)[0] for one in evidence.labelled]))
    percentiles = {
        metric.name: np.nanpercentile(own if metric.paired else [own, -own], PERCENTILES).round(2).tolist()
        for metric, own in zip(ROWS, values, strict=True)
    }
    CALIBRATION_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(fitted), indent=1) + b"\n")
    REFERENCE_FILE.write_bytes(msgspec.json.encode(RestingReference(len(evidence.labelled), percentiles)) + b"\n")
    print(f"wrote {CALIBRATION_FILE.name} and {REFERENCE_FILE.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder in which to keep points, examples and fits between runs")
    evidence = gather(parser.parse_args().cache)
    report(evidence)
    write(evidence)


if __name__ == "__main__":
    main()
