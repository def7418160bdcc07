import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamasym.errors import InputError
from streamasym.media.uploads import MAX_SKEW_S, PLANES_HEADER, TIME_HEADER, CaptureClock, UploadSource, check_upload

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
        (b"TIME\0", "capture time"),
        (TIME_HEADER.pack(b"TIME", math.nan) + planes(b"I420"), "capture time"),
    ],
    ids=["no header", "short", "long", "empty", "odd", "large", "no time", "nan"],
)
def test_bad_planes_are_told_why_and_passed_over(picture, cause):
    with pytest.raises(InputError, match=cause):
        check_upload(picture)
    with UploadSource() as source:
        source.put(picture)
        source.put(planes(b"I420"))
        assert next(source).pixels.shape == (HEIGHT, WIDTH, 3)


def timed(captured_s, arrived_s):
    clock = CaptureClock()
    return np.array([clock.time_s(*pair) for pair in zip(captured_s, arrived_s, strict=True)])


def test_the_networks_jitter_leaves_the_times_alone():
    true_s = np.arange(300) / 30
    arrived_s = 7 + true_s + np.random.default_rng(0).uniform(0, 0.03, 300)
    assert timed(5000 + true_s, arrived_s) == pytest.approx(true_s)


@pytest.mark.parametrize(
    "captured_s",
    [[9, 9.1, 0, 0.1, 0.2], [9, 9.1, 900, 900.1, 900.2], [9, 9.1, 9.1, 9.3, 9.4], [9, None, 9.2, 9.3, None], [0] * 5],
    ids=["reloaded", "leaps", "repeats", "missing", "stands still"],
)
def test_a_faulty_capture_time_gives_way_to_the_arrival(captured_s):
    assert timed(captured_s, 3 + np.arange(5) / 10) == pytest.approx(np.arange(5) / 10)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.none() | st.floats(0, 3) | st.floats(allow_nan=False, allow_infinity=False), min_size=2))
def test_time_rises_in_bounded_steps_whatever_is_sent(captured_s):
    steps_s = np.diff(timed(captured_s, np.arange(len(captured_s)) / 30))
    assert ((steps_s > 0) & (steps_s <= 1 / 30 + 2 * MAX_SKEW_S)).all()
