import numpy as np
import pytest

from streamasym.errors import InputError
from streamasym.media.uploads import PLANES_HEADER, UploadSource, check_upload

WIDTH, HEIGHT, COLOUR = 36, 20, (200, 120, 60)


def planes(layout, is_bt709=False, is_full_range=False):
    """COLOUR above and black below, by the standards' own formulas."""
    red, _, blue = COLOUR
    k_red, k_blue = (0.2126, 0.0722) if is_bt709 else (0.299, 0.114)
    luma = np.dot(COLOUR, (k_red, 1 - k_red - k_blue, k_blue))
    black, luma_gain, chroma_gain = (0, 1, 1) if is_full_range else (16, 219 / 255, 224 / 255)
    y, uv = np.full((HEIGHT, WIDTH), black, np.uint8), np.full((HEIGHT // 2, WIDTH // 2, 2), 128, np.uint8)
    y[: HEIGHT // 2] = round(black + luma_gain * luma)
    uv[: HEIGHT // 4] = np.round(128 + chroma_gain / 2 * np.array([blue - luma, red - luma]) / (1 - k_blue, 1 - k_red))
    chroma = uv if layout == b"NV12" else uv.transpose(2, 0, 1)
    return PLANES_HEADER.pack(layout, WIDTH, HEIGHT, is_bt709, is_full_range) + y.tobytes() + chroma.tobytes()


@pytest.mark.parametrize("layout", [b"I420", b"NV12"])
@pytest.mark.parametrize("is_bt709", [False, True])
@pytest.mark.parametrize("is_full_range", [False, True])
def test_planes_keep_their_colours(layout, is_bt709, is_full_range):
    check_upload(picture := planes(layout, is_bt709, is_full_range))
    with UploadSource() as source:
        source.put(picture)
        pixels = next(source).pixels
    assert pixels.shape == (HEIGHT, WIDTH, 3)
    assert np.abs(pixels[:6] - np.array(COLOUR)).max() <= 3
    assert pixels[-6:].max() <= 1


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (b"I420", "cut short"),
        (planes(b"I420")[:-1], "length"),
        (planes(b"NV12") + b"\0", "length"),
        (PLANES_HEADER.pack(b"I420", 0, 0, False, False), "even sides"),
        (PLANES_HEADER.pack(b"I420", 3, 2, False, False) + bytes(9), "even sides"),
        (PLANES_HEADER.pack(b"I420", 1282, 720, False, False) + bytes(1282 * 1080), "at most 921600 pixels"),
    ],
    ids=["no header", "short", "long", "empty", "odd", "large"],
)
def test_bad_planes_are_told_why_and_passed_over(picture, cause):
    with pytest.raises(InputError, match=cause):
        check_upload(picture)
    with UploadSource() as source:
        source.put(picture)
        source.put(planes(b"I420"))
        assert next(source).pixels.shape == (HEIGHT, WIDTH, 3)
