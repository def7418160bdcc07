import msgspec
import pytest

import streamasym
from streamasym.core.coding import REPAIRED
from streamasym.face.landmarks.points import Point
from streamasym.face.quality.pose import Pose


@pytest.fixture(scope="module")
def face(portrait):
    return streamasym.measure(portrait)


def lost(face, **changes):
    ratios = (
        REPAIRED.symbols(one.template).keys() - set("WXYZ") for one in (face, msgspec.structs.replace(face, **changes))
    )
    return next(ratios) - next(ratios)


def test_a_shut_eye_hides_its_iris(face):
    anatomy = face.anatomy.copy()
    anatomy[Point.LID_UPPER_LEFT] = anatomy[Point.LID_LOWER_LEFT]
    assert lost(face, anatomy=anatomy) == {"D1", "D8"}


def test_a_turn_hides_the_far_nose_wing(face):
    assert lost(face, pose=Pose(30, 0, 0)) == {"D4", "D5", "D7", "D11"}


def test_the_frames_edge_hides_the_mouth(face):
    above_mouth = int(face.anatomy[Point.PHILTRUM, 1]) + 2
    assert lost(face, image=face.image[:above_mouth]) == {"D3", "D5", "D6", "D7", "D10", "D11"}
