import numpy as np
import pytest
from scipy import ndimage

from streamasym.core.asymfaces import HALF_WEIGHT_GRADIENT, PROFILE_SIGMA_PX, asymfaces


def random_face(seed):
    return ndimage.gaussian_filter(np.random.default_rng(seed).uniform(0, 255, (128, 128)), 1).astype(np.float32)


def edges(image):
    return np.stack([ndimage.sobel(image.astype(float), axis, mode="nearest") / 8 for axis in (0, 1)])


@pytest.mark.parametrize("seed", range(3))
def test_kernels_equal_their_numpy_twin(seed):
    face = random_face(seed)
    own, mirrored = edges(face), edges(face[:, ::-1])
    lengths = (np.hypot(*own) * np.hypot(*mirrored))[:, :64]
    sh, weight = (own * mirrored).sum(axis=0)[:, :64] / lengths, lengths / (lengths + HALF_WEIGHT_GRADIENT**2)
    dh = (face - face[:, ::-1])[:, :64]
    twin = {"dh": dh, "sh": sh, "edge_weight": weight, "d_mean": np.abs(dh).mean()}
    twin["s_mean"] = np.average(sh, weights=weight)
    for axis, letter in enumerate("xy"):
        twin[f"dh{letter}"], twin[f"sh{letter}"] = dh.mean(axis), np.average(sh, axis, weight)
        for name in (f"dh{letter}", f"sh{letter}"):
            twin[f"s{name}"] = ndimage.gaussian_filter1d(twin[name], PROFILE_SIGMA_PX, mode="nearest", truncate=3)
    maps = asymfaces(face)
    for name, expected in twin.items():
        np.testing.assert_allclose(getattr(maps, name), expected, atol=2e-3, err_msg=name)


def test_a_symmetric_face_measures_zero():
    face = random_face(3)
    maps = asymfaces(face + face[:, ::-1])
    assert maps.d_mean == 0
    assert maps.s_mean == pytest.approx(1, abs=1e-5)


def test_a_mirrored_face_swaps_sides():
    face = random_face(4)
    maps, mirrored = asymfaces(face), asymfaces(face[:, ::-1].copy())
    np.testing.assert_allclose(mirrored.d_face, -maps.d_face)
    np.testing.assert_allclose(mirrored.s_face, maps.s_face, atol=2e-3)


def test_a_flat_face_has_no_direction():
    maps = asymfaces(np.full((128, 128), 80, np.float32))
    assert (maps.s_mean, maps.sh.any(), maps.shy.any()) == (0, False, False)
