"""Stops anyone from trying challenges until one fits."""

import math
from collections.abc import Iterable
from typing import Protocol

from streamasym.checkpoint import reasons
from streamasym.checkpoint.events import FailureCount

MAX_DOUBLINGS = 4
FORGET_AFTER_S = 3600.0


class Outcome(Protocol):
    """What a decision and its entry in the audit log share. Nothing else counts, so the log can restore a lockout."""

    @property
    def reason(self) -> str: ...
    @property
    def person(self) -> str | None: ...
    @property
    def score(self) -> float | None: ...


class Lockout:
    """Every `after` failures in a row lock a person out: for `lock_s`, then twice as long each time, up to a limit."""

    def __init__(self, after: int, lock_s: float) -> None:
        self._after, self._lock_s = after, lock_s
        self._counts: dict[str, FailureCount] = {}

    def is_locked(self, person: str, time_s: float) -> bool:
        return person in self._counts and time_s < self._counts[person].locked_until_s

    def note(self, outcome: Outcome, time_s: float) -> None:
        """A denial is a failure once a face has been scored. A grant clears the count, even if it was withdrawn."""
        if outcome.person is None:
            return
        if outcome.reason == reasons.GRANTED or outcome.reason in reasons.VETOES:
            self._counts.pop(outcome.person, None)
        elif outcome.score is not None and outcome.reason != reasons.LOCKED_OUT:
            self._fail(outcome.person, time_s)

    def counts(self, time_s: float) -> tuple[FailureCount, ...]:
        """Those that are not forgotten by then."""
        return tuple(count for count in self._counts.values() if time_s < count.forget_at_s)

    def restore(self, counts: Iterable[FailureCount]) -> None:
        self._counts = {count.person: count for count in counts}

    def _fail(self, person: str, time_s: float) -> None:
        """A failure during a lock does not lengthen it."""
        if self.is_locked(person, time_s):
            return
        earlier = self._counts.get(person)
        failures = earlier.failures + 1 if earlier and time_s < earlier.forget_at_s else 1
        locks, beyond = divmod(failures, self._after)
        until_s = -math.inf if beyond else time_s + self._lock_s * 2 ** min(locks - 1, MAX_DOUBLINGS)
        self._counts[person] = FailureCount(person, failures, until_s, max(time_s, until_s) + FORGET_AFTER_S)
