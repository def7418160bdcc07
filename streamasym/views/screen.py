"""Sends the overlay to a window, to a video, to both or nowhere."""

import contextlib
import math
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from streamasym.pipeline.results import FrameResult
from streamasym.views.window import Window

if TYPE_CHECKING:
    from streamasym.media.video_writer import VideoWriter
    from streamasym.views.overlay import Overlay

# A file is processed far faster than a screen can show it.
SHORTEST_REFRESH_S = 1 / 60
# The video is encoded on a thread, so that a slow key frame costs a live source no frames.
MAX_WAITING_PICTURES = 10


class Screen:
    """Without an overlay it does nothing."""

    def __init__(self, overlay: "Overlay | None", *, has_window: bool) -> None:
        self.has_window = has_window
        self._overlay = overlay
        self._window = Window("streamasym") if has_window else None
        self._video: VideoWriter | None = None
        self._encoder, self._encoding = ThreadPoolExecutor(1), deque[Future[None]]()
        self._shown_s = -math.inf

    def record(self, path: Path, fps: float | None) -> None:
        """Save every frame from now on."""
        from streamasym.media.video_writer import VideoWriter

        self._video = VideoWriter(path, fps)

    def add(self, result: FrameResult) -> bool:
        """Take a frame. False once the user has closed the window."""
        if self._overlay is None:
            return True
        self._overlay.update(result)
        picture = None
        if self._video:
            picture = self._overlay.draw()
            self._encoding.append(self._encoder.submit(self._video.write, picture, result.time_s))
            self._await_encoder(MAX_WAITING_PICTURES)
        if self._window is None or time.monotonic() - self._shown_s < SHORTEST_REFRESH_S:
            return True
        self._shown_s = time.monotonic()
        return self._window.show(self._overlay.draw() if picture is None else picture)

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._encoder.shutdown()
        if self._video:
            with contextlib.closing(self._video):
                self._await_encoder(0)

    def _await_encoder(self, most_waiting: int) -> None:
        """Raises the first failure. Those after it only follow from it."""
        while self._encoding and (self._encoding[0].done() or len(self._encoding) > most_waiting):
            if failure := self._encoding.popleft().exception():
                self._encoding.clear()
                raise failure
