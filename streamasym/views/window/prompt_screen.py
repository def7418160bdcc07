"""The window's picture while a person is enrolled or verified at a camera: a mirror, and what to do."""

import cv2
import numpy as np

from streamasym.core.arrays import Pixels
from streamasym.views import text, theme
from streamasym.views.wording.phrases import as_sentence

WIDTH_PX, MIRROR_PX, STRIP_PX = 880, 560, 80
PROMPT = text.Style(26, bold=True)


def draw_prompt(prompt: str, frame: Pixels) -> Pixels:
    """A new RGB picture, always of one size."""
    canvas = np.full((MIRROR_PX + STRIP_PX, WIDTH_PX, 3), theme.BACKGROUND, np.uint8)
    scale = min(MIRROR_PX / frame.shape[0], WIDTH_PX / frame.shape[1])
    height, width = (max(int(side * scale), 1) for side in frame.shape[:2])
    top, left = (MIRROR_PX - height) // 2, (WIDTH_PX - width) // 2
    canvas[top : top + height, left : left + width] = cv2.flip(cv2.resize(frame, (width, height)), 1)
    line = text.fit(as_sentence(prompt), PROMPT, WIDTH_PX - 40)
    text.write(canvas, line, WIDTH_PX // 2, MIRROR_PX + STRIP_PX // 2, PROMPT, theme.INK, "centre")
    return canvas
