import threading
from unittest.mock import Mock

import pytest

from streamasym.errors import InputError
from streamasym.media.frame import Frame
from streamasym.media.live import LatestFrame
from streamasym.media.source import Source
from tests.media.clips import quadrants


class Scripted(Source):
    """Gives frames at the stated times, then blocks until told to go on, then ends."""

    def __init__(self, times_s, error=None):
        super().__init__("script", live=True, fps=None, frame_count=None)
        self.times_s, self.error = times_s, error
        self.drained, self.go_on, self.released = (threading.Event() for _ in range(3))

    def _read(self):
        for index, time_s in enumerate(self.times_s):
            yield Frame(index, time_s, quadrants())
        self.drained.set()
        self.go_on.wait(30)
        if self.error:
            raise self.error

    def _release(self):
        self.released.set()


@pytest.mark.parametrize("error", [None, InputError("broken")])
def test_only_the_newest_is_kept_and_the_end_follows_it(error):
    source = Scripted(range(5), error)
    source.go_on.set()
    with LatestFrame(source, paced=False) as latest:
        assert source.drained.wait(10)
        assert latest.take(10).frame.index == 4
        assert (latest.frames_read, latest.frames_dropped) == (5, 4)
        with pytest.raises(InputError if error else EOFError):
            latest.take(10)


def test_pacing_holds_a_frame_until_its_time():
    with LatestFrame(Scripted([0, 1000]), paced=True) as latest:
        assert latest.take(10).frame.index == 0
        assert latest.take(0.1) is None


def test_close_does_not_free_a_source_under_a_blocked_read():
    source = Scripted([])
    latest = LatestFrame(source, paced=False)
    assert source.drained.wait(10)
    latest.close()
    assert not source.released.is_set()
    source.go_on.set()
    assert source.released.wait(10)


def test_each_frame_has_its_lent_slot_and_a_dropped_one_gives_it_back():
    lender = Mock(lend=Mock(side_effect=[7, None, 8, 9, 10]))
    with LatestFrame(source := Scripted([0, 1, 2, 3]), paced=False, lender=lender) as latest:
        source.drained.wait(10)
        assert latest.take(0).slot == 9
        source.go_on.set()
    assert [call.args for call in lender.give_back.call_args_list] == [(7,), (8,)]
