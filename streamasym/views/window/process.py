"""The process behind `Window`. Takes a title and a font folder as arguments, and pictures on standard input.

Each picture is a SIZE, then its RGB bytes. Each key pressed is a line on standard output. It ends when its
input does, or when the user quits.
"""

import os
import signal
import struct
import sys
import threading
from collections import deque

import cv2
import numpy as np

SIZE = struct.Struct("<II")
"""Height and width."""

_QUIT_KEYS = (ord("q"), ord("Q"), 27)
_APPEAR_MS = 100
# The arrows' codes under X11, Windows and macOS.
_ARROWS = {
    **dict(zip((0xFF51, 0xFF52, 0xFF53, 0xFF54), ("left", "up", "right", "down"), strict=True)),
    **dict(zip((0x250000, 0x260000, 0x270000, 0x280000), ("left", "up", "right", "down"), strict=True)),
    **dict(zip((0xF702, 0xF700, 0xF703, 0xF701), ("left", "up", "right", "down"), strict=True)),
}
# Window names must be ASCII on Windows; the title is set apart.
NAME = "streamasym"


def main(title: str, fonts_folder: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    # Some OpenCV wheels point Qt at a font folder that they lack, and Qt then complains again and again.
    os.environ["QT_QPA_FONTDIR"] = fonts_folder
    newest: deque[np.ndarray] = deque(maxlen=1)
    reader = threading.Thread(target=_read_pictures, args=(newest,), daemon=True)
    reader.start()
    while not newest:
        reader.join(0.01)
        if not reader.is_alive():
            return
    cv2.namedWindow(NAME, cv2.WINDOW_NORMAL | cv2.WINDOW_KEEPRATIO | cv2.WINDOW_GUI_NORMAL)
    cv2.setWindowTitle(NAME, title)
    # A window that is resized before Qt has seen it appear may stay black for good.
    cv2.waitKey(_APPEAR_MS)
    cv2.resizeWindow(NAME, newest[0].shape[1], newest[0].shape[0])
    while reader.is_alive():
        if newest:
            cv2.imshow(NAME, cv2.cvtColor(newest.pop(), cv2.COLOR_RGB2BGR))
        code = cv2.waitKeyEx(5)
        # GTK adds the state of Num Lock and its like above the key's own 16 bits.
        key = code if code in _ARROWS else code & 0xFFFF
        if key in _QUIT_KEYS or is_closed():
            return
        if key in _ARROWS or ord(" ") <= key <= ord("~"):
            print(_ARROWS.get(key) or chr(key).lower(), flush=True)


def _read_pictures(newest: deque[np.ndarray]) -> None:
    with open(sys.stdin.fileno(), "rb", closefd=False) as pipe:
        while len(size := pipe.read(SIZE.size)) == SIZE.size:
            height, width = SIZE.unpack(size)
            content = pipe.read(height * width * 3)
            if len(content) == height * width * 3:
                newest.append(np.frombuffer(content, np.uint8).reshape(height, width, 3))


def is_closed() -> bool:
    try:
        return cv2.getWindowProperty(NAME, cv2.WND_PROP_VISIBLE) == 0
    except cv2.error:  # Qt has shut down with its last window.
        return True


if __name__ == "__main__":
    main(*sys.argv[1:])
