import msgspec
import pytest

from streamasym.checkpoint.door import NO_FRAMES, STALE_FRAME
from streamasym.checkpoint.events import Challenge, Claim, Decision, Mark, Turn, Veto
from streamasym.checkpoint.lockout import Lockout
from streamasym.checkpoint.settings import DoorSettings
from streamasym.face.quality.pose import Pose
from streamasym.pipeline.results import FrameResult, warm_up_result
from streamasym.recording import door_replay
from tests.checkpoint.test_policy import ADA, FACE

PIXELS = warm_up_result().pixels
GRANT = Decision(0, 0.0, True, "granted", "new", True, 9.0)


@pytest.fixture
def calls(monkeypatch):
    """What a policy that draws a challenge and grants on every frame is told."""
    calls = []

    class Policy:
        claim = interrupt = calls.append
        lockout = Lockout(1, 1)

        def __init__(self, _settings, draw, marks):
            self.draw = draw

        def see(self, _result):
            calls.append(self.draw())
            return GRANT

        def take_asides(self):
            return []

        def veto(self, veto):
            return msgspec.structs.replace(GRANT, granted=False, reason=veto.reason)

    monkeypatch.setattr(door_replay, "DoorPolicy", Policy)
    return calls


def test_the_policy_is_told_what_the_recorded_one_was(calls):
    first, second = (Challenge((Turn(side, 1.0),)) for side in ("left", "right"))
    events = {0: [Claim("old", "badge"), first], 1: [STALE_FRAME], 2: [NO_FRAMES, second, Veto("audit write failed")]}
    door = door_replay.DoorReplay(DoorSettings(), events, {"old": "new"}, ())
    decisions = [door.see(position, events.get(position, []), warm_up_result()) for position in range(4)]
    assert calls == [Claim("new", "badge"), first, STALE_FRAME, NO_FRAMES, second, second]
    assert [[one.reason for one in some] for some in decisions] == [
        ["granted"],
        [],
        ["audit write failed"],
        ["granted"],
    ]


@pytest.mark.parametrize(("mark", "second"), [(None, "turned too late"), (Mark.UNANSWERED, "timed out")])
def test_a_door_that_set_no_marks_challenges_again_unasked(mark, second):
    events = {0: [Decision(0, 0.0, False, "turned too late", "ada", False, 9.0, mark)]}
    door, decisions = door_replay.DoorReplay(DoorSettings(timeout_s=5), events, {}, ()), []
    for frame in range(120):
        face = msgspec.structs.replace(
            FACE, pose=Pose(0, 0, 0), verdict=msgspec.structs.replace(ADA, last_sample_s=frame / 10)
        )
        decisions += door.see(frame, [], FrameResult(frame, frame / 10, PIXELS, [face], 0.0, 0))
    assert [decision.reason for decision in decisions[:2]] == ["turned too late", second]
