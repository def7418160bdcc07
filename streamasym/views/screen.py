"""Sends the overlay to a window, to a video, to both or nowhere."""

import math
import time
from pathlib import Path

from streamasym.pipeline.results import FrameResult

# A file is processed far faster than a screen can show it.
SHORTEST_REFRESH_S = 1 / 60


class Screen:
    """With no `title`, or no display, there is no window. Drawing code is loaded only if something is drawn."""

    def __init__(
        self, *, title: str | None, video: Path | None, fps: float | None, mirror: bool, note: str, template: bool
    ) -> None:
        self._window = self._video = self._overlay = None
        self._shown_s = -math.inf
        if title is not None:
            from streamasym.views.window import Window, display_available

            self._window = Window(title) if display_available() else None
        if video is not None:
            from streamasym.media.video_writer import VideoWriter

            self._video = VideoWriter(video, fps)
        if self._window or self._video:
            from streamasym.views.overlay import Overlay

            # Only a preview is ever mirrored, so a window that is being saved is not.
            self._overlay = Overlay(mirror=mirror and video is None, note=note, template=template)

    @property
    def has_window(self) -> bool:
        return self._window is not None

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
