"""The base class of every source of frames: cameras, files, folders and streams."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from typing import Self

import cv2

from streamasym.core.arrays import Pixels
from streamasym.media.dark_frames import without_dark_frames
from streamasym.media.frame import Frame


class Source(ABC):
    """Frames, read once and in order. Index and time both start at 0."""

    may_flash = True
    """Whether an infrared camera's dark frames are to be looked for, and left out."""

    def __init__(self, name: str, *, live: bool, fps: float | None, frame_count: int | None) -> None:
        self.name = name
        """Safe to print: holds no password or token."""
        self.live = live
        """Whether frames keep coming when nobody reads them."""
        self.fps = fps
        self.frame_count = frame_count
        """An estimate, good enough for a progress bar."""
        self.mirrored = False
        """Whether the input is a mirror image, to be flipped back."""
        self.room: Pixels | None = None
        """Flat memory for the largest frame, which the next frame may be written into, to save a copy."""
        self._frames = without_dark_frames(self._read()) if self.may_flash else self._read()
        self._lock = threading.Lock()
        self._reading = False
        self._closed = False

    @abstractmethod
    def _read(self) -> Generator[Frame, None, None]:
        """Produce the frames, unflipped."""

    def _release(self) -> None:
        """Free what the source holds. Called once, and never during a read."""
        self._frames.close()

    def __iter__(self) -> Iterator[Frame]:
        return self

    def __next__(self) -> Frame:
        with self._lock:
            if self._closed:
                raise StopIteration
            self._reading = True
        try:
            frame = next(self._frames)
        finally:
            with self._lock:
                self._reading = False
                if self._closed:
                    self._release()
        if self.mirrored:
            return Frame(frame.index, frame.time_s, cv2.flip(frame.pixels, 1))
        return frame

    def close(self) -> None:
        """Stop reading. If another thread is in a read, that thread frees the source when it returns."""
        with self._lock:
            if not self._closed and not self._reading:
                self._release()
            self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
