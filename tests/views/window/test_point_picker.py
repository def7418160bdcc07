import json
import os
import shutil
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
from PIL import ImageGrab

from streamasym.errors import InputError
from streamasym.views.window.point_picker import pick_points
from streamasym.views.window.point_picker_process import HEADER_PX, Picking
from tests.views.window.test_window import plain_x11, xvfb  # noqa: F401 (plain_x11 is a fixture)

needs_x = pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool")

SPOTS = {(255, 0, 0): (400, 300), (0, 255, 0): (700, 320), (0, 0, 255): (540, 600), (255, 255, 0): (900, 200)}
ASKER = f"""
import av, json, numpy as np  # PyAV before OpenCV is the order that hangs Qt.
from streamasym.views.window.point_picker import pick_points

pixels = np.full((1200, 1600, 3), 90, np.uint8)
for colour, (x, y) in {SPOTS}.items():
    pixels[y - 10 : y + 11, x - 10 : x + 11] = colour
points = pick_points(pixels)
print(json.dumps(None if points is None else points.tolist()))
"""


def seen_at(display, colour):
    deadline = time.monotonic() + 30
    while not len(places := np.argwhere((np.array(ImageGrab.grab(xdisplay=display)) == colour).all(axis=2))):
        assert time.monotonic() < deadline, "the picture did not reach the screen"
        time.sleep(0.05)
    return [str(round(value)) for value in places.mean(axis=0)[::-1]]


def answer_to(*actions):
    """Each action is a key, or the colour of a spot to click."""
    with xvfb() as display:
        env = {**os.environ, "DISPLAY": display}
        with subprocess.Popen([sys.executable, "-c", ASKER], env=env, stdout=subprocess.PIPE) as process:
            try:
                seen_at(display, (255, 0, 0))
                focus = ["search", "--onlyvisible", "--name", "streamasym", "windowfocus", "--sync"]
                subprocess.run(["xdotool", *focus], env=env, check=True, timeout=10)
                for action in actions:
                    step = (
                        ["mousemove", *seen_at(display, action), "click", "1"] if action in SPOTS else ["key", action]
                    )
                    subprocess.run(["xdotool", *step, "sleep", "0.25"], env=env, check=True, timeout=10)
                return json.loads(process.communicate(timeout=20)[0])
            finally:
                process.kill()


@needs_x
def test_clicks_come_back_in_the_pictures_own_pixels():
    red, green, blue, yellow = SPOTS
    points = answer_to(red, yellow, "Return", "BackSpace", green, blue, "Return")
    assert np.abs(np.array(points) - list(SPOTS.values())[:3]).max() <= 2


@needs_x
def test_escape_gives_none():
    assert answer_to((255, 0, 0), "Escape") is None


def test_without_a_display_the_user_is_told_to_type(monkeypatch):
    monkeypatch.setattr("streamasym.views.window.point_picker.display_available", lambda: False)
    with pytest.raises(InputError, match="type the points"):
        pick_points(np.zeros((9, 9, 3), np.uint8))


def test_zoom_holds_what_is_under_the_pointer_and_the_margin_takes_no_click():
    picking = Picking(np.zeros((1200, 1200, 3), np.uint8))
    picking.on_mouse(cv2.EVENT_LBUTTONDOWN, 5, 300)
    picking.on_mouse(cv2.EVENT_LBUTTONDOWN, 300, HEADER_PX + 100)
    picking.zoom(closer=True)
    picking.on_mouse(cv2.EVENT_LBUTTONDOWN, 340, HEADER_PX + 100)
    assert np.allclose(picking.points, [[320.5, 200.5], [360.5, 200.5]])
