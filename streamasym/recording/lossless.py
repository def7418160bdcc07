"""Pixels to bytes and back, exactly: Ut Video in RGB, each picture on its own. What that cannot shrink is kept raw."""

import av
import cv2
import numpy as np

from streamasym.core.arrays import Pixels
from streamasym.recording.container import DamageError

# A picture starts with the codec's own header.
HEADER_BYTES = 16


def compress(pixels: Pixels) -> bytes:
    codec = av.CodecContext.create("utvideo", "w")
    codec.height, codec.width = pixels.shape[:2]
    codec.pix_fmt, codec.thread_count, codec.options = "gbrp", 1, {"pred": "median"}
    frame = av.VideoFrame(codec.width, codec.height, "gbrp")
    for plane, channel in zip(frame.planes, (1, 2, 0), strict=True):
        rows = np.frombuffer(plane, np.uint8).reshape(codec.height, -1)  # type: ignore[call-overload]
        rows[:, : codec.width] = cv2.extractChannel(pixels, channel)
    (packet,) = codec.encode(frame)
    # On pure noise the encoder runs out of room without saying so, and its packet cannot be decoded.
    if HEADER_BYTES + packet.size >= pixels.size:
        return pixels.tobytes()
    return b"".join((codec.extradata or b"", packet))


def expand(picture: bytes, width: int, height: int) -> Pixels:
    if len(picture) == 3 * width * height:
        return np.frombuffer(bytearray(picture), np.uint8).reshape(height, width, 3)
    codec = av.CodecContext.create("utvideo", "r")
    codec.width, codec.height, codec.thread_count = width, height, 1
    codec.codec_tag, codec.extradata = "ULRG", picture[:HEADER_BYTES]
    # FFmpeg's decoders may read past a packet's end. Only a packet that is made by size has padding there.
    content = picture[HEADER_BYTES:]
    packet = av.Packet(len(content))
    try:
        packet.update(content)
        (frame,) = codec.decode(packet)
    except (av.FFmpegError, ValueError) as error:
        raise DamageError from error
    return np.require(frame.to_ndarray(), np.uint8, ["C", "W"])
