from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from streamasym.errors import InputError
from streamasym.media import camera
from streamasym.media.frame import MAX_FRAME_PIXELS, FrameClock
from streamasym.media.images import write_image
from streamasym.media.sources import open_source, path_of, shown_name
from tests.media.clips import colour_error, quadrants, read_all, read_to_break


def test_folder_is_read_in_natural_order_up_to_a_bad_image(tmp_path):
    for name, grey in {"f10.PNG": 10, "F2.png": 2, "f1.bmp": 1, ".f0.png": 0, "f12.png": 12}.items():
        write_image(tmp_path / name, np.full((4, 4), grey, np.uint8))
    (tmp_path / "notes.txt").write_text("words")
    (tmp_path / "f11.jpg").write_text("words")
    frames, message = read_to_break(tmp_path)
    assert [(f.pixels[0, 0, 0], f.time_s) for f in frames] == [(1, 0), (2, 1 / 30), (10, 2 / 30)]
    assert "f11.jpg" in message


def test_empty_folder(tmp_path):
    with pytest.raises(InputError, match="no images"):
        open_source(tmp_path)


def test_a_large_still_is_shrunk(tmp_path):
    write_image(tmp_path / "a.JPG", quadrants(1500, 2000))
    (frame,) = read_all(str(tmp_path / "a.JPG"))
    height, width, _ = frame.pixels.shape
    assert 0.99 * MAX_FRAME_PIXELS < height * width <= MAX_FRAME_PIXELS
    assert width / height == pytest.approx(0.75, abs=0.001)


def test_absent_camera_prints_nothing(capfd):
    with pytest.raises(InputError, match="camera 97: not found"):
        open_source("97")
    assert capfd.readouterr().err == ""


def test_camera_warms_up_and_is_unplugged(monkeypatch):
    grabs = iter([False, True, True])
    device = Mock(grab=lambda: next(grabs, False), get=lambda _: 30)
    device.retrieve.return_value = True, quadrants()[..., ::-1].copy()
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: device)
    monkeypatch.setattr(camera, "RETRY_S", 0.5)
    (first, second), message = read_to_break(0)
    assert first.time_s == 0 < second.time_s
    assert colour_error(first.pixels) == 0
    assert "camera 0: stopped" in message
    device.release.assert_called_once()


def test_clock_keeps_intervals_across_gaps_and_resets():
    clock = FrameClock(10)
    times = [clock.time_s(stamp) for stamp in (5, 5.5, None, 5.9, 0, 0.3)]
    assert times == pytest.approx([0, 0.5, 0.6, 0.9, 1, 1.3])


@pytest.mark.parametrize("typed", ["rtsp://me:secret@cam/a", "rtsp:/me:secret@cam/a.jpg", "env:rtsp://me:secret@cam"])
def test_a_source_is_shown_without_its_password(typed):
    assert "secret" not in shown_name(typed)
    assert (path_of(typed), shown_name("./a b.jpg")) == (None, "./a b.jpg")
