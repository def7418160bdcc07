"""The disk rate and processor time of --record, beside PNG: python -m tools.benchmarks.recording VIDEO

The clip is scaled to each size and given a camera's noise, which is what a lossless codec spends its bytes on.
"""

import itertools
import sys
import time

import cv2
import numpy as np

from streamasym.media.sources import open_source
from streamasym.recording.lossless import compress

FPS, FRAMES = 30, 30
SIZES_PX = ((640, 480), (1280, 720), (1920, 1080))
NOISE_LEVELS = (0, 2)


def cost(encode, frames):
    """Processor seconds and bytes for each frame."""
    began_s = time.thread_time()
    size = sum(len(encode(frame)) for frame in frames)
    return (time.thread_time() - began_s) / len(frames), size / len(frames)


def main(video):
    cv2.setNumThreads(0)
    rng = np.random.default_rng(0)
    with open_source(video) as source:
        originals = [frame.pixels for frame in itertools.islice(source, FRAMES)]
    for size, noise in itertools.product(SIZES_PX, NOISE_LEVELS):
        grain = rng.normal(0, noise, (size[1], size[0], 3)).round().astype(np.int16)
        frames = [(cv2.resize(frame, size) + grain).clip(0, 255).astype(np.uint8) for frame in originals]
        (ours_s, size_bytes), (png_s, png_bytes) = cost(compress, frames), cost(_png, frames[::6])
        print(
            f"{size[0]}x{size[1]}, noise {noise}: {FPS * size_bytes / 1e6:.0f} MB/s, {FPS * ours_s:.0%} of a core; "
            f"{ours_s / png_s:.2f} of PNG's time, {size_bytes / png_bytes:.2f} of its size"
        )


def _png(frame):
    return cv2.imencode(".png", frame)[1]


if __name__ == "__main__":
    main(sys.argv[1])
