"""Sends the overlay to a window, to a video, to both or nowhere."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING

from streamasym.pipeline.results import FrameResult
from streamasym.views.overlay import Overlay
from streamasym.views.window import Window

if TYPE_CHECKING:
    from streamasym.media.video_writer import VideoWriter

# A file is processed far faster than a screen can show it.
SHORTEST_REFRESH_S = 1 / 60


class Screen:
    """Without an overlay it does nothing."""

    def __init__(self, overlay: Overlay | None, *, has_window: bool) -> None:
        self.has_window = has_window
        self._overlay = overlay
        self._window = Window("streamasym") if has_window else None
        self._video: VideoWriter | None = None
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
            self._video.write(picture, result.time_s)
        if self._window is None or time.monotonic() - self._shown_s < SHORTEST_REFRESH_S:
            return True
        self._shown_s = time.monotonic()
        return self._window.show(self._overlay.draw() if picture is None else picture)

    def close(self) -> None:
        if self._window:
            self._window.close()
        if self._video:
            self._video.close()
