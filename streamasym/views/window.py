"""A window on the user's screen, where there is one."""

import contextlib
import os
import subprocess
import sys

import cv2

from streamasym.core.arrays import Pixels
from streamasym.views.text import fonts_folder

_PROBE = "import cv2; cv2.namedWindow('streamasym'); cv2.destroyAllWindows()"
_PROBE_TIMEOUT_S = 10
_QUIT_KEYS = (ord("q"), ord("Q"), 27)
# Window names must be ASCII on Windows; the title is set apart.
_NAME = "streamasym"


def display_available() -> bool:
    """Whether a window can be opened. Qt aborts the process that fails to, so a child process tries."""
    if sys.platform not in ("win32", "darwin") and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return False
    try:
        probe = subprocess.run(
            [sys.executable, "-P", "-c", _PROBE],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROBE_TIMEOUT_S,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return probe.returncode == 0


class Window:
    """Opens with the first picture. Ask `display_available` first; use one at a time, from the main thread."""

    def __init__(self, title: str) -> None:
        self._title = title.encode(errors="replace").decode()
        self._opened = False
        self._closed = False

    def show(self, pixels: Pixels) -> bool:
        """Show an RGB picture. False once the user has pressed q or Esc, or closed the window."""
        if self._closed:
            return False
        if not self._opened:
            self._open(pixels.shape[1], pixels.shape[0])
        cv2.imshow(_NAME, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
        if cv2.waitKey(1) in _QUIT_KEYS or self._is_gone():
            self.close()
        return not self._closed

    def close(self) -> None:
        if self._opened and not self._closed:
            with contextlib.suppress(cv2.error):  # The user may have closed it already.
                cv2.destroyWindow(_NAME)
                cv2.waitKey(1)
        self._closed = True

    def _open(self, width: int, height: int) -> None:
        # Some OpenCV wheels point Qt at a font folder that they lack, and Qt then complains again and again.
        os.environ["QT_QPA_FONTDIR"] = str(fonts_folder())
        cv2.namedWindow(_NAME, cv2.WINDOW_NORMAL | cv2.WINDOW_KEEPRATIO | cv2.WINDOW_GUI_NORMAL)
        cv2.setWindowTitle(_NAME, self._title)
        cv2.resizeWindow(_NAME, width, height)
        self._opened = True

    def _is_gone(self) -> bool:
        try:
            return cv2.getWindowProperty(_NAME, cv2.WND_PROP_VISIBLE) == 0
        except cv2.error:  # Qt has shut down with its last window.
            return True
