"""The process behind `pick_points`: a SIZE and RGB bytes on standard input, a line of JSON on standard output."""

import json
import os
import signal
import sys
import threading

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.crop import transform, warp_filtered
from streamasym.views.text import Style, fonts_folder, write
from streamasym.views.window.process import NAME, SIZE, is_closed

WIDTH_PX, HEIGHT_PX, HEADER_PX = 880, 600, 64
MAX_ZOOM = 32
PROMPTS = (
    "1 of 3: click the inner corner of one eye, next to the nose",
    "2 of 3: click the inner corner of the other eye",
    "3 of 3: click the philtrum, the groove between the nose and the upper lip",
    "Press Enter to use these points",
)
KEYS = "Backspace or right click: undo      + and -: zoom at the pointer      Esc: cancel"
_ENTER, _UNDO, _CANCEL = (10, 13), (8, 127, ord("u")), (27, ord("q"))
_MARK, _INK = (0, 255, 140), (240, 240, 240)


class Picking:
    """The points so far, and the part of the picture that the window shows."""

    def __init__(self, pixels: Pixels) -> None:
        self.points: list[Floats] = []
        self.changed = True
        self._pixels, self._size = pixels, np.array(pixels.shape[1::-1])
        self._pointer = np.array([WIDTH_PX - 1, HEIGHT_PX - 1]) / 2
        self._whole_scale = float((self._size / (WIDTH_PX, HEIGHT_PX)).max())
        self._zoom, self._corner = 1, np.zeros(2)
        self.zoom(closer=False)

    def on_mouse(self, event: int, x: int, y: int, *_: object) -> None:
        self._pointer = np.array([x, y - HEADER_PX], float)
        point = transform(self._pointer, self._view())
        on_picture = y >= HEADER_PX and ((point >= -0.5) & (point <= self._size - 0.5)).all()
        # A second click in quick succession arrives as a double click.
        if event in (cv2.EVENT_LBUTTONDOWN, cv2.EVENT_LBUTTONDBLCLK):
            if on_picture and len(self.points) < 3 and not any((point == other).all() for other in self.points):
                self.points.append(point)
                self.changed = True
        elif event == cv2.EVENT_RBUTTONDOWN:
            self.undo()

    def undo(self) -> None:
        del self.points[-1:]
        self.changed = True

    def zoom(self, *, closer: bool) -> None:
        """What lies under the pointer stays there, until the whole picture is in view again."""
        held, pointer = transform(self._pointer, self._view()), self._pointer
        self._zoom = min(self._zoom * 2, MAX_ZOOM) if closer else max(self._zoom // 2, 1)
        if self._zoom == 1:
            held, pointer = (self._size - 1) / 2, np.array([WIDTH_PX - 1, HEIGHT_PX - 1]) / 2
        self._corner = held - pointer * self._whole_scale / self._zoom
        self.changed = True

    def draw(self) -> Pixels:
        view = self._view()
        picture = warp_filtered(self._pixels, view, (WIDTH_PX, HEIGHT_PX), cv2.BORDER_CONSTANT, most=3)
        for point in self.points:
            x, y = np.rint((point - self._corner) / view[0, 0]).astype(int).tolist()
            for colour, thickness in (((0, 0, 0), 3), (_MARK, 1)):
                cv2.drawMarker(picture, (x, y), colour, cv2.MARKER_CROSS, 17, thickness)
        header = np.full((HEADER_PX, WIDTH_PX, 3), 32, np.uint8)
        write(header, PROMPTS[len(self.points)], 14, 20, Style(18, bold=True), _INK)
        write(header, KEYS, 14, 47, Style(14), _INK)
        self.changed = False
        return np.vstack([header, picture])

    def _view(self) -> Floats:
        return np.column_stack([np.eye(2) * self._whole_scale / self._zoom, self._corner])


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    os.environ["QT_QPA_FONTDIR"] = str(fonts_folder())
    height, width = SIZE.unpack(sys.stdin.buffer.read(SIZE.size))
    picking = Picking(np.frombuffer(sys.stdin.buffer.read(height * width * 3), np.uint8).reshape(height, width, 3))
    parent = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
    parent.start()
    cv2.namedWindow(NAME, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
    cv2.setWindowTitle(NAME, "streamasym: click three points")
    cv2.setMouseCallback(NAME, picking.on_mouse)
    while parent.is_alive():
        if picking.changed:
            cv2.imshow(NAME, cv2.cvtColor(picking.draw(), cv2.COLOR_RGB2BGR))
        key = cv2.waitKey(15)
        cancelled = key in _CANCEL or is_closed()
        if cancelled or (key in _ENTER and len(picking.points) == 3):
            print(json.dumps(None if cancelled else np.round(picking.points, 2).tolist()), flush=True)
            return
        if key in _UNDO:
            picking.undo()
        elif key in (ord("+"), ord("="), ord("-")):
            picking.zoom(closer=key != ord("-"))


if __name__ == "__main__":
    main()
