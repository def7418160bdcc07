"""Finds each eye's blinks, a frame at a time. docs/reference/blinks.md has the method."""

import math
import statistics
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.face.landmarks.points import lid_gaps_px
from streamasym.face.measurement.metrics import Withheld
from streamasym.face.movement.results import Blink, EyeBlinks
from streamasym.face.movement.series import EYES, FaceSeries, Sample

Pair: TypeAlias = tuple[float, float]
"""The right eye's value, and the left's."""

# A lid falls within the first time, is given the second to finish rising, and is up again within the third.
CLOSING_S, SETTLING_S, MAX_DOWN_S = 0.2, 0.15, 0.7
MIN_DEPTH, MIN_DEPTH_MM, MIN_OPEN_MM = 0.4, 2.0, 3.0
# A lid that leaves a wider gap has not reached the pupil, as when a stare relaxes.
MAX_LEAST_MM = 6.0
# An eye takes part in the other's blink from this depth.
TAKES_PART = 0.25
# A glance or a squint that leaves an eye partly open lasts longer than a partial blink does.
MAX_DURATION_S, MAX_PARTIAL_S, PARTIAL_BELOW = 0.5, 0.22, 0.8
SHUT_BELOW_MM = 1.0
# The longest step between frames that supports each figure: about 14 and 22 frames a second.
MAX_STEP_S, MAX_LAG_STEP_S = 0.072, 0.045
MAX_UNSEEN_S, MIN_WATCHED_S = 0.3, 5.0


class _Lids(NamedTuple):
    frame: int
    time_s: float
    gaps_mm: Pair


class Dip(NamedTuple):
    """One eye in a blink. `rim_mm` is the narrower of its gaps before and after. The times are halfway down and up."""

    open_mm: float
    least_mm: float
    rim_mm: float
    down_s: float
    up_s: float

    @property
    def depth(self) -> float:
        """The share of the gap that is lost and regained."""
        return 1 - self.least_mm / self.rim_mm if self.rim_mm - self.least_mm >= MIN_DEPTH_MM / 2 else 0.0

    @property
    def duration_s(self) -> float:
        return self.up_s - self.down_s

    @property
    def takes_part(self) -> bool:
        return self.depth >= TAKES_PART and self.open_mm >= MIN_OPEN_MM

    @property
    def is_blink(self) -> bool:
        is_brief = self.duration_s <= (MAX_DURATION_S if self.depth >= PARTIAL_BELOW else MAX_PARTIAL_S)
        return is_brief and self.depth >= MIN_DEPTH and self.rim_mm >= MIN_OPEN_MM and self.least_mm <= MAX_LEAST_MM


@dataclass(frozen=True, slots=True)
class Closing:
    """A blink as it was seen, before it is held against rest. `step_s` is the longest time between its frames."""

    frame: int
    time_s: float
    step_s: float
    eyes: tuple[Dip, Dip]

    def blink(self, resting_mm: Pair | None = None) -> Blink:
        """Without the gaps at rest, as when live, closure is taken from how open each eye was just before."""
        right, left = self.eyes
        right_closure, left_closure = (
            min(max(1 - eye.least_mm / max(open_mm, SHUT_BELOW_MM), 0.0), 1.0)
            for eye, open_mm in zip(self.eyes, resting_mm or (right.open_mm, left.open_mm), strict=True)
        )
        deeper = max(self.eyes, key=lambda eye: (eye.is_blink, eye.depth, eye.duration_s))
        has_lag = self.step_s <= MAX_LAG_STEP_S and right.takes_part and left.takes_part
        return Blink(
            frame=self.frame,
            time_s=self.time_s,
            duration_s=deeper.duration_s if self.step_s <= MAX_STEP_S else None,
            left_closure=left_closure,
            right_closure=right_closure,
            lag_ms=1000 * (left.down_s - right.down_s) if has_lag else None,
            lag_error_ms=1000 * self.step_s if has_lag else None,
        )


class BlinkFinder:
    """Takes one face's frames in order, and tells of a blink about 0.15 s after the eye has opened again.

    `watched_s` is how long the eyes have been in view, and `closely_watched_s` the part of that in which frames came
    fast enough to miss no blink.
    """

    def __init__(self) -> None:
        self.watched_s = self.closely_watched_s = 0.0
        self._lids: deque[_Lids] = deque()
        self._fell_s: float | None = None
        self._rose_s: float | None = None

    def add(self, sample: Sample) -> Closing | None:
        """The blink that this frame completes, if any."""
        return self.step(sample.frame, sample.time_s, _gaps_mm(sample.anatomy, sample.mm_per_px, sample.unseen))

    def step(self, frame: int, time_s: float, gaps_mm: Pair | None) -> Closing | None:
        """The same from the lid gaps alone, which are None if the eyes cannot be seen."""
        if gaps_mm is None:
            return None
        found, lids = None, self._lids
        step_s = time_s - lids[-1].time_s if lids else math.inf
        if step_s > MAX_UNSEEN_S:
            found = self.pending()
            lids.clear()
            self._fell_s = self._rose_s = None
        else:
            self.watched_s += step_s
            self.closely_watched_s += step_s * (step_s <= MAX_STEP_S)
        if self._rose_s is not None and (time_s - self._rose_s > SETTLING_S or self._falls_again(gaps_mm)):
            found = self.pending()
            self._start_from(self._rose_s)
        lids.append(_Lids(frame, time_s, gaps_mm))
        if self._fell_s is None:
            while len(lids) > 2 and time_s - lids[0].time_s > CLOSING_S:
                lids.popleft()
            self._fell_s = time_s if self._has_fallen(0) or self._has_fallen(1) else None
        elif self._rose_s is None:
            if self._has_risen(0) or self._has_risen(1):
                self._rose_s = time_s
            elif time_s - self._fell_s > MAX_DOWN_S:
                self._start_from(time_s - CLOSING_S)
        return found

    def pending(self) -> Closing | None:
        """The blink that is over but not yet told, as at the end of a clip."""
        return None if self._rose_s is None else _judge(list(self._lids))

    def _start_from(self, time_s: float) -> None:
        while self._lids[0].time_s < time_s:
            self._lids.popleft()
        self._fell_s = self._rose_s = None

    def _has_fallen(self, eye: int) -> bool:
        return _is_deep(max(each.gaps_mm[eye] for each in self._lids), self._lids[-1].gaps_mm[eye])

    def _has_risen(self, eye: int) -> bool:
        gaps_mm = [each.gaps_mm[eye] for each in self._lids]
        low = gaps_mm.index(least_mm := min(gaps_mm))
        return _is_deep(max(gaps_mm[: low + 1]), least_mm) and _is_deep(gaps_mm[-1], least_mm)

    def _falls_again(self, gaps_mm: Pair) -> bool:
        return any(map(_is_deep, self._lids[-1].gaps_mm, gaps_mm))


class BlinkLog:
    """Gathers a face's blinks. It lists the first `limit`, and the rate counts them all."""

    def __init__(self, limit: int = 2000) -> None:
        self._finder, self._limit = BlinkFinder(), limit
        self._closings: list[Closing] = []
        self._unlisted = [0, 0]

    def add(self, frame: int, time_s: float, anatomy: Floats, mm_per_px: float, unseen: Sequence[Withheld]) -> None:
        """Note the next frame, by the fields of its `Sample`."""
        if not (found := self._finder.step(frame, time_s, _gaps_mm(anatomy, mm_per_px, unseen))):
            return
        if len(self._closings) < self._limit:
            self._closings.append(found)
        else:
            self._unlisted = [count + eye.takes_part for count, eye in zip(self._unlisted, found.eyes, strict=True)]

    def blinks(self, resting_mm: Pair | None) -> list[Blink]:
        return [each.blink(resting_mm) for each in self._so_far()]

    def eye(self, eye: int, resting_mm: Pair | None) -> EyeBlinks | None:
        """Of the right eye (0) or the left (1); None if the eyes were never watched.

        Closure is the median over every blink, so that it shows an eye which takes no part.
        """
        finder, closings = self._finder, self._so_far()
        if not finder.watched_s:
            return None
        own = [(each.eyes[eye], each.step_s) for each in closings if each.eyes[eye].takes_part]
        durations_s = [dip.duration_s for dip, step_s in own if step_s <= MAX_STEP_S]
        closures = [each.left_closure if eye else each.right_closure for each in self.blinks(resting_mm)]
        has_rate = finder.closely_watched_s >= max(MIN_WATCHED_S, 0.9 * finder.watched_s)
        return EyeBlinks(
            count=len(own),
            complete=sum(dip.least_mm < SHUT_BELOW_MM for dip, _ in own),
            per_minute=60 * (len(own) + self._unlisted[eye]) / finder.watched_s if has_rate else None,
            duration_s=statistics.median(durations_s) if durations_s else None,
            closure=statistics.median(closures) if closures else None,
        )

    def _so_far(self) -> list[Closing]:
        last = self._finder.pending()
        return [*self._closings, *([last] if last else [])][: self._limit]


def find_blinks(series: FaceSeries) -> BlinkLog:
    """The blinks of a series that has every frame. Photos have none."""
    log = BlinkLog()
    if series.is_timed:
        numbers = series.frames.tolist(), series.times_s.tolist(), series.anatomy, series.mm_per_px.tolist()
        for fields in zip(*numbers, series.unseen, strict=True):
            log.add(*fields)
    return log


def resting_gaps_mm(series: FaceSeries, rest_rows: Indices) -> Pair | None:
    """The gaps against which closure is taken; None if the eyes are not seen at rest."""
    gaps = (_gaps_mm(series.anatomy[row], series.mm_per_px[row], series.unseen[row]) for row in rest_rows)
    if not (seen := list(filter(None, gaps))):
        return None
    right, left = np.median(seen, axis=0).tolist()
    return right, left


def _gaps_mm(anatomy: Floats, mm_per_px: float, unseen: Sequence[Withheld]) -> Pair | None:
    if unseen[EYES]:
        return None
    right_px, left_px = lid_gaps_px(anatomy)
    return mm_per_px * right_px, mm_per_px * left_px


def _is_deep(open_mm: float, least_mm: float) -> bool:
    return open_mm - least_mm >= max(MIN_DEPTH_MM, MIN_DEPTH * open_mm)


def _judge(lids: Sequence[_Lids]) -> Closing | None:
    """Whether a fall and a rise of the lids are a blink."""
    frames, times_s, gaps_mm = (np.array(column) for column in zip(*lids, strict=True))
    dips = _dip(times_s, gaps_mm[:, 0]), _dip(times_s, gaps_mm[:, 1])
    leads = [eye for eye in (0, 1) if dips[eye].is_blink]
    if not leads:
        return None
    down_s, up_s = min(dips[eye].down_s for eye in leads), max(dips[eye].up_s for eye in leads)
    during = np.flatnonzero((times_s > down_s) & (times_s < up_s))
    narrowest = during[gaps_mm[during][:, leads].sum(axis=1).argmin()]
    step_s = float(np.diff(times_s[during[0] - 1 : during[-1] + 2]).max())
    is_one_eyed = not all(dip.takes_part for dip in dips)
    down_frames = (gaps_mm[:, leads[0]] < (1 - MIN_DEPTH) * dips[leads[0]].rim_mm).sum()
    if is_one_eyed and down_frames < 2 and (step_s <= MAX_LAG_STEP_S or dips[leads[0]].depth < PARTIAL_BELOW):
        return None  # One eye alone in one frame alone is a slip of the lid network.
    # The least of several noisy gaps would make a still lid seem to move.
    still_mm = np.median(gaps_mm[during], axis=0).tolist()
    right, left = (
        dip if dip.takes_part else dip._replace(least_mm=still_mm[eye], rim_mm=still_mm[eye])
        for eye, dip in enumerate(dips)
    )
    return Closing(int(frames[narrowest]), float(times_s[narrowest]), step_s, (right, left))


def _dip(times_s: Floats, gaps_mm: Floats) -> Dip:
    """The deepest fall that is followed by a rise."""
    before, after = np.maximum.accumulate(gaps_mm), np.maximum.accumulate(gaps_mm[::-1])[::-1]
    rims = np.minimum(before, after)
    low = int(np.argmax(rims - gaps_mm))
    least_mm, rim_mm = float(gaps_mm[low]), float(rims[low])
    if rim_mm - least_mm < MIN_DEPTH_MM / 2:
        return Dip(float(np.median(gaps_mm)), least_mm, rim_mm, math.nan, math.nan)

    def crossing_s(way: int, top_mm: float) -> float:
        half_mm, row = (top_mm + least_mm) / 2, low
        while gaps_mm[row + way] < half_mm:
            row += way
        return float(np.interp(half_mm, gaps_mm[[row, row + way]], times_s[[row, row + way]]))

    open_mm = float(before[low])
    return Dip(open_mm, least_mm, rim_mm, crossing_s(-1, open_mm), crossing_s(1, after[low]))
