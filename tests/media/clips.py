"""Small synthetic pictures and clips whose content is known."""

from fractions import Fraction

import av
import numpy as np

from streamasym.errors import InputError
from streamasym.media.sources import open_source

COLOURS = np.array([[(200, 40, 40), (40, 200, 40)], [(40, 40, 200), (200, 200, 200)]], np.uint8)


def quadrants(width=96, height=64):
    return COLOURS[(np.arange(height) * 2 // height)[:, None], np.arange(width) * 2 // width]


def colour_error(pixels, expected=COLOURS):
    height, width = pixels.shape[:2]
    centres = pixels[[height // 4, 3 * height // 4]][:, [width // 4, 3 * width // 4]]
    return np.abs(centres.astype(int) - expected).max()


def noise(count=40):
    return list(np.random.default_rng(0).integers(0, 256, (count, 64, 96, 3), np.uint8))


def write_clip(path, pictures, codec="libx264", pix_fmt="yuv420p", prepare=None, options=None, tags=(), **colour):
    """Ten frames a second. `prepare` may tag the stream; `colour` goes to the conversion."""
    with av.open(str(path), "w", options=options) as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, 10)
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = pix_fmt
        stream.codec_context.thread_count = 1
        if prepare:
            prepare(stream)
        for index, pixels in enumerate(pictures):
            picture = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format=pix_fmt, **colour)
            picture.pts, picture.time_base = index, Fraction(1, 10)
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    return path


def read_all(spec, **options):
    with open_source(spec, **options) as source:
        return list(source)


def read_to_break(spec):
    """The frames before the break, and its message."""
    frames = []
    with open_source(spec) as source:
        source.interpretation()  # It looks ahead, which must hide no break.
        try:
            for frame in source:
                frames.append(frame)
        except InputError as error:
            return frames, str(error)
    raise AssertionError(f"no break after {len(frames)} frames")
