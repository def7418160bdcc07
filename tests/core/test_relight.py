import numpy as np
from scipy import ndimage
from scipy.interpolate import RegularGridInterpolator

from streamasym.core.asymfaces import asymfaces
from streamasym.core.relight import BLACK_LEVEL, even_out_light

SKIN = (120 + 150 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(128, 128)), 1.5)).astype(np.float32)


def test_kernel_equals_its_numpy_twin():
    cells = SKIN.reshape(16, 8, 16, 8).mean(axis=(1, 3))
    for _ in range(2):
        cells = np.vstack([cells[:1], (cells[:-2] + 2 * cells[1:-1] + cells[2:]) / 4, cells[-1:]]).T
    centres = np.arange(16) * 8 + 3.5
    spread = RegularGridInterpolator((centres, centres), cells, bounds_error=False, fill_value=None)
    light = np.maximum(spread(tuple(np.mgrid[:128, :128])), 0) + BLACK_LEVEL
    np.testing.assert_allclose(even_out_light(SKIN), SKIN * (light + light[:, ::-1]) / (2 * light), atol=0.01)


def test_side_light_on_a_symmetric_face_is_removed_and_a_mole_stays():
    face = (SKIN + SKIN[:, ::-1]) / 2
    assert asymfaces(even_out_light(face)).d_mean < 1e-3
    lit = face * np.linspace(0.5, 1.5, 128, dtype=np.float32)
    assert asymfaces(even_out_light(lit)).d_mean < 0.05 * asymfaces(lit).d_mean
    lit[60:64, 30:34] *= 0.5
    assert asymfaces(even_out_light(lit)).dh[60:64, 30:34].mean() < -45
