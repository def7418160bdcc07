"""The rendered heads on which models are fitted and scored: their truth must be what their pictures show."""

import numpy as np
import pytest

import streamasym
from streamasym.demo.head import BLINKS, expression
from streamasym.demo.rendering import Camera, Renderer
from streamasym.face.landmarks.points import Point
from streamasym.face.quality.pose import Pose
from tools.data import hand_anatomy
from tools.synthetic.heads import london_head

CORNERS = [Point.MOUTH_RIGHT, Point.MOUTH_LEFT]


@pytest.fixture(scope="module")
def renderer(data):
    return Renderer(london_head("003"), Camera((400, 440), 1.6))


def test_the_head_lies_on_its_photo(renderer):
    head, points = renderer.head, [*CORNERS, *range(4)]
    misses_px = head.texture_px[head.anatomy[points]] - hand_anatomy("003")[points]
    assert np.abs(misses_px).max() * head.mm_per_px < 0.5


def test_the_landmarks_find_the_true_points_and_pose(renderer):
    shot = renderer.render(expression("smile", right=0.0), Pose(12, 0, 5))
    face = streamasym.measure(shot.image)
    assert np.abs(face.anatomy[CORNERS, :2] - shot.anatomy_px[CORNERS]).max() / shot.px_per_mm < 2.5
    assert face.pose.yaw_deg == pytest.approx(12, abs=4)
    assert face.pose.roll_deg == pytest.approx(5, abs=3)


def test_a_one_sided_shape_moves_that_side_whatever_the_pose(renderer):
    rest, smile = renderer.render(), renderer.render(expression("smile", right=0.0), Pose(-10, 10, 0))
    right_mm, left_mm = np.linalg.norm((smile.anatomy_mm - rest.anatomy_mm)[CORNERS, :2], axis=1)
    assert right_mm < 1 < 8 < left_mm


@pytest.mark.parametrize("gap_mm", [0, 2, 5])
def test_an_eyeball_shows_through_the_gap_that_was_asked_for(renderer, gap_mm):
    shot = renderer.render({BLINKS[1]: renderer.head.blink_to(gap_mm, 1, {})})
    upper, lower = np.array(shot.margins_px(1))[:, round(shot.anatomy_px[Point.LID_UPPER_LEFT, 0])]
    assert (lower - upper) / shot.px_per_mm == pytest.approx(gap_mm, abs=0.6)
