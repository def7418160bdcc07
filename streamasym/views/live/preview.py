"""The video itself, and the layers that are drawn on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.crop import transform
from streamasym.views import text, theme
from streamasym.views.live.scene import Scene
from streamasym.views.shapes import Box, plate, round_corners


@dataclass(frozen=True, slots=True)
class Viewport:
    """The pane's own pixels, and the 2x3 map to them from the frame's, which includes any mirroring."""

    pixels: Pixels
    matrix: Floats

    def place(self, points: Floats) -> Floats:
        """Where points of the frame appear."""
        return transform(points[..., :2], self.matrix)


Layer: TypeAlias = Callable[[Viewport, Scene], None]


@dataclass(frozen=True, slots=True)
class Preview:
    """The frame, fitted whole into a box, under its layers in order."""

    box: Box
    layers: Sequence[Layer]
    mirror: bool = False

    def draw_chrome(self, canvas: Pixels) -> None:
        plate(canvas, self.box, theme.WELL, 10)

    def draw(self, canvas: Pixels, scene: Scene) -> None:
        if scene.pixels is None:
            text.write(
                canvas, "Waiting for video", self.box.middle_x, self.box.middle_y, text.BODY, theme.MUTED, "centre"
            )
            return
        pane = self.box.of(canvas)
        viewport = Viewport(pane, self._draw_frame(pane, scene.pixels))
        for layer in self.layers:
            layer(viewport, scene)
        round_corners(canvas, self.box, theme.BACKGROUND, 10)

    def _draw_frame(self, pane: Pixels, frame: Pixels) -> Floats:
        rows, columns = frame.shape[:2]
        scale = min(self.box.width / columns, self.box.height / rows)
        width, height = max(1, round(columns * scale)), max(1, round(rows * scale))
        box = Box((self.box.width - width) // 2, (self.box.height - height) // 2, width, height)
        # Halving is quick, and leaves too little shrinking for the last step to alias.
        while frame.shape[1] >= 2 * width and frame.shape[0] >= 2 * height:
            frame = cv2.resize(frame, (frame.shape[1] // 2, frame.shape[0] // 2), interpolation=cv2.INTER_AREA)
        shown = box.of(pane)
        cv2.resize(frame, (width, height), dst=shown)
        across, down = width / columns, height / rows
        matrix = np.array([[across, 0, box.x + (across - 1) / 2], [0, down, box.y + (down - 1) / 2]])
        if self.mirror:
            cv2.flip(shown, 1, dst=shown)
            matrix[0] = -across, 0, box.right - 1 - (across - 1) / 2
        return matrix
