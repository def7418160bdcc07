"""Write frames as an MP4 that browsers play."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from streamasym.core.arrays import Pixels
from streamasym.errors import InputError
from streamasym.media.files import printable
from streamasym.media.frame import NOMINAL_FPS

_TICKS_PER_S = 90_000
_TIME_BASE = Fraction(1, _TICKS_PER_S)
_BT709 = 1  # Code of ITU-T H.273 for primaries and for the matrix.
_SRGB_TRANSFER = 13


class VideoWriter:
    """H.264 with true time stamps. The first frame sets the size; without a frame no file is left.

    `fps` is the nominal rate, which sets how long the last frame shows.
    """

    def __init__(self, path: str | Path, fps: float | None) -> None:
        self._path = Path(path)
        self._fps = Fraction(fps or NOMINAL_FPS).limit_denominator(1001)
        self._reformatter = VideoReformatter()
        self._stream: av.VideoStream | None = None
        self._origin_s = 0.0
        self._last_tick = -1
        self._closed = False
        with self._as_input_error():
            self._container = av.open(f"file:{path}", "w", "mp4", options={"movflags": "+faststart"})

    def write(self, pixels: Pixels, time_s: float) -> None:
        """Add an RGB frame. The video starts at the first frame's time."""
        if self._closed:
            raise ValueError("the video is closed")
        with self._as_input_error():
            if self._stream is None:
                self._stream = self._add_stream(pixels)
                self._origin_s = time_s
            fitted = _letterbox(pixels, self._stream.width, self._stream.height)
            picture = self._reformatter.reformat(
                av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(fitted), format="rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            self._last_tick = max(self._last_tick + 1, round((time_s - self._origin_s) * _TICKS_PER_S))
            picture.pts = self._last_tick
            picture.time_base = _TIME_BASE
            self._encode(self._stream, picture)

    def close(self) -> None:
        """Finish the file. It cannot be played before this."""
        if self._closed:
            return
        with self._as_input_error():
            if self._stream is not None:
                self._encode(self._stream, None)
            self._closed = True
            self._container.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _add_stream(self, pixels: Pixels) -> av.VideoStream:
        options = {"preset": "superfast", "tune": "zerolatency", "crf": "21"}
        stream = self._container.add_stream("libx264", self._fps, options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.height, codec.width = (side + side % 2 for side in pixels.shape[:2])
        codec.pix_fmt = "yuv420p"
        codec.thread_count = 1
        codec.time_base = stream.time_base = _TIME_BASE
        codec.colorspace = codec.color_primaries = _BT709
        codec.color_trc = _SRGB_TRANSFER
        codec.color_range = ColorRange.MPEG
        return stream

    def _encode(self, stream: av.VideoStream, picture: av.VideoFrame | None) -> None:
        for packet in stream.encode(picture):
            packet.duration = round(_TICKS_PER_S / self._fps)
            self._container.mux(packet)

    @contextmanager
    def _as_input_error(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            self._closed = True
            if self._stream is not None:
                with suppress(av.FFmpegError, OSError):
                    self._container.close()
            raise InputError(f"{printable(self._path)}: cannot write the video: {error.strerror}") from error


def warm_up() -> None:
    """Load the encoder, which would otherwise hold up a live run at its first frame."""
    with av.open(io.BytesIO(), "w", "mp4") as container:
        stream = container.add_stream("libx264", 30, {"preset": "superfast"}, width=64, height=64)
        stream.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8), "rgb24"))


def _letterbox(pixels: Pixels, width: int, height: int) -> Pixels:
    """Centre the picture on black at the given size, keeping its shape."""
    rows, columns = pixels.shape[:2]
    if (columns, rows) == (width, height):
        return pixels
    if (columns + columns % 2, rows + rows % 2) == (width, height):
        return cv2.copyMakeBorder(pixels, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
    scale = min(width / columns, height / rows)
    columns, rows = max(1, round(columns * scale)), max(1, round(rows * scale))
    top, left = (height - rows) // 2, (width - columns) // 2
    canvas = np.zeros((height, width, 3), np.uint8)
    canvas[top : top + rows, left : left + columns] = cv2.resize(
        pixels, (columns, rows), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    )
    return canvas
