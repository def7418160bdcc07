import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import ImageGrab

from streamasym.views.window.display import display_available

pytestmark = pytest.mark.skipif(not shutil.which("Xvfb"), reason="Xvfb is not installed")

VIEWER = """
import faulthandler, time
faulthandler.dump_traceback_later(20, exit=True)
import av, numpy as np  # PyAV before OpenCV is the order that hangs Qt.
from streamasym.views.window.display import Window

av.CodecContext.create("h264", "r").open()
window, pixels = Window("streamasym: Zoë"), np.full((240, 320, 3), (200, 40, 10), np.uint8)
assert window.show(pixels)
print("shown", flush=True)
while window.show(pixels):
    time.sleep(0.01)
assert not window.show(pixels)
window.close()
"""


@contextmanager
def xvfb(size="640x480"):
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        display, done = f":{int(server.stdout.readline())}", threading.Event()
        manager = threading.Thread(target=map_unpainted_windows, args=(display, done))
        manager.start()
        try:
            yield display
        finally:
            done.set()
            manager.join()
            server.terminate()


def map_unpainted_windows(display, done):
    """On a busy server with no window manager, Qt sometimes never paints a new window until it is mapped again."""

    def xdotool(*then):
        command = ["xdotool", "search", "--onlyvisible", "--name", "streamasym", *then]
        return subprocess.run(command, env={**os.environ, "DISPLAY": display}, capture_output=True).returncode == 0

    black_for = 0
    while shutil.which("xdotool") and not done.wait(0.2):
        black_for = black_for + 1 if xdotool() and not ImageGrab.grab(xdisplay=display).getbbox() else 0
        if black_for == 3:
            xdotool("windowunmap", "--sync", "windowmap")
            black_for = 0


@contextmanager
def viewer(display):
    command, env = [sys.executable, "-c", VIEWER], {**os.environ, "DISPLAY": display}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().strip() == "shown", process.stderr.read()
            deadline = time.monotonic() + 10
            while (np.array(ImageGrab.grab(xdisplay=display)) == (200, 40, 10)).all(axis=2).sum() < 0.9 * 240 * 320:
                assert time.monotonic() < deadline, "the picture did not reach the screen in its own colours"
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


@pytest.fixture(autouse=True)
def plain_x11(monkeypatch, tmp_path):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))


def test_a_display_is_available_only_while_its_server_runs(monkeypatch, capfd):
    assert not display_available()
    with xvfb() as display:
        monkeypatch.setenv("DISPLAY", display)
        assert display_available()
    assert not display_available()
    assert capfd.readouterr().err == ""


def test_the_window_shows_quietly_and_ends_with_a_killed_parent():
    with xvfb() as display, viewer(display) as process:
        process.kill()
        # The window's process shares this pipe, so it reaches its end only when both have gone.
        assert process.communicate(timeout=10)[1] == ""


@pytest.mark.skipif(not shutil.which("xdotool"), reason="xdotool is not installed")
@pytest.mark.parametrize("key", ["q", "Escape"])
def test_a_key_ends_the_show(key):
    with xvfb() as display, viewer(display) as process:
        command = ["xdotool", "search", "--onlyvisible", "--name", "streamasym", "windowfocus", "--sync"]
        for step in (command, ["xdotool", "key", key]):
            subprocess.run(step, env={**os.environ, "DISPLAY": display}, check=True, timeout=10)
        assert process.wait(25) == 0
        assert process.stderr.read() == ""
