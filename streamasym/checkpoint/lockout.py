"""Stops anyone from trying challenges until one fits."""

import math
from dataclasses import dataclass

MOST_DOUBLINGS = 4
FORGET_AFTER_S = 3600.0


@dataclass(frozen=True, slots=True)
class _Record:
    failures: int = 0
    locked_until_s: float = -math.inf
    forget_at_s: float = math.inf


class Lockout:
    """Every `after` failures in a row lock a person out: for `lock_s`, then twice as long each time, up to a limit."""

    def __init__(self, after: int, lock_s: float) -> None:
        self._after, self._lock_s = after, lock_s
        self._records: dict[str, _Record] = {}

    def is_locked(self, person: str, time_s: float) -> bool:
        return time_s < self._records.get(person, _Record()).locked_until_s

    def fail(self, person: str, time_s: float) -> None:
        """A failure during a lock does not lengthen it."""
        if self.is_locked(person, time_s):
            return
        self._records = {key: record for key, record in self._records.items() if time_s < record.forget_at_s}
        failures = self._records.get(person, _Record()).failures + 1
        locks, beyond = divmod(failures, self._after)
        until_s = -math.inf if beyond else time_s + self._lock_s * 2 ** min(locks - 1, MOST_DOUBLINGS)
        self._records[person] = _Record(failures, until_s, max(time_s, until_s) + FORGET_AFTER_S)

    def succeed(self, person: str) -> None:
        self._records.pop(person, None)
