"""Each stage's pulse and work, in shared memory, where the supervisor reads them without asking."""

import ctypes
import os
import threading
import time
from dataclasses import dataclass
from multiprocessing.sharedctypes import RawArray
from typing import Any

BEAT_S = 0.1
# A stage that spends this long on one message is stuck, though its other threads still run.
STUCK_S = 20.0


class _Vitals(ctypes.Structure):
    _fields_ = (
        ("pid", ctypes.c_int64),
        ("beats", ctypes.c_int64),
        ("messages", ctypes.c_int64),
        ("busy_s", ctypes.c_double),
    )


@dataclass(frozen=True, slots=True)
class StageHealth:
    """How a stage is doing: "starting", "running" or "restarting". `busy_s` is the time spent on all `messages`."""

    name: str
    state: str
    restarts: int
    messages: int
    busy_s: float


def allocate(stages: int) -> Any:
    return RawArray(_Vitals, stages)


class Pulse:
    """A stage's side. Work is timed by `with pulse:`."""

    def __init__(self, vitals: Any) -> None:
        self._vitals, vitals.pid = vitals, os.getpid()
        self._busy_since_s: float | None = None
        threading.Thread(target=self._beat, daemon=True).start()

    def __enter__(self) -> None:
        self._busy_since_s = time.perf_counter()

    def __exit__(self, *_: object) -> None:
        assert self._busy_since_s is not None
        self._vitals.busy_s += time.perf_counter() - self._busy_since_s
        self._vitals.messages += 1
        self._busy_since_s = None

    def _beat(self) -> None:
        while True:
            since_s = self._busy_since_s
            if since_s is None or time.perf_counter() - since_s < STUCK_S:
                self._vitals.beats += 1
            time.sleep(BEAT_S)
