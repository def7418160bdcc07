from streamasym.checkpoint.lockout import FORGET_AFTER_S, Lockout


def test_each_lock_is_twice_as_long_up_to_a_limit():
    lockout, time_s, lengths_s = Lockout(2, 10), 0, []
    for _ in range(6):
        lockout.fail("ada", time_s)
        assert not lockout.is_locked("ada", time_s)
        lockout.fail("ada", time_s)
        assert not lockout.is_locked("bob", time_s)
        began_s = time_s
        while lockout.is_locked("ada", time_s):
            lockout.fail("ada", time_s)
            time_s += 1
        lengths_s.append(time_s - began_s)
    assert lengths_s == [10, 20, 40, 80, 160, 160]


def test_a_success_or_a_quiet_hour_clears_the_count():
    lockout = Lockout(2, 10)
    lockout.fail("ada", 0)
    lockout.succeed("ada")
    lockout.fail("ada", 1)
    assert not lockout.is_locked("ada", 1)
    lockout.fail("ada", 2 + FORGET_AFTER_S)
    assert not lockout.is_locked("ada", 2 + FORGET_AFTER_S)
