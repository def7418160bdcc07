"""What a set of comparisons says about false matches (FMR) and false non-matches (FNMR) at any threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.studies.rates import Interval, Rate, error_rate, ratio, resampled_people

MIN_EXPECTED_MATCHES = 3
TAIL_MODEL = "exponential"
_TAIL_SHARE, _MIN_TAIL, _MAX_TAIL = 0.1, 10, 100
_RESAMPLED_SCORES = 10_000
_DET_POINTS = 200


@dataclass(frozen=True, slots=True)
class OperatingPoint:
    """A score at or above `threshold` is a match.

    `tail_model` is named where the data cannot show `target_fmr`; `modelled_fmr` is then that model's rate.
    """

    threshold: float
    fmr: Rate
    fnmr: Rate
    target_fmr: float | None = None
    tail_model: str | None = None
    modelled_fmr: float | None = None


@dataclass(frozen=True, slots=True)
class EqualError:
    """The mean of the two rates where they cross, as in FVC2000 (Maio et al. 2002)."""

    rate: float
    interval: Interval
    upper: float
    at: OperatingPoint


@dataclass(frozen=True, slots=True)
class Det:
    fmr: Floats
    fnmr: Floats


class Comparisons:
    """A score for each pair of numbered people. There must be both genuine and impostor pairs."""

    def __init__(self, scores: Floats, enrolled: Indices, probes: Indices) -> None:
        order = np.argsort(scores)
        same = (enrolled == probes)[order]
        genuine, impostor = order[same], order[~same]
        self.genuine, self.impostor = scores[genuine].astype(float), scores[impostor].astype(float)
        self._owners, self._enrolled, self._probes = probes[genuine], enrolled[impostor], probes[impostor]
        self._people = int(max(enrolled.max(), probes.max())) + 1

    def at(self, threshold: float) -> OperatingPoint:
        fmr = error_rate(self.impostor >= threshold, self._enrolled, self._probes)
        return OperatingPoint(float(threshold), fmr, error_rate(self.genuine < threshold, self._owners))

    def at_shipped(self, threshold: float, target_fmr: float) -> OperatingPoint:
        """At a threshold that was set without these data. The tail model never speaks against the count."""
        point, tail = replace(self.at(threshold), target_fmr=target_fmr), self._tail()
        if tail and not point.fmr.errors and tail.fmr(threshold) * point.fmr.trials < MIN_EXPECTED_MATCHES:
            return replace(point, tail_model=TAIL_MODEL, modelled_fmr=tail.fmr(threshold))
        return point

    def trade_off(self, target_fmrs: Sequence[float] = ()) -> tuple[EqualError, list[OperatingPoint]]:
        """The EER, and the FNMR at each FMR that the data or a tail model can reach.

        Each resample sets its thresholds anew, but for those from the tail model.
        """
        thresholds = np.append(np.unique(np.r_[self.genuine, self.impostor]), np.inf)
        fmr, fnmr = self._rates(thresholds)
        crossing = self.at(thresholds[_crossing(fmr, fnmr)])
        resampled = self._resample(target_fmrs)
        interval = Interval.of(resampled[:, 0])
        upper = max(interval.high, (crossing.fmr.upper + crossing.fnmr.upper) / 2)
        eer = EqualError((crossing.fmr.rate + crossing.fnmr.rate) / 2, interval, upper, crossing)
        points, tail = [], self._tail()
        for target, misses in zip(target_fmrs, resampled.T[1:], strict=True):
            least = np.nextafter(self.impostor[-1 - int(target * len(self.impostor) + 1e-9)], np.inf)
            if target * len(self.impostor) >= MIN_EXPECTED_MATCHES:
                point, interval = self.at(least), Interval.of(misses)
                misses_rate = replace(point.fnmr, interval=interval, upper=max(point.fnmr.upper, interval.high))
                points.append(replace(point, fnmr=misses_rate, target_fmr=target))
            elif tail:
                point = self.at(max(least, tail.threshold(target)))
                modelled = tail.fmr(point.threshold)
                points.append(replace(point, target_fmr=target, tail_model=TAIL_MODEL, modelled_fmr=modelled))
        return eer, points

    def det(self) -> Det:
        """Enough points to draw the curve on logarithmic axes."""
        high = self.impostor[-np.geomspace(1, len(self.impostor), _DET_POINTS).astype(int)]
        low = self.genuine[np.geomspace(1, len(self.genuine), _DET_POINTS).astype(int) - 1]
        places = np.unique(np.r_[high, low])
        rates = np.column_stack(self._rates(np.sort(np.r_[places, np.nextafter(places, np.inf)])))
        return Det(*rates[np.r_[True, np.diff(rates, axis=0).any(axis=1)]].T)

    def _rates(self, thresholds: Floats) -> tuple[Floats, Floats]:
        matches = len(self.impostor) - np.searchsorted(self.impostor, thresholds)
        return matches / len(self.impostor), np.searchsorted(self.genuine, thresholds) / len(self.genuine)

    def _resample(self, target_fmrs: Sequence[float]) -> Floats:
        """A row for each resample: its EER, then its FNMR at each FMR."""
        low, low_weights = _thinned(len(self.genuine))
        high, high_weights = _thinned(len(self.impostor))
        high, high_weights = len(self.impostor) - 1 - high[::-1], high_weights[::-1]
        genuine, impostor = self.genuine[low], self.impostor[high]
        owners, enrolled, probes = self._owners[low], self._enrolled[high], self._probes[high]
        thresholds = np.append(np.unique(np.r_[genuine, impostor]), np.inf)
        missed, refused = np.searchsorted(genuine, thresholds), np.searchsorted(impostor, thresholds)
        rows = []
        for draws in resampled_people(self._people):
            misses = np.append(0, np.cumsum(low_weights * draws[owners]))
            refusals = np.append(0, np.cumsum(high_weights * draws[enrolled] * draws[probes]))
            fnmr, fmr = ratio(misses[missed], misses[-1]), ratio(refusals[-1] - refusals[refused], refusals[-1])
            crossing = _crossing(fmr, fnmr)
            at_targets = [fnmr[np.argmax(fmr <= target)] if refusals[-1] else np.nan for target in target_fmrs]
            rows.append([(fmr[crossing] + fnmr[crossing]) / 2, *at_targets])
        return np.array(rows)

    def _tail(self) -> "_Tail | None":
        count = min(int(_TAIL_SHARE * len(self.impostor)), _MAX_TAIL)
        if count < _MIN_TAIL:
            return None
        start = float(self.impostor[-count - 1])
        scale = float(self.impostor[-count:].mean()) - start
        return _Tail(start, scale, count / len(self.impostor)) if scale > 0 else None


@dataclass(frozen=True, slots=True)
class _Tail:
    """The `share` of impostor scores above `start` falls off exponentially."""

    start: float
    scale: float
    share: float

    def threshold(self, fmr: float) -> float:
        return self.start + self.scale * math.log(self.share / fmr)

    def fmr(self, threshold: float) -> float:
        return self.share * math.exp(min(self.start - threshold, 0) / self.scale)


def _crossing(fmr: Floats, fnmr: Floats) -> int:
    """Of the two thresholds around the crossing, the one with fewer errors."""
    after = int(np.argmax(fmr <= fnmr))
    before = after if fmr[after] == fnmr[after] else max(after - 1, 0)
    return before if fmr[before] + fnmr[before] <= fmr[after] + fnmr[after] else after


def _thinned(count: int) -> tuple[Indices, Floats]:
    """The first ranks in full, where the errors are, then evenly spaced ones with the number that each stands for."""
    step = max(1, math.ceil(count / _RESAMPLED_SCORES) - 1)
    ranks = np.r_[np.arange(min(count, _RESAMPLED_SCORES)), np.arange(_RESAMPLED_SCORES, count, step)]
    return ranks, np.diff(ranks, append=count)
