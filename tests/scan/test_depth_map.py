import numpy as np

from streamasym.scan.depth_map import past_strays


def seen(*layers):
    stack = np.array(layers)
    return past_strays(
        lambda start: np.fmax.reduce(np.where(stack <= start, stack, np.nan)), np.full((60, 60), 99.0), 1
    )


def test_a_floating_piece_is_passed_and_its_shadow_is_a_hole():
    face, piece = np.zeros((60, 60)), np.full((60, 60), np.nan)
    piece[10:20, 10:20] = 15
    face[12:15, 12:15] = np.nan
    np.testing.assert_array_equal(seen(face, piece), face)


def test_a_steep_nose_and_a_deep_mouth_stay():
    face = np.zeros((60, 60))
    face[10:30, 25:35] = np.linspace(0, 25, 20)[:, None]
    face[40:44, 20:40] = -15
    np.testing.assert_array_equal(seen(face), face)
