import math

import numpy as np
import pytest

import streamasym
from streamasym.face.model.head import PLACES, HeadShape, head_shape
from streamasym.face.quality.calm import NeutralityScore
from tests.support.faces import face, sitter


def shape_of(seen):
    return head_shape(seen.points, seen.anatomy, seen.rigid)


def calm(seen):
    return NeutralityScore().step(shape_of(seen))


@pytest.mark.parametrize(
    "move",
    [{"smile": 1}, {"smile": (0, 1)}, {"eye_closure": (1, 0)}, {"eye_closure": (0, 1)}],
    ids=str,
)
def test_an_expression_or_a_shut_eye_costs_a_frame_its_place(move):
    assert 0.39 <= calm(face(**move)) < 0.9 * calm(face())


@pytest.mark.parametrize("move", [{"brow_raise": 1.3}, {"jawOpen": 0.3}], ids=str)
def test_so_do_raised_brows_and_an_open_jaw(data, move):
    assert calm(sitter(**move)) < 0.92 * calm(sitter())


def test_a_droop_costs_little_and_is_not_mended_by_a_smile(data):
    assert calm(sitter(mouthFrown=(0, 1))) > 0.95 * calm(sitter())
    assert calm(sitter(mouthFrown=(0, 1), smile=(1, 0))) < 0.85


def test_with_an_eye_that_never_opens_the_calm_frame_still_wins():
    assert calm(face(eye_closure=(0, 1), smile=1)) < 0.9 * calm(face(eye_closure=(0, 1)))


def test_lips_that_meet_in_speech_are_not_calm_until_they_stay_shut(data):
    judge = NeutralityScore()
    judge.step(shape_of(sitter(jawOpen=0.3)))
    after = [judge.step(shape_of(sitter())) for _ in range(60)]
    assert after[2] < 0.96 * after[-1] and after[-1] == pytest.approx(calm(sitter()), abs=0.01)


def test_an_unknown_shape_is_not_held_against_later_frames():
    judge = NeutralityScore()
    assert judge.step(HeadShape(np.full((PLACES, 2), np.nan), math.nan, math.nan)) == 1
    assert judge.step(shape_of(face())) == calm(face())


def test_the_best_frame_comes_before_the_smile_and_its_one_eyed_blink(data):
    results = streamasym.analyze(data / "faults/smile-blink-left-eye-frozen.mp4")
    assert max(result.frame for result in results if result.faces[0].is_best) < 16
