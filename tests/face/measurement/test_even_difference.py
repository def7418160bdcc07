import cv2
import numpy as np
import pytest

import streamasym
from streamasym.face.measurement.even_difference import even_d_mean
from streamasym.media.images import read_image
from tools.data import london


@pytest.fixture(scope="module")
def face(data):
    return streamasym.measure(london("neutral_front")["001"])


def test_blur_does_not_make_faces_more_symmetric(data):
    shares = []
    for path in list(london("neutral_front").values())[:6]:
        sharp = streamasym.measure(read_image(path)[::2, ::2])
        blurred = streamasym.measure(cv2.GaussianBlur(sharp.image, (0, 0), 2 / sharp.mm_per_px))
        shares.append(blurred.d_even_mean / sharp.d_even_mean)
    assert np.mean(shares) == pytest.approx(1, abs=0.15)


def test_hair_on_one_side_of_the_forehead_is_no_asymmetry(face):
    fringed = face.normalised.copy()
    fringed[:16, :50] *= np.float32(0.3)
    assert even_d_mean(fringed) == pytest.approx(face.d_even_mean, rel=0.15)
