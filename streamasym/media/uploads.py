"""A browser's camera as a source: pictures that arrive one by one, as JPEG or as the camera's own planes."""

import io
import math
import queue
import struct
import time
from collections.abc import Generator

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from PIL import Image

from streamasym.core.arrays import Pixels
from streamasym.errors import InputError
from streamasym.media.frame import MAX_FRAME_PIXELS, Frame
from streamasym.media.source import Source

LARGEST_UPLOAD_BYTES = 900_000
MAX_PLANES_PIXELS = 1280 * 720
PLANES_HEADER = struct.Struct("<4sHH??")
"""The layout's name, the width, the height, whether the colours are BT.709 and not BT.601, and if of full range."""
TIME_HEADER = struct.Struct("<4sd")
"""May precede a picture: `TIME`, and when it was captured, in seconds on any steady clock of the sender."""
MAX_SKEW_S, SHORTEST_STEP_S = 1.0, 0.001
_LAYOUTS = {b"I420": "yuv420p", b"NV12": "nv12"}


def check_upload(upload: bytes) -> None:
    """Raises InputError unless the picture is whole and within the limits."""
    picture, _ = _picture_and_time(upload)
    if picture[:4] in _LAYOUTS:
        _open_planes(picture)
        return
    try:
        # Decoding at an eighth of the size is enough to find a picture that was cut short.
        image = _open_jpeg(picture)
        image.draft("L", (1, 1))
        image.load()
    except OSError as error:
        raise InputError("the frame is a damaged JPEG picture") from error


def _picture_and_time(upload: bytes) -> tuple[bytes, float | None]:
    if not upload.startswith(b"TIME"):
        return upload, None
    if len(upload) < TIME_HEADER.size or not math.isfinite(captured_s := TIME_HEADER.unpack_from(upload)[1]):
        raise InputError("a frame's capture time must be a finite number of seconds")
    return upload[TIME_HEADER.size :], captured_s


def _open_jpeg(jpeg: bytes) -> Image.Image:
    """Reads the header alone."""
    if len(jpeg) > LARGEST_UPLOAD_BYTES:
        raise InputError(f"a frame may have at most {LARGEST_UPLOAD_BYTES} bytes")
    try:
        image = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    except (OSError, ValueError, Image.DecompressionBombError):
        raise InputError("a frame must be a JPEG picture") from None
    if image.width * image.height > MAX_FRAME_PIXELS:
        raise InputError(f"a frame may have at most {MAX_FRAME_PIXELS} pixels")
    return image


def _open_planes(picture: bytes) -> av.VideoFrame:
    """Copies nothing."""
    if len(picture) < PLANES_HEADER.size:
        raise InputError("the uncompressed frame is cut short")
    layout, width, height, is_bt709, is_full_range = PLANES_HEADER.unpack_from(picture)
    if not 0 < width * height <= MAX_PLANES_PIXELS or width % 2 or height % 2:
        raise InputError(f"an uncompressed frame must have even sides and at most {MAX_PLANES_PIXELS} pixels")
    samples = np.frombuffer(picture, np.uint8, offset=PLANES_HEADER.size)
    if samples.size != width * height * 3 // 2:
        raise InputError("the uncompressed frame's length does not match its size")
    planes = av.VideoFrame.from_numpy_buffer(samples.reshape(-1, width), _LAYOUTS[layout])
    planes.colorspace = Colorspace.ITU709 if is_bt709 else Colorspace.ITU601
    planes.color_range = ColorRange.JPEG if is_full_range else ColorRange.MPEG
    return planes


class CaptureClock:
    """Time that starts at 0 and only rises, in the steps of a sender's capture times, which no network jitters.

    A step is that between two arrivals where a capture time is missing, does not rise, or has strayed from our own
    clock by over `MAX_SKEW_S`, as when the page is loaded again.
    """

    def __init__(self) -> None:
        self._time_s = self._skew_s = 0.0
        self._captured_s: float | None = None
        self._arrived_s: float | None = None

    def time_s(self, captured_s: float | None, arrived_s: float) -> float:
        """The time of the next frame."""
        waited_s = 0.0 if self._arrived_s is None else arrived_s - self._arrived_s
        step_s = math.inf if captured_s is None or self._captured_s is None else captured_s - self._captured_s
        self._skew_s += step_s - waited_s
        # A frame that is sent twice was not captured now, so the next step cannot be counted from it.
        self._captured_s, self._arrived_s = captured_s if step_s else None, arrived_s
        if step_s < SHORTEST_STEP_S or abs(self._skew_s) > MAX_SKEW_S:
            step_s, self._skew_s = waited_s, 0.0
        self._time_s += step_s
        return self._time_s


class UploadSource(Source):
    """Frames are timed by their capture, or `by_arrival`, which a sender cannot choose. Damaged ones are left out."""

    may_flash = False  # A browser sends only some of its frames, so they do not alternate.

    def __init__(self, *, by_arrival: bool = False) -> None:
        self._by_arrival = by_arrival
        self._waiting: queue.Queue[tuple[bytes, float]] = queue.Queue(2)
        self._reformatter = VideoReformatter()
        super().__init__("the browser's camera", live=True, fps=None, frame_count=None)

    def put(self, picture: bytes) -> None:
        """Never waits: a picture that comes while two are waiting is lost."""
        if not self._waiting.full():
            self._waiting.put((picture, time.perf_counter()))

    def _read(self) -> Generator[Frame, None, None]:
        index, clock = 0, CaptureClock()
        while True:
            upload, arrived_s = self._waiting.get()
            try:
                picture, captured_s = _picture_and_time(upload)
                pixels = self._decode(picture)
            except (InputError, OSError):
                continue
            yield Frame(index, clock.time_s(None if self._by_arrival else captured_s, arrived_s), pixels)
            index += 1

    def _decode(self, picture: bytes) -> Pixels:
        if picture[:4] not in _LAYOUTS:
            return np.array(_open_jpeg(picture).convert("RGB"))
        planes = _open_planes(picture)
        rgb = self._reformatter.reformat(planes, format="rgb24", src_color_range=planes.color_range, threads=1)
        return np.asarray(rgb.to_ndarray(), np.uint8)
