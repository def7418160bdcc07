"""Time stamps as devices and files give them, turned into time that starts at 0 and only rises."""

from streamasym.media.frame import NOMINAL_FPS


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
