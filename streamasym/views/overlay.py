"""The live picture: the video with its measurements, and panels for the main face."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from streamasym.core.arrays import Pixels
from streamasym.pipeline.results import FrameResult
from streamasym.views import layers, theme
from streamasym.views.cards import Header, PoseCard, QualityCard, VerdictCard
from streamasym.views.measurement_layers import differences_layer, template_layer
from streamasym.views.preview import Layer, Preview
from streamasym.views.scene import Scene
from streamasym.views.shapes import Box
from streamasym.views.tiles import BestFrameCard, MapsCard
from streamasym.views.trace import TraceCard

WIDTH_PX, HEIGHT_PX = 1280, 720
VIDEO_BOX = Box(20, 56, 704, 528)
HEAT_LAYERS: Sequence[Layer] = (layers.heat_maps, layers.face_geometry, layers.heat_key)
TEMPLATE_LAYERS: Sequence[Layer] = (template_layer,)
LAYERS: Sequence[Layer] = (layers.side_marks, layers.track_labels, differences_layer, layers.hint)


class Panel(Protocol):
    """One region of the overlay."""

    def draw_chrome(self, canvas: Pixels) -> None:
        """Draw what never changes. Called once."""

    def draw(self, canvas: Pixels, scene: Scene) -> None:
        """Draw the rest, on a fresh copy of the chrome."""


class Overlay:
    """Draws a run's live picture. Give it every frame, and draw as often as needed.

    `mirror` flips the video alone, and `note` is a banner. With `template`, that of Kubanek and Bobulski 2017
    takes the place of the heat map.
    """

    def __init__(self, *, mirror: bool = False, note: str = "", template: bool = False) -> None:
        self._scene = Scene()
        self._panels: list[Panel] = [
            Header(Box(20, 2, 1240, 54), note),
            Preview(VIDEO_BOX, [*(TEMPLATE_LAYERS if template else HEAT_LAYERS), *LAYERS], mirror),
            TraceCard(Box(20, 596, 704, 108)),
            VerdictCard(Box(736, 56, 524, 76)),
            MapsCard(Box(736, 144, 524, 248)),
            BestFrameCard(Box(736, 404, 188, 300)),
            PoseCard(Box(936, 404, 324, 104)),
            QualityCard(Box(936, 520, 324, 184)),
        ]
        self._chrome = np.full((HEIGHT_PX, WIDTH_PX, 3), theme.BACKGROUND, np.uint8)
        for panel in self._panels:
            panel.draw_chrome(self._chrome)

    def update(self, result: FrameResult) -> None:
        """Take in a frame. None of its arrays is kept or written to."""
        self._scene.update(result)

    def draw(self) -> Pixels:
        """A new RGB picture of the frame last given, always WIDTH_PX by HEIGHT_PX."""
        canvas = self._chrome.copy()
        for panel in self._panels:
            panel.draw(canvas, self._scene)
        return canvas
