"""A browser's camera as a source: JPEG pictures that arrive one by one."""

import io
import queue
import time
from collections.abc import Generator

import numpy as np
from PIL import Image

from streamasym.errors import InputError
from streamasym.media.frame import MAX_FRAME_PIXELS, Frame
from streamasym.media.source import Source

LARGEST_UPLOAD_BYTES = 900_000


def open_upload(jpeg: bytes) -> Image.Image:
    """Read the header alone. Raises InputError unless it is a JPEG within the limits."""
    if len(jpeg) > LARGEST_UPLOAD_BYTES:
        raise InputError(f"a frame may have at most {LARGEST_UPLOAD_BYTES} bytes")
    try:
        image = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    except (OSError, ValueError, Image.DecompressionBombError):
        raise InputError("a frame must be a JPEG picture") from None
    if image.width * image.height > MAX_FRAME_PIXELS:
        raise InputError(f"a frame may have at most {MAX_FRAME_PIXELS} pixels")
    return image


class UploadSource(Source):
    """A frame's time is that of its arrival, which the sender cannot choose. A damaged picture is passed over."""

    may_flash = False  # A browser sends only some of its frames, so they do not alternate.

    def __init__(self) -> None:
        self._waiting: queue.Queue[tuple[bytes, float]] = queue.Queue(2)
        super().__init__("the browser's camera", live=True, fps=None, frame_count=None)

    def put(self, jpeg: bytes) -> None:
        """Never waits: a picture that comes while two are waiting is lost."""
        if not self._waiting.full():
            self._waiting.put((jpeg, time.perf_counter()))

    def _read(self) -> Generator[Frame, None, None]:
        index, first_s = 0, None
        while True:
            jpeg, arrived_s = self._waiting.get()
            try:
                pixels = np.array(open_upload(jpeg).convert("RGB"))
            except (InputError, OSError):
                continue
            first_s = first_s or arrived_s
            yield Frame(index, arrived_s - first_s, pixels)
            index += 1
