"""Small pictures from all through an uploaded clip, among which the user chooses its rest."""

import cv2
import msgspec

from streamasym.errors import InputError
from streamasym.jobs.reporting import Reporter
from streamasym.media.files import MemoryFile, printable
from streamasym.media.images import encode_image
from streamasym.media.sources import open_source

MAX_PICTURES, SIDE_PX, FINEST_STEP_S = 120, 400, 0.095


class Thumbnail(msgspec.Struct, frozen=True):
    time_s: float
    jpeg: bytes


def filmstrip(file: MemoryFile, mirrored: bool | None, max_frames: int, reporter: Reporter) -> list[Thumbnail]:
    """Evenly spaced, as far as the clip can be read."""
    strip, step_s = list[Thumbnail](), FINEST_STEP_S
    with (
        open_source(file, mirrored=mirrored) as frames,
        reporter.progress(printable(file), frames.frame_count) as advance,
    ):
        try:
            for _, frame in zip(range(max_frames), frames, strict=False):
                if not strip or frame.time_s - strip[-1].time_s >= step_s:
                    zoom = SIDE_PX / max(frame.pixels.shape)
                    size = [max(round(zoom * side), 1) for side in frame.pixels.shape[1::-1]]
                    small = cv2.resize(frame.pixels, size, interpolation=cv2.INTER_AREA)
                    strip.append(Thumbnail(frame.time_s, encode_image(small, "jpeg")))
                if len(strip) > MAX_PICTURES:
                    strip, step_s = strip[::2], 2 * step_s
                advance(frame.index + 1)
        except InputError:
            if not strip:
                raise
    return strip
