"""Fits the errors of movements and the range of ordinary faces: errors.npz and reference.json in face/movement.

python -m tools.fitting.motion_ranges CACHE

The errors come from the pictures with known moves, and the ranges from London and `pedfe`.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
import numpy as np
from scipy.optimize import minimize

from streamasym.face.landmarks.points import Point
from streamasym.face.model.head import PLACES, SIGNS
from streamasym.face.movement import reference, uncertainty
from streamasym.face.movement.actions import ACTIONS, COLUMNS, distances_mm
from streamasym.face.movement.analysis import analyse
from streamasym.face.movement.readings import PeakReading, Reader
from streamasym.face.movement.reference import OrdinaryRange
from streamasym.face.movement.rest import Rest
from streamasym.face.movement.results import Companion, Expression, MovementAnalysis
from streamasym.face.movement.series import Episode, FaceSeries, sample_of
from tools.fitting.errors import fit_weights
from tools.fitting.motion_examples import Kind, Sitting, clips, is_held_out, plain_cases, sittings

FIRST = Rest(np.arange(1))
NAMED_SHARE = 0.035
"""Of the reference's movements, the share in which a side is named."""
EVEN_WITHIN_MM = 2.0
LEAST_FLOOR_MM = 0.7
"""The reference has few slight movements, and cannot show that they are always even."""
BOTH_EYES_SHUT = OrdinaryRange(1.0, 0.0, 1.96)
"""Ordinary eyes both shut, so this is only what a narrow gap can be misread by."""


def series_of(sitting: Sitting) -> FaceSeries:
    return FaceSeries.of([sample_of(face, row) for row, face in enumerate(sitting.faces)])


def known_moves(sitting: Sitting) -> Iterator[tuple[Expression, bool, PeakReading, np.ndarray]]:
    """Each picture of one expression or none, against the first: whether it is made, its reading and the truth."""
    reader, true = Reader(series_of(sitting), FIRST), np.zeros((len(sitting.faces), PLACES, 2), np.float32)
    true[:, : len(Point)] = (sitting.true_mm - sitting.true_mm[0]) * SIGNS[: len(Point)]
    for row, true_mm in enumerate(distances_mm(true)[1:], start=1):
        made = {name.split(" ")[0] for name in sitting.made[row]} - {""}
        for expression, column in COLUMNS.items():
            if made <= {expression}:
                reading = reader.read(expression, Episode(expression, np.array([row]), np.array([row])))
                if isinstance(reading, PeakReading):
                    yield expression, bool(made), reading, true_mm[column]


def fit_errors(examples: list[Sitting]) -> np.ndarray:
    sides, differences = defaultdict(list), defaultdict(list)
    for sitting in (each for each in examples if each.rests_first and each.kind is not Kind.SMILING):
        for expression, is_made, reading, true_mm in known_moves(sitting):
            misses, conditions = reading.distances_mm - true_mm, uncertainty.covariates(true_mm, *reading.conditions)
            # A distance is never negative, so a still face shows only half of its misses.
            weight = 1.0 if is_made else np.sqrt(2)
            sides[expression] += [(*conditions[side], weight * misses[side]) for side in (0, 1)]
            if np.ptp(true_mm) < EVEN_WITHIN_MM:
                differences[expression].append((*conditions[2], weight * (misses[1] - misses[0])))
    tables = [np.array(each[expression]) for expression in COLUMNS for each in (sides, differences)]
    return np.reshape([fit_weights(table[:, :-1], table[:, -1]) ** 2 for table in tables], (len(COLUMNS), 2, -1))


def london_smile(sitting: Sitting) -> MovementAnalysis:
    return analyse(series_of(sitting), FIRST, [Episode(Expression.SMILE, np.array([1]), np.array([1]))])


def fit_ranges(analyses: Iterable[tuple[str, Expression, MovementAnalysis]]) -> dict[str, OrdinaryRange]:
    """From each person's analyses, with the expression that was meant."""
    seen = defaultdict(list)
    for person, expression, analysis in analyses:
        if (made := analysis.movements.get(expression)) and made.left and made.right:
            rise_mm = (made.left.up_mm - made.right.up_mm) * (expression is Expression.SMILE)
            seen[expression].append(
                (person, made.right.distance_mm, made.left.distance_mm, made.difference_error_mm, rise_mm)
            )
        if (eyes := analysis.synkinesis.get(expression)) and eyes.left_mm is not None:
            seen[eyes.companion].append(
                (person, eyes.right_mm, eyes.left_mm, np.hypot(eyes.right_error_mm, eyes.left_error_mm), 0.0)
            )
    ranges = {what: _range_of(rows) for what, rows in seen.items()} | {Expression.EYE_CLOSURE: BOTH_EYES_SHUT}
    smile = ranges[Expression.SMILE]
    borrowed = [(name, each.smile_range_share) for name, each in ACTIONS.items() if each.smile_range_share]
    return ranges | {
        what: OrdinaryRange(share * smile.floor_mm, smile.share, smile.limit)
        for what, share in (*borrowed, (Companion.MOUTH_CORNER, 1.0))
    }


def _range_of(rows: list[tuple]) -> OrdinaryRange:
    sides_mm, errors_mm = np.array([row[1:3] for row in rows]), np.array([row[3] for row in rows])
    differences_mm, rises_mm, larger_mm = (
        np.diff(sides_mm)[:, 0],
        np.array([row[4] for row in rows]),
        sides_mm.max(axis=1),
    )
    rise_weight = round(float(np.sqrt((differences_mm**2).sum() / (rises_mm**2).sum())), 3) if rises_mm.any() else 0.0
    unevenness_mm = OrdinaryRange(0, 0, 0, rise_weight=rise_weight).unevenness_mm
    apart_mm = np.array([unevenness_mm(*each) for each in zip(differences_mm, rises_mm, strict=True)])

    def sds_mm(floor_mm: float, share: float) -> np.ndarray:
        return np.array(
            [OrdinaryRange(floor_mm, share, 0).sd_mm(*each) for each in zip(larger_mm, errors_mm, strict=True)]
        )

    def surprise(guess: np.ndarray) -> float:
        return (np.log(sds_mm(*guess)) + 3 * np.log1p((apart_mm / sds_mm(*guess)) ** 2 / 5)).sum()  # Student's t.

    floor_mm, share = np.abs(minimize(surprise, [1.0, 0.1], method="Nelder-Mead").x).round(3).tolist()
    floor_mm = max(floor_mm, LEAST_FLOOR_MM)
    scores = apart_mm / sds_mm(floor_mm, share)
    return OrdinaryRange(
        floor_mm,
        share,
        round(float(np.quantile(scores, 1 - NAMED_SHARE)), 3),
        np.percentile(scores, np.arange(100)).round(3).tolist(),
        len({row[0] for row in rows}),
        rise_weight,
        *(
            tuple(np.percentile(each, [5, 50, 95]).round(2).tolist())
            for each in (sides_mm, sides_mm.min(axis=1) / larger_mm.clip(1e-6))
        ),
    )


def reference_analyses(cache: Path) -> list[tuple[str, Expression, MovementAnalysis]]:
    """London's smiles, and `pedfe`'s joy and surprise."""
    smiles = [
        (each.person, Expression.SMILE, london_smile(each)) for each in sittings(cache) if each.kind is Kind.SMILING
    ]
    return smiles + [
        (name.split("_")[0], Expression.SMILE if "_f" in name else Expression.BROW_RAISE, analyse(series))
        for name, series in clips(cache, "pedfe/*_[fs]?_*.avi").items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder in which to keep the measured faces between runs")
    cache = parser.parse_args().cache
    examples = [each for each in sittings(cache) if not is_held_out(each.person)]
    people = sorted({each.person for each in examples if each.kind is Kind.RENDERED})
    plain = [each for person in people for own in plain_cases(cache, person).values() for each in own]
    np.savez_compressed(uncertainty.ERRORS_FILE, weights=fit_errors(examples + plain))
    uncertainty.shipped_weights.cache_clear()
    analyses = reference_analyses(cache)
    reference.REFERENCE_FILE.write_bytes(
        msgspec.json.encode({str(what): each for what, each in fit_ranges(analyses).items()}) + b"\n"
    )


if __name__ == "__main__":
    main()
