import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange

from streamasym.media import yuv


@pytest.mark.parametrize("size", [(32, 2), (50, 7), (130, 20)])
@pytest.mark.parametrize(("matrix", "red", "blue"), [(1, 0.2126, 0.0722), (2, 0.299, 0.114), (6, 0.299, 0.114)])
@pytest.mark.parametrize("is_full_range", [False, True])
def test_colours_are_within_a_level_of_the_standards(size, matrix, red, blue, is_full_range):
    picture, rng, planes = av.VideoFrame(*size, "yuv420p"), np.random.default_rng(0), []
    picture.colorspace, picture.color_range = matrix, ColorRange.JPEG if is_full_range else ColorRange.MPEG
    for plane, step in zip(picture.planes, (1, 2, 2), strict=True):
        plane.update(levels := rng.integers(0, 256, (plane.height, plane.line_size), np.uint8))
        planes.append(levels.repeat(step, 0).repeat(step, 1)[: size[1], : size[0]].astype(float))
    y = planes[0] if is_full_range else (planes[0] - 16) * 255 / 219
    cb, cr = ((plane - 128) * (1 if is_full_range else 255 / 224) for plane in planes[1:])
    r, b = y + 2 * (1 - red) * cr, y + 2 * (1 - blue) * cb
    expected = np.dstack([r, (y - red * r - blue * b) / (1 - red - blue), b]).clip(0, 255)
    room = np.full(expected.size + 9, 7, np.uint8)
    assert np.abs(yuv.to_rgb(picture, room) - expected).max() < 0.6
    np.testing.assert_array_equal(room, [*yuv.to_rgb(picture, room[:5]).ravel(), *[7] * 9])


@pytest.mark.parametrize("picture", [(30, 8, "yuv420p"), (33, 8, "yuv420p"), (64, 8, "yuv444p"), (64, 8, "nv12")])
def test_other_pictures_are_left_to_ffmpeg(picture):
    assert yuv.to_rgb(av.VideoFrame(*picture)) is None
