import cv2
import numpy as np
import pytest

from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.landmarks.network import crop_around
from streamasym.identity.sample import SAMPLE_PX


def test_a_mirrored_photo_gives_the_mirrored_sample(portrait, sample_of):
    straight, mirrored = sample_of(portrait), sample_of(portrait[:, ::-1].copy())
    assert np.abs(straight.pixels[:, ::-1].astype(int) - mirrored.pixels).mean() < 0.5
    assert np.abs(straight.points[mesh.mirror_partners(), 0] + mirrored.points[:, 0] - (SAMPLE_PX - 1)).max() < 0.2


def test_the_network_finds_the_same_points_in_the_crop(portrait, sample_of):
    sample = sample_of(portrait)
    again = FaceFinder().refine(sample.pixels, crop_around(sample.points)).points
    assert np.linalg.norm(again - sample.points, axis=1).mean() < 1


def test_a_turned_and_enlarged_photo_differs_only_in_face_size(portrait, sample_of):
    plain, large = sample_of(portrait), sample_of(cv2.resize(np.rot90(portrait), None, fx=2, fy=2))
    assert large.face_px == pytest.approx(2 * plain.face_px, rel=0.02)
    assert np.linalg.norm(large.points - plain.points, axis=1).mean() < 1
