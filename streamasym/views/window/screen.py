"""Sends the overlay to a window, to a video, to both or nowhere."""

import contextlib
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from streamasym.pipeline.messages import Ready
from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.sink import BackgroundWriter, Sink
from streamasym.pipeline.supervisor import Pipeline
from streamasym.views.window.display import Window

if TYPE_CHECKING:
    from streamasym.media.video_writer import VideoWriter
    from streamasym.views.live.overlay import Overlay

# A file is processed far faster than a screen can show it.
SHORTEST_REFRESH_S = 1 / 60
# The video is encoded on a thread, so that a slow key frame costs a live source no frames.
MAX_WAITING_PICTURES = 10


class Screen(Sink):
    """Shows an overlay in a window, and saves it as `video_file` in the run's folder. Without one it does nothing.

    `on_quit` is called once the user has closed the window.
    """

    def __init__(self, overlay: "Overlay | None", *, has_window: bool = False, video_file: str | None = None) -> None:
        self.has_window = has_window
        self.on_quit: Callable[[], None] = lambda: None
        self._overlay, self._video_file = overlay, video_file
        self._window = Window("streamasym") if has_window else None
        self._fps: float | None = None
        self._video: VideoWriter | None = None
        self._encoder = BackgroundWriter("video", MAX_WAITING_PICTURES)
        self._shown_s = -math.inf

    def connect(self, pipeline: Pipeline | None, ready: Ready) -> None:
        self._fps = ready.fps

    def begin(self, folder: Path | None) -> None:
        if folder and self._video_file:
            from streamasym.media.video_writer import VideoWriter

            self._video = VideoWriter(folder / self._video_file, self._fps)

    def add(self, result: FrameResult) -> None:
        if self._overlay is None:
            return
        self._overlay.update(result)
        if self._video:
            self._encoder.submit(self._video.write, self._overlay.draw(), result.time_s)
            self._encoder.catch_up()
        if self._window and time.monotonic() - self._shown_s >= SHORTEST_REFRESH_S:
            self._shown_s = time.monotonic()
            for key in self._window.pressed():
                self._overlay.press(key)
            if not self._window.show(self._overlay.draw_for_window()):
                self.on_quit()

    def close(self) -> None:
        if self._window:
            self._window.close()
        if self._video:
            with contextlib.closing(self._video):
                self._encoder.close()
