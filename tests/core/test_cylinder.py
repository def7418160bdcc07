import math

import numpy as np
import pytest

from streamasym.core import cylinder
from streamasym.core.cylinder import THETA_RAD, THETA_STEP_RAD


def rough(seed):
    return np.random.default_rng(seed).normal(80, 3, (125, 125))


def nose_at(theta_rad):
    away_rad = THETA_RAD - theta_rad
    return np.tile(70 + 20 * np.exp(-((away_rad / 0.15) ** 2)) + 8 * away_rad**2, (125, 1))


def leaning(angle_rad):
    return np.broadcast_to([math.cos(angle_rad), math.sin(angle_rad), 0], (125, 125, 3))


@pytest.mark.parametrize("steps", [-30, -2.5, 0, 7])
def test_ohd_is_the_mean_over_the_pairs_that_exist(steps):
    radius = rough(0)
    radius[10:40, 50:58] = np.nan
    pairs = [(a, b) for a in range(125) for b in range(a) if a + b == 2 * (62 + steps)]
    expected = np.nanmean([np.abs(radius[:, a] - radius[:, b]) for a, b in pairs])
    assert cylinder.overall(cylinder.signed_hd_face(radius, steps * THETA_STEP_RAD)) == pytest.approx(expected)


def test_a_mirror_negates_the_signed_map_and_reverses_the_sweep():
    radius, normals = rough(1), np.random.default_rng(2).normal(size=(125, 125, 3))
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    np.testing.assert_allclose(cylinder.signed_hd_face(radius[:, ::-1]), -cylinder.signed_hd_face(radius))
    mirror = cylinder.sweep(radius[:, ::-1], normals[:, ::-1] * [1, -1, 1])
    for own, other in zip(cylinder.sweep(radius, normals), mirror[::-1], strict=True):
        assert (own.plane_rad, own.ohd_mm, own.ood_rad) == pytest.approx(
            (-other.plane_rad, other.ohd_mm, other.ood_rad)
        )


def test_od_is_the_angle_to_the_mirrored_normal():
    assert cylinder.overall(cylinder.od_face(leaning(0.1))) == pytest.approx(0.2)
    symmetric = np.where(THETA_RAD[:, None] > 0, leaning(0.3), leaning(-0.3))
    assert cylinder.overall(cylinder.od_face(symmetric)) == 0


def test_the_planes_are_those_of_table_1():
    assert cylinder.TABLE_1_PLANES_RAD[6:].round(3).tolist() == [0, 0.06, 0.121, 0.181, 0.242, 0.302, 0.363]


@pytest.mark.parametrize("theta_rad", [-0.4, -0.033, 0, 0.25])
def test_the_turn_is_where_the_nose_points(theta_rad):
    assert cylinder.turn_rad(nose_at(theta_rad), theta_rad + 0.06) == pytest.approx(theta_rad, abs=THETA_STEP_RAD / 2)


def test_a_swelling_is_no_turn():
    rows = np.arange(125)[:, None]
    swelling = 30 * np.exp(-(((THETA_RAD - 0.45) / 0.4) ** 2) - ((rows - 70) / 22) ** 2)
    assert cylinder.turn_rad(nose_at(0) + swelling) == pytest.approx(0, abs=THETA_STEP_RAD)


def test_a_hole_costs_its_partner_too():
    radius = rough(3)
    assert cylinder.coverage(radius) == 1
    radius[:, :31] = np.nan
    assert cylinder.coverage(radius) == 0.5
    radius[:] = np.nan
    assert math.isnan(cylinder.overall(radius))
    assert math.isnan(cylinder.turn_rad(radius))


def test_one_stray_ray_is_not_the_greatest_hd():
    radius = nose_at(0)
    radius[5, 5] += 30
    radius[60:70, 90:100] += 2
    assert cylinder.greatest_hd_mm(cylinder.signed_hd_face(radius)) == pytest.approx(2)
