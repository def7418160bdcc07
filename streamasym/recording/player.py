"""Which frame of a recording should be on show. It holds no pictures and reads no clock."""

import bisect
import itertools
import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from streamasym.errors import InputError

SLOWEST, FASTEST = 1 / 8, 8.0
# However long a camera was silent, playback waits no longer than this.
SHORTEST_GAP_S, LONGEST_GAP_S = 0.001, 1.0


@dataclass(frozen=True, slots=True)
class Moment:
    """A recorded frame. `best_frame` is the best of its largest face's track, and None if it shows no face."""

    frame: int
    time_s: float
    best_frame: int | None = None


class PlayerState(msgspec.Struct, frozen=True):
    frame: int
    first_frame: int
    last_frame: int
    paused: bool
    speed: float


class Player:
    """A replay's controls, for any thread. It stays at the first moment until it is watched, and pauses at the last."""

    def __init__(self, moments: Sequence[Moment]) -> None:
        self._moments = moments
        self._frames = [moment.frame for moment in moments]
        gaps_s = (after.time_s - before.time_s for before, after in itertools.pairwise(moments))
        self._starts_s = [0.0, *itertools.accumulate(min(max(gap, SHORTEST_GAP_S), LONGEST_GAP_S) for gap in gaps_s)]
        self._lock = threading.RLock()
        self._played_s, self._paused, self._speed = 0.0, False, 1.0
        self._is_watched = False

    @property
    def position(self) -> int:
        """The index of the moment to show."""
        with self._lock:
            return bisect.bisect_right(self._starts_s, self._played_s) - 1

    @property
    def state(self) -> PlayerState:
        with self._lock:
            frames = self._frames
            return PlayerState(frames[self.position], frames[0], frames[-1], self._paused, self._speed)

    def watch(self) -> None:
        """Someone has been shown the replay, so time may pass."""
        self._is_watched = True

    def advance(self, elapsed_s: float) -> None:
        """Let time pass."""
        with self._lock:
            if self._is_watched and not self._paused:
                self._played_s += elapsed_s * self._speed
                self._paused = self._played_s >= self._starts_s[-1]

    def pause(self, paused: bool) -> None:
        """To play from the last frame is to start again."""
        with self._lock:
            if not paused and self._played_s >= self._starts_s[-1]:
                self._go(0)
            self._paused = paused

    def step(self, count: int) -> None:
        """Pause, and move by that many recorded frames; back if it is negative."""
        with self._lock:
            self._paused = True
            self._go(self.position + count)

    def seek(self, frame: int) -> None:
        """Go to that frame, or to the last before it that was not dropped."""
        with self._lock:
            self._go(bisect.bisect_right(self._frames, frame) - 1)

    def set_speed(self, speed: float) -> None:
        """1 is the recording's own pace. It is held between SLOWEST and FASTEST."""
        if math.isnan(speed):
            raise InputError("the speed must be a number")
        with self._lock:
            self._speed = float(min(max(speed, SLOWEST), FASTEST))

    def jump_to_best(self) -> None:
        """Pause at the best frame of the face on show; failing that of the next face, or else of the last."""
        with self._lock:
            here = self.position
            for moment in itertools.chain(self._moments[here:], reversed(self._moments[:here])):
                if moment.best_frame is not None:
                    self._paused = True
                    self.seek(moment.best_frame)
                    return

    def _go(self, position: int) -> None:
        self._played_s = self._starts_s[min(max(position, 0), len(self._starts_s) - 1)]
