"""Time stamps as devices and files give them, turned into time that starts at 0 and only rises; and their lag."""

import math

from streamasym.media.frame import NOMINAL_FPS

MAX_LAG_S = 0.5
MAX_DRIFT = 0.002
"""How much slower than ours a camera's clock may run: twice the error of taking 29.97 frames a second for 30."""


class FrameClock:
    """Keeps true intervals. A stamp that is missing, repeats or runs backward counts as one frame period."""

    def __init__(self, fps: float | None) -> None:
        self._period_s = 1 / (fps or NOMINAL_FPS)
        self._origin_s: float | None = None
        self._last_s: float | None = None

    def time_s(self, stamp_s: float | None) -> float:
        """The time of the next frame."""
        time_s = 0.0 if self._last_s is None else self._last_s + self._period_s
        if stamp_s is not None:
            if self._origin_s is None or self._last_s is None or stamp_s - self._origin_s <= self._last_s:
                self._origin_s = stamp_s - time_s
            else:
                time_s = stamp_s - self._origin_s
        self._last_s = time_s
        return time_s


class StampLag:
    """Finds late frames by their stamps: the quickest delivery so far counts as no lag."""

    def __init__(self) -> None:
        self._least_s = math.inf

    def is_late(self, time_s: float, arrival_s: float) -> bool:
        delay_s = arrival_s - time_s * (1 + MAX_DRIFT)
        self._least_s = min(self._least_s, delay_s)
        return delay_s - self._least_s > MAX_LAG_S


class ArrivalLag:
    """For frames without stamps. After an unusual silence their age is unknown, so all that follow are late."""

    def __init__(self, asked_s: float) -> None:
        self._asked_s = self._last_s = asked_s
        self._count = 0
        self._late = False

    def is_late(self, arrival_s: float) -> bool:
        if self._count:
            period_s = (self._last_s - self._asked_s) / self._count
            self._late = self._late or arrival_s - self._last_s > MAX_LAG_S + 2 * period_s
        self._last_s = arrival_s
        self._count += 1
        return self._late
