"""Fits the errors of each side's own values, scores them on people that the fit has not seen, and writes the reference.

From the Face Research Lab London Set (DeBruine and Jones 2017) and Pointing'04 (Gourier, Hall and Crowley 2004).
"""

import argparse
from dataclasses import asdict
from pathlib import Path
from unittest import mock

import msgspec
import numpy as np

from streamasym.face.measurement import differences, sides
from streamasym.face.measurement.scale import FaceSize, Scale, SizeSource
from streamasym.face.measurement.side_lines import POSE_TERMS
from streamasym.face.measurement.side_metrics import SIDE_METRICS, SIDE_VALUES
from streamasym.face.measurement.side_reference import PERCENTILES, REFERENCE_FILE, RestingReference
from streamasym.face.measurement.sides import SideCalibration
from tools.data import hand_anatomy
from tools.fitting.differences import (
    COPY_CAUSES,
    FOLDS,
    REAL_CAUSES,
    REAL_LAMP,
    SIDE_LIT,
    Z_95,
    Evidence,
    Pair,
    Reading,
    coverage,
    fit_spread,
    gather,
    rms,
    show,
)
from tools.synthetic.retakes import MOVES, known_warp

# For each measure, the columns that share its fit.
COLUMNS = [[list(SIDE_VALUES).index(column) for column in metric.columns] for metric in SIDE_METRICS]
IN_MM = np.array([metric.unit == "mm" for metric in SIDE_VALUES.values()])
UNPOSED = np.zeros((len(SIDE_VALUES), POSE_TERMS))


def placed(reading: Reading) -> np.ndarray:
    """The hand-placed points of a neutral front photo, or where one of `MOVES` takes them."""
    points = hand_anatomy(reading.person)
    if reading.condition not in MOVES:
        return points
    return known_warp(reading.condition, points, reading.face.points).move(points)


def remeasured(reading: Reading, by_hand: bool = False) -> tuple[np.ndarray, dict]:
    """A take's points, or those placed by hand on it, and their differences."""
    face, anatomy = reading.face, reading.face.anatomy
    if by_hand:
        anatomy = np.column_stack([placed(reading), anatomy[:, 2]]).astype(np.float32)
    return anatomy, differences.measure_differences(
        anatomy, face.mm_per_px, face.rigid, face.pose, face.quality, face.side_light, reading.frame_size
    )


def read(reading: Reading, weights: np.ndarray, by_hand: bool = False) -> np.ndarray:
    anatomy, found = remeasured(reading, by_hand) if by_hand else (reading.face.anatomy, reading.face.differences)
    return sides.read_face(anatomy, reading.face.mm_per_px, reading.face.rigid, found, weights)


def same_size(pair: Pair) -> float:
    """What the second take's lengths are multiplied by, to have the first take's size of the person."""
    assert pair.best.face.size and pair.other.face.size
    return pair.best.face.size.width_mm / pair.other.face.size.width_mm


def change(pair: Pair, weights: np.ndarray) -> np.ndarray:
    return read(pair.other, weights)[:, 0] * np.where(IN_MM, same_size(pair), 1) - read(pair.best, weights)[:, 0]


def by_measure(table: np.ndarray) -> list[np.ndarray]:
    """Rows of columns, as the numbers of each measure with both sides pooled."""
    return [table[:, columns].ravel() for columns in COLUMNS]


def by_column(rows: list) -> np.ndarray:
    return np.repeat(rows, [len(columns) for columns in COLUMNS], axis=0)


def without_blinks(changes: np.ndarray) -> np.ndarray:
    """Between two real photos both eyes truly widen or narrow, so only what the lids do differently is an error."""
    changes = changes.copy()
    for metric, columns in zip(SIDE_METRICS, COLUMNS, strict=True):
        if "eye_opening_mm" in metric.rests_on:
            changes[:, columns] = np.diff(changes[:, columns]) / np.sqrt(2)
    return changes


def fit_pose(pairs: list[Pair]) -> np.ndarray:
    """The weights that best explain how a line changes when the head turns."""
    rows = []
    for pair in pairs:
        other = read(pair.other, UNPOSED)[:, 1:]
        other[:, 0] *= same_size(pair)
        rows.append(other - read(pair.best, UNPOSED)[:, 1:])
    tables = [np.array(rows)[:, columns].reshape(-1, 1 + POSE_TERMS) for columns in COLUMNS]
    fitted = [np.linalg.lstsq(table[:, 1:], table[:, 0], rcond=None)[0] for table in tables]
    return by_column([weights * metric.posed for weights, metric in zip(fitted, SIDE_METRICS, strict=True)])


def fit(evidence: Evidence) -> SideCalibration:
    pairs = [pair for pair in evidence.retaken if pair.other.usable]
    real = np.array([pair.other.condition == "turned" for pair in pairs])
    lamps = np.array([pair.other.condition.startswith("lamp") for pair in pairs])
    weights = fit_pose([pair for pair in pairs if pair.other.condition == "turned"])
    causes = np.array([pair.best.error_covariates**2 + pair.other.error_covariates**2 for pair in pairs])
    changes = np.array([change(pair, weights) for pair in pairs])
    changes[real] = without_blinks(changes[real])
    growth = np.zeros((len(SIDE_METRICS), len(differences.CAUSES)))
    for row, columns in zip(growth, COLUMNS, strict=True):
        for chosen, kinds in ((real, REAL_CAUSES), (~real, COPY_CAUSES)):
            own = changes[chosen][:, columns].ravel()
            given = np.repeat(causes[chosen][:, kinds], len(columns), axis=0)[np.isfinite(own)]
            row[kinds] = np.maximum(row[kinds], np.sqrt(fit_spread(given, own[np.isfinite(own)])))
        row[SIDE_LIT] = (
            REAL_LAMP * Z_95 * rms(changes[lamps][:, columns].ravel()) / causes[lamps, SIDE_LIT].mean() ** 0.5
        )
    misses = np.array([(read(one, weights) - read(one, weights, by_hand=True))[:, 0] for one in evidence.labelled])
    return SideCalibration(weights, by_column([Z_95 * rms(own) for own in by_measure(misses)]), by_column(list(growth)))


def reported(reading: Reading, calibration: SideCalibration, *, size_is_exact: bool = True) -> np.ndarray:
    """The product's values and errors under a calibration; NaN where it withholds."""
    face = reading.face
    size = FaceSize(0.0, 0.0, SizeSource.KNOWN_IRIS) if size_is_exact or not face.size else face.size
    with mock.patch.object(sides, "shipped_calibration", lambda: calibration):
        found = sides.measure_sides(
            face.anatomy,
            Scale(face.mm_per_px, size),
            face.rigid,
            face.differences,
            reading.error_covariates.tolist(),
            reading.frame_size,
            face.lid_doubts_mm,
        )
    return np.array([(one.value, one.error) for one in found.values()], float).T


def show_coverage(label: str, misses: np.ndarray, errors: np.ndarray) -> None:
    show(label, map(float, map(coverage, by_measure(misses), by_measure(errors))), ".0f")


def report(evidence: Evidence) -> None:
    people = sorted({pair.best.person for pair in evidence.retaken})
    folds = [set(people[first::FOLDS]) for first in range(FOLDS)]
    fits = {person: fitted for fold in folds for fitted in [fit(evidence.without(fold))] for person in fold}
    labelled = evidence.labelled
    values, errors = np.array([reported(one, fits[one.person]) for one in labelled]).swapaxes(0, 1)
    printed = np.array([reported(one, fits[one.person], size_is_exact=False)[1] for one in labelled])
    by_hand = np.array([read(one, fits[one.person].pose_weights, by_hand=True)[:, 0] for one in labelled])
    show("", [metric.name for metric in SIDE_METRICS], "")  # type: ignore[misc]
    show("Spread between people (SD)", map(np.nanstd, by_measure(values)))
    show("Mean disagreement", map(np.nanmean, by_measure(values - by_hand)))
    show("Disagreement (RMS)", map(float, map(rms, by_measure(values - by_hand))))
    both = zip(by_measure(values), by_measure(by_hand), strict=True)
    show("Correlation", [np.corrcoef(a[np.isfinite(a + b)], b[np.isfinite(a + b)])[0, 1] for a, b in both])
    show("Median error at one size", map(np.nanmedian, by_measure(errors)))
    show_coverage("Covered at one size, %", values - by_hand, errors)
    show("Median error printed", map(np.nanmedian, by_measure(printed)))
    show_coverage("Covered as printed, %", values - by_hand, printed)
    moved = [pair.other for pair in evidence.moved]
    values, errors = np.array([reported(one, fits[one.person]) for one in moved]).swapaxes(0, 1)
    truth = np.array([read(one, fits[one.person].pose_weights, by_hand=True)[:, 0] for one in moved])
    show_coverage(f"After a known move ({len(moved)}): covered, %", values - truth, errors)
    for move in MOVES:
        pairs = [pair for pair in evidence.moved if pair.other.condition == move]
        found = np.nanmean([change(pair, UNPOSED) for pair in pairs], axis=0)
        true = np.nanmean(
            [read(p.other, UNPOSED, True)[:, 0] - read(p.best, UNPOSED, True)[:, 0] for p in pairs], axis=0
        )
        changed = [one for one in zip(SIDE_VALUES, found, true, strict=True) if max(map(abs, one[1:])) > 0.5]
        print(f"{move}:", ", ".join(f"{column} {ours:.1f} for {truly:.1f}" for column, ours, truly in changed))
    for kind in ("turned", "eye span", "blur", "side light", "lamp"):
        pairs = [pair for pair in evidence.retaken if pair.other.condition.startswith(kind) and pair.other.usable]
        changes = np.array([change(pair, fits[pair.best.person].pose_weights) for pair in pairs])
        errors = np.array([[reported(one, fits[one.person])[1] for one in (pair.best, pair.other)] for pair in pairs])
        if kind == "turned":
            changes = without_blinks(changes)
        changes[np.isnan(errors.sum(axis=1))] = np.nan
        show(f"{kind} ({len(pairs)}): change (RMS)", map(float, map(rms, by_measure(changes))))
        show_coverage(f"{kind}: covered, %", changes, np.hypot(errors[:, 0], errors[:, 1]))


def reference(labelled: list[Reading], calibration: SideCalibration) -> RestingReference:
    values = by_measure(np.array([reported(one, calibration)[0] for one in labelled]))
    percentiles = {
        metric.name: np.nanpercentile(own if metric.paired else [own, -own], PERCENTILES).round(2).tolist()
        for metric, own in zip(SIDE_METRICS, values, strict=True)
    }
    return RestingReference(len(labelled), percentiles)


def write(evidence: Evidence) -> None:
    calibration = fit(evidence)
    np.savez_compressed(sides.CALIBRATION_FILE, **asdict(calibration))
    REFERENCE_FILE.write_bytes(msgspec.json.encode(reference(evidence.labelled, calibration)) + b"\n")
    print(f"wrote {sides.CALIBRATION_FILE.name} and {REFERENCE_FILE.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder in which to keep points, examples and fits between runs")
    evidence = gather(parser.parse_args().cache)
    report(evidence)
    write(evidence)


if __name__ == "__main__":
    main()
