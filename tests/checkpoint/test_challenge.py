"""The steps on made-up faces, whose gestures have the strengths that a script gives them."""

import itertools
import random
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

from streamasym.checkpoint import challenge, gestures, reasons
from streamasym.checkpoint.challenge import ORDERS, SIGNS, StepsRun, TurnsRun, begin, challenge_from
from streamasym.checkpoint.events import Step
from streamasym.face.measurement.metrics import Withheld
from streamasym.face.movement.results import Expression
from streamasym.face.movement.series import sample_of
from streamasym.face.quality.pose import Pose
from tools.synthetic.movements import measured
from tools.synthetic.visitors import GESTURES, Visitor

FPS = 10
LEFT, RIGHT, SMILE, BROWS, EYES = Step
REST = ((), 0.5)


@pytest.fixture
def outcome(monkeypatch):
    """How a challenge ends on a script of what the face does at once, and for how long."""
    seen = SimpleNamespace(is_solid=True, match=1.0)
    monkeypatch.setattr(challenge, "FrontalView", lambda *_: SimpleNamespace(parallax=lambda *_: seen))
    monkeypatch.setattr(gestures, "sample_of", lambda face, *_: face)
    monkeypatch.setattr(gestures, "FaceSeries", SimpleNamespace(of=lambda faces: faces[-1]))
    monkeypatch.setattr(gestures, "lid_gaps_mm", lambda _: np.full((1, 2), 9.0))
    monkeypatch.setattr(gestures, "expression_strength", lambda face, _: face.strengths)

    def face(doing):
        strengths = {Expression(name): [3.0 * (name in doing)] for name in GESTURES}
        yaw_deg = 25 * sum(SIGNS.get(step, 0) for step in doing)
        return SimpleNamespace(pose=Pose(yaw_deg, 0, 0), points=None, strengths=strengths)

    def play(steps, script, *, is_solid=True):
        seen.is_solid = is_solid
        run = StepsRun(steps, 0.0, None, face(()), gestures.GestureReader([face(())]))
        faces = (each for doing, seconds in [*script, ((), 5)] for each in [face(doing)] * round(seconds * FPS))
        for frame, each in enumerate(faces):
            if (failure := run.see(frame / FPS, None, each)) or run.met_at_s is not None:
                return failure or "met"
        return None

    return play


def answer(steps):
    return [part for step in steps for part in (REST, ((step,), 0.8))]


def test_every_order_has_a_turn_and_is_drawn_as_often():
    chance = random.Random(0)
    drawn = Counter(challenge_from(chance).steps for _ in range(200 * len(ORDERS)))
    assert len(drawn) == 54
    assert max(drawn.values()) < 260
    assert all(LEFT in steps or RIGHT in steps for steps in drawn)


def test_a_perfect_answer_fits_its_own_order_alone(outcome):
    for made in ORDERS:
        assert [steps for steps in ORDERS if outcome(steps, answer(made)) == "met"] == [made]


def test_no_recording_fits_more_orders_than_one(outcome):
    chance, fitted = random.Random(1), Counter()
    for _ in range(150):
        script = [(chance.sample(list(Step), chance.randrange(4)), chance.choice([0.1, 0.4, 0.7])) for _ in range(25)]
        fitted[sum(outcome(steps, script) == "met" for steps in ORDERS)] += 1
    assert set(fitted) == {0, 1}
    timed_turns = (challenge.BEGIN_WITHIN_S / (challenge.MAX_WAIT_S - challenge.MIN_WAIT_S) / 2) ** challenge.TURNS
    assert 1 / len(ORDERS) < 0.02 < timed_turns < 0.04


def test_blinks_are_neither_shut_eyes_nor_a_wrong_movement(outcome):
    blinks = [((EYES,), 0.4), ((), 0.1)] * 3
    assert outcome((EYES, LEFT, SMILE), blinks) == reasons.LATE_MOVE
    assert outcome((BROWS, LEFT, SMILE), blinks + answer((BROWS, LEFT, SMILE))) == "met"


def test_a_smile_may_linger_and_shut_eyes_may_move_the_mouth(outcome):
    assert outcome((SMILE, BROWS, LEFT), [((SMILE,), 1), ((SMILE, BROWS), 1), ((SMILE, LEFT), 1)]) == "met"
    assert outcome((EYES, LEFT, BROWS), [((EYES, SMILE), 1), *answer((LEFT, BROWS))]) == "met"


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ([], reasons.LATE_TURN),
        (answer([RIGHT]), reasons.WRONG_TURN),
        (answer([SMILE]), reasons.WRONG_MOVE),
        ([((LEFT, SMILE), 5)], reasons.LATE_MOVE),
        (answer([LEFT, SMILE]), reasons.LATE_MOVE),
        ([*answer([LEFT, SMILE]), ((EYES,), 5)], reasons.LATE_MOVE),
    ],
)
def test_disobeyed_steps_fail(outcome, script, reason):
    assert outcome((LEFT, SMILE, EYES), script) == reason


def test_the_head_must_come_back(outcome):
    assert outcome((SMILE, EYES, LEFT), [*answer((SMILE, EYES)), ((LEFT,), 5)]) == reasons.NOT_BACK


def test_gestures_do_not_make_up_for_parallax(outcome):
    assert outcome((SMILE, EYES, LEFT), answer((SMILE, EYES, LEFT)), is_solid=False) == reasons.FLAT


@pytest.mark.parametrize(("side", "gesture"), list(itertools.product((0, 1), GESTURES)))
def test_either_side_is_enough(data, side, gesture):
    visitor = Visitor(data, 3, sides=(side,))
    rest, made = measured(visitor.picture(0)), measured(visitor.picture(0, gesture))
    reader = gestures.GestureReader([sample_of(rest, 0)])
    assert [reader.see(time_s, made) for time_s in (0, 0.1, 0.6)] == [None, None, gesture]


def test_a_turn_that_is_unclear_as_a_whole_shows_its_depth_in_stages(data):
    faces = [measured(Visitor(data, 5, 2, pitch_deg=-15).picture(yaw_deg)) for yaw_deg in (0, 15, 30)]
    for in_stages in (False, True):
        turning = challenge.Turning(challenge.FrontalView(faces[0].image, faces[0].points), 1, in_stages=in_stages)
        seen = [turning.is_complete(at, faces[at].image, faces[at].points, 15 * at) for at in (1, 2)]
        assert seen == [False, in_stages]


def test_a_face_whose_gestures_cannot_be_read_is_asked_for_turns(data):
    visitor, asked = Visitor(data, 3), challenge_from(random.Random(0))
    face = measured(visitor.picture(0))
    rest, smiling, shut = (sample_of(measured(visitor.picture(0, each)), 0) for each in (None, SMILE, EYES))
    masked = replace(rest, unseen=(Withheld.NO, Withheld.NO, Withheld.MOUTH_OCCLUDED))
    assert isinstance(begin(asked, 0, face.image, face, [shut, shut, rest, rest]), StepsRun)
    assert isinstance(begin(replace(asked, steps=()), 0, face.image, face, [rest]), TurnsRun)
    for resting in ([], [masked], [shut], [smiling]):
        assert isinstance(begin(asked, 0, face.image, face, resting), TurnsRun)
