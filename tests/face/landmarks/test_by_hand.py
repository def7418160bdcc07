import math

import cv2
import numpy as np
import pytest

from streamasym.core.asymfaces import asymfaces
from streamasym.errors import InputError
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.by_hand import check_triangle, face_from_triangle, judge_by_hand

TRIANGLE = np.array([[80.0, 70.0], [112.0, 70.0], [96.0, 120.0]])


def judged(face, triangle=TRIANGLE):
    face = face.astype(np.float32)
    return judge_by_hand(face_from_triangle(triangle).points, face, asymfaces(face))


@pytest.mark.parametrize("roll_deg", [0, 20, -90, 170])
@pytest.mark.parametrize("order", [[0, 1, 2], [1, 0, 2]])
def test_the_right_eye_is_known_in_either_order_at_any_roll(roll_deg, order):
    turned = cv2.transform(TRIANGLE[None], cv2.getRotationMatrix2D((96, 96), -roll_deg, 1))[0]
    face = face_from_triangle(turned[order], track=3)
    assert (face.track, face.origin, face.points.shape, face.points.dtype) == (3, "three_given", (478, 3), np.float32)
    assert (face.points[mesh.FACE_TRIANGLE, :2] == turned.astype(np.float32)).all()
    assert judged(np.zeros((128, 128)), turned[order])[0].roll_deg == pytest.approx(roll_deg, abs=0.01)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([[80, 70], [200, 70], [96, 120]], "outside"),
        ([[80, 70], [112, 70], [96, -1]], "outside"),
        ([[80, 70], [112, 70], [140, 72]], "on a line"),
        ([[80, 70], [81, 70], [96, 120]], "apart"),
        ([[80, 70], [85, 70], [82, 140]], "too close"),
        ([[80, 70], [112, 70], [96, math.nan]], "three points"),
        ([[80, 70], [112, 70]], "three points"),
    ],
)
def test_impossible_points_are_refused(points, cause):
    check_triangle(TRIANGLE, 200, 150)
    with pytest.raises(InputError, match=cause):
        check_triangle(np.array(points), 200, 150)


def test_symmetry_leads_the_score_and_blur_lowers_it():
    texture = cv2.GaussianBlur(np.random.default_rng(0).uniform(0, 255, (128, 128)), (0, 0), 1.2)
    even = (texture + texture[:, ::-1]) / 2
    sharp, blurred, uneven, black = map(judged, (even, cv2.GaussianBlur(even, (0, 0), 4), texture, 0 * even))
    assert 1 >= sharp[1].score > blurred[1].score > uneven[1].score
    assert 0 <= black[1].score < sharp[1].score
    assert np.isnan([sharp[0].yaw_deg, sharp[0].pitch_deg, sharp[1].eyes_open]).all()
