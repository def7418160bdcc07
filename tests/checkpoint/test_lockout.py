import pytest

from streamasym.checkpoint import reasons
from streamasym.checkpoint.events import Decision
from streamasym.checkpoint.lockout import FORGET_AFTER_S, Lockout


def outcome(reason, score=1.0):
    return Decision(0, 0.0, reason == reasons.GRANTED, reason, "ada", True, score)


FAILURE = outcome(reasons.WRONG_TURN)


def test_each_lock_is_twice_as_long_up_to_a_limit():
    lockout, time_s, lengths_s = Lockout(2, 10), 0, []
    for _ in range(6):
        lockout.note(FAILURE, time_s)
        assert not lockout.is_locked("ada", time_s)
        lockout.note(FAILURE, time_s)
        assert not lockout.is_locked("bob", time_s)
        began_s = time_s
        while lockout.is_locked("ada", time_s):
            lockout.note(FAILURE, time_s)
            time_s += 1
        lengths_s.append(time_s - began_s)
    assert lengths_s == [10, 20, 40, 80, 160, 160]


def test_a_success_or_a_quiet_hour_clears_the_count():
    lockout = Lockout(2, 10)
    lockout.note(FAILURE, 0)
    lockout.note(outcome(reasons.GRANTED), 0)
    lockout.note(FAILURE, 1)
    assert not lockout.is_locked("ada", 1)
    lockout.note(FAILURE, 2 + FORGET_AFTER_S)
    assert not lockout.is_locked("ada", 2 + FORGET_AFTER_S)


@pytest.mark.parametrize(
    "denial", [outcome(reasons.TIMED_OUT, None), outcome(reasons.LOCKED_OUT), *map(outcome, reasons.VETOES)]
)
def test_what_says_nothing_against_the_face_is_no_failure(denial):
    lockout = Lockout(1, 10)
    lockout.note(denial, 0)
    assert not lockout.is_locked("ada", 0)
