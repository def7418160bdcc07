"""Reads each side's move at the peak of one episode."""

from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.face.measurement.metrics import Withheld
from streamasym.face.movement.actions import ACTIONS
from streamasym.face.movement.displacement import head_frame
from streamasym.face.movement.results import Expression
from streamasym.face.movement.series import MOUTH, Episode, FaceSeries
from streamasym.face.movement.uncertainty import ERROR_MODELS, Z_95

MIN_RESTING_GAP_MM = 2.0
MAX_TURN_DEG = 20.0


@dataclass(frozen=True)
class PeakReading:
    """Arrays of two have the right side first. `row` is the peak's most typical, and `curve_mm` spans the series.

    `even_errors_mm` is the part of the errors that could make even sides seem to differ. For the eyes, `gap_errors_mm`
    are those of the gaps that remain.
    """

    episode: Episode
    row: int
    distances_mm: Floats
    errors_mm: Floats
    even_errors_mm: Floats
    moves_mm: Floats
    curve_mm: Floats
    gap_errors_mm: Floats | None = None


class Reader:
    """One series, laid on its rest."""

    def __init__(self, series: FaceSeries, rest_rows: Indices, rest_doubt_mm: float = 0.0) -> None:
        self._rest_rows, self._rest_doubt_mm = rest_rows, rest_doubt_mm
        self.series, self.frame = series, head_frame(series, rest_rows)
        self.resting_gaps_mm: Floats = np.median(self.frame.gaps_mm[rest_rows], axis=0)

    def read(self, expression: Expression, episode: Episode) -> PeakReading | Withheld:
        """What `expression` moves, during an episode that may be of another."""
        action, is_eyes = ACTIONS[expression], expression is Expression.EYE_CLOSURE
        moves = self.frame.moves_mm[:, action.point : action.point + 2]
        usable = self.series.seen(action.region) & np.isfinite(moves).all(axis=(1, 2))
        usable &= self.frame.turn_deg <= MAX_TURN_DEG
        for rows in (self._rest_rows, episode.peak_rows):
            if not usable[rows].any():
                return self._reason(rows, action.region)
        if is_eyes and self.resting_gaps_mm.min() < MIN_RESTING_GAP_MM:
            return Withheld.CLOSED

        rest, peak = (rows[usable[rows]] for rows in (self._rest_rows, np.asarray(episode.peak_rows)))
        moves = moves - np.median(moves[rest], axis=0)
        curve = np.maximum(self.resting_gaps_mm - self.frame.gaps_mm, 0) if is_eyes else action.distance_mm(moves)
        held = np.median(moves[peak], axis=0)
        distances = np.median(curve[peak], axis=0) if is_eyes else action.distance_mm(held)
        model = ERROR_MODELS[expression]
        conditions = (
            max(float(np.median(self.series.mm_per_px[rows])) for rows in (rest, peak)),
            float(np.median(self.frame.turn_deg[peak])),
            float(np.median(self.frame.misfit_mm[peak])),
        )
        errors, gap_errors = model.errors_mm(distances, *conditions), None
        if is_eyes:
            # The model is that of a clear eye. The lid network knows where narrow cannot be told from shut.
            at_rest, at_peak = (np.median(self.series.lid_errors_mm[rows], axis=0) for rows in (rest, peak))
            errors = np.max([errors, at_rest, at_peak], axis=0)
            gap_errors = np.maximum(model.errors_mm(self.resting_gaps_mm - distances, *conditions), at_peak)
            gap_errors = np.hypot(gap_errors, Z_95 / 2 * curve[peak].std(axis=0))
        # Neighbouring frames are alike, so however many there are, their median is taken as that of four.
        wavering = Z_95 / 2 * np.hypot(curve[rest].std(axis=0), curve[peak].std(axis=0))
        row = int(peak[np.abs(curve[peak] - distances).sum(axis=1).argmin()])
        if episode.shown_row is not None and usable[episode.shown_row]:
            row = episode.shown_row
        # The doubt is that of a difference between the mouth's sides.
        doubt_mm = self._rest_doubt_mm / np.sqrt(2) if action.region == MOUTH else 0.0
        even = np.sqrt(errors**2 + wavering**2 + doubt_mm**2)
        errors = np.hypot(even, model.uneven_errors_mm(distances))
        curve = np.where(usable[:, None], curve, np.nan)
        return PeakReading(episode, row, distances, errors, even, held, curve, gap_errors)

    def _reason(self, rows: Indices, region: int) -> Withheld:
        reasons = [self.series.unseen[row][region] for row in rows]
        if any(reasons):
            return max(filter(None, reasons), key=reasons.count)
        return Withheld.TURNED if (self.frame.turn_deg[rows] > MAX_TURN_DEG).any() else Withheld.UNCLEAR
