import numpy as np
import pytest
from streamasym.face.measurement.posture import BROW, CURL, EYES, LIP_GAP, POSTURE_SIZE, REACH, WINK, smile_mm

import streamasym
from streamasym.face.quality.calm import CalmJudge


def posture(curl=(0, 0), lids=(9, 9), gap=0, reach=25, brow=20):
    row = np.zeros(POSTURE_SIZE)
    row[CURL] = np.array(curl) - smile_mm(row)
    row[EYES], row[WINK], row[LIP_GAP], row[REACH], row[BROW] = np.mean(lids), lids[1] - lids[0], gap, reach, brow
    return row


def calm(**parts):
    return CalmJudge().step(posture(**parts))


@pytest.mark.parametrize(
    "move",
    [{"curl": (5, 5)}, {"curl": (0, 5)}, {"gap": 8}, {"reach": 18}, {"brow": 30}, {"lids": (0, 9)}, {"lids": (9, 1)}],
)
def test_an_expression_or_a_shut_eye_costs_a_frame_its_place(move):
    assert 0.39 <= calm(**move) < 0.85 * calm()


def test_a_droop_costs_nothing_and_is_not_mended_by_a_smile():
    assert calm(curl=(0, -12)) == calm() == 1
    assert calm(curl=(5, -5)) < 0.85


def test_with_an_eye_that_never_opens_the_calm_frame_still_wins():
    assert calm(lids=(9, 0), gap=8) / calm(lids=(9, 0)) == pytest.approx(calm(gap=8))


def test_lips_that_meet_in_speech_are_not_calm_until_they_stay_shut():
    judge = CalmJudge()
    judge.step(posture(gap=12))
    after = [judge.step(posture()) for _ in range(60)]
    assert after[2] < 0.8 and after[-1] > 0.99


def test_an_unknown_posture_is_not_held_against_later_frames():
    judge = CalmJudge()
    assert judge.step(np.full(POSTURE_SIZE, np.nan)) == judge.step(posture()) == 1


def test_the_best_frame_comes_before_the_smile_and_its_one_eyed_blink(data):
    results = streamasym.analyze(data / "faults/smile-blink-left-eye-frozen.mp4")
    assert max(result.frame for result in results if result.faces[0].is_best) < 16
