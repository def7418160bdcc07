"""Frames and clips made from a portrait."""

import cv2
import numpy as np

from streamasym.media.video_writer import VideoWriter


def head_of(portrait, side=200):
    return cv2.resize(portrait[40:400, 80:440], (side, side), interpolation=cv2.INTER_AREA)


def scene(heads, size=(640, 480), level=90):
    """A grey frame with each (picture, left, top) laid on it."""
    frame = np.full((size[1], size[0], 3), level, np.uint8)
    for picture, left, top in heads:
        frame[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return frame


def drifting(portrait, count):
    head = head_of(portrait)
    return (scene([(head, 60 + round(40 * np.sin(index / 20)), 20)], (320, 240)) for index in range(count))


def write_clip(path, frames, fps=30):
    with VideoWriter(path, fps) as writer:
        for index, frame in enumerate(frames):
            writer.write(frame, index / fps)
    return path
