"""A camera as a source."""

import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import count

import cv2

from streamasym.errors import InputError
from streamasym.media.frame import Frame, FrameClock, fit_frame
from streamasym.media.source import Source

RETRY_S = 2.0
"""How long reads may fail, as some do while a camera warms up."""


@contextmanager
def _quiet_opencv() -> Iterator[None]:
    level = cv2.utils.logging.getLogLevel()
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        yield
    finally:
        cv2.utils.logging.setLogLevel(level)


class Camera(Source):
    """A camera by its index. Frames are timed by the monotonic clock as they are grabbed."""

    def __init__(self, index: int) -> None:
        name = f"camera {index}"
        absent = InputError(f"{name}: not found, in use by another program, or access is denied")
        # OpenCV reads -1 as "any camera" and the hundreds as a choice of driver.
        if not 0 <= index < 100:
            raise absent
        with _quiet_opencv():
            self._capture = cv2.VideoCapture(index)
            if not self._capture.isOpened():
                raise absent
            fps = self._capture.get(cv2.CAP_PROP_FPS)
        super().__init__(name, live=True, fps=fps if fps > 0 else None, frame_count=None)

    def _read(self) -> Generator[Frame, None, None]:
        clock = FrameClock(self.fps)
        for index in count():
            with _quiet_opencv():
                frame = self._grab(index, clock)
            yield frame

    def _grab(self, index: int, clock: FrameClock) -> Frame:
        deadline_s = time.perf_counter() + RETRY_S
        while time.perf_counter() < deadline_s:
            if self._capture.grab():
                stamp_s = time.perf_counter()
                retrieved, bgr = self._capture.retrieve()
                if retrieved:
                    pixels = cv2.cvtColor(fit_frame(bgr), cv2.COLOR_BGR2RGB)
                    return Frame(index, clock.time_s(stamp_s), pixels)
            time.sleep(0.02)
        cause = "stopped sending pictures" if index else "sends no pictures"
        raise InputError(f"{self.name}: {cause}; it may be unplugged or in use by another program")

    def _release(self) -> None:
        super()._release()
        self._capture.release()
