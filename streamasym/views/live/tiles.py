"""The panels that show the main face: its three maps, and its best frame. They are never mirrored."""

from dataclasses import dataclass

import cv2

from streamasym.core.arrays import Pixels
from streamasym.views import text, theme
from streamasym.views.live.cards import PADDING_PX, card
from streamasym.views.live.pictures import MAP_SCALES, painted_maps
from streamasym.views.live.scene import PORTRAIT_PX, Scene
from streamasym.views.shapes import Box, plate, round_corners
from streamasym.views.wording.phrases import number

_RADIUS_PX = 6


@dataclass(frozen=True, slots=True)
class MapsCard:
    """The normalised face, the D-face with side light evened out, and the S-face."""

    box: Box

    def draw_chrome(self, canvas: Pixels) -> None:
        card(canvas, self.box)
        for index, scale in enumerate(MAP_SCALES):
            tile = self._tile(index)
            text.write(canvas, scale.title, tile.x, self.box.y + 22, text.LABEL, theme.MUTED)
            plate(canvas, tile, theme.BACKGROUND, _RADIUS_PX)
            key = Box(tile.x, tile.bottom + 12, tile.width, 4)
            key.of(canvas)[:] = cv2.resize(scale.colours.reshape(1, -1, 3), (key.width, 1))
            text.write(canvas, scale.low_name, key.x, key.y + 18, text.SMALL, theme.FAINT)
            text.write(canvas, scale.high_name, key.right, key.y + 18, text.SMALL, theme.FAINT, "right")

    def draw(self, canvas: Pixels, scene: Scene) -> None:
        if scene.main is None:
            return
        face, pictures = scene.main.face, painted_maps(scene.main, PORTRAIT_PX)
        means = "", number(face.d_even_mean, 1), number(face.s_mean, 2)
        for index, scale in enumerate(MAP_SCALES):
            tile = self._tile(index)
            tile.of(canvas)[:] = pictures[index]
            _finish_tile(canvas, tile)
            x = tile.x + text.width_of(scale.title, text.LABEL) + 10
            text.write(canvas, means[index], x, self.box.y + 20, text.LARGE_NUMBERS)

    def _tile(self, index: int) -> Box:
        step = (self.box.width - 2 * PADDING_PX - PORTRAIT_PX) // 2
        return Box(self.box.x + PADDING_PX + index * step, self.box.y + 42, PORTRAIT_PX, PORTRAIT_PX)


@dataclass(frozen=True, slots=True)
class BestFrameCard:
    """The best frame of the main face's track so far."""

    box: Box

    def draw_chrome(self, canvas: Pixels) -> None:
        card(canvas, self.box, "Best frame")
        tile = self._tile()
        text.write(canvas, "★", tile.right, self.box.y + 22, text.BODY, theme.NOTICE, "right")
        plate(canvas, tile, theme.BACKGROUND, _RADIUS_PX)
        for index, name in enumerate(("Frame", "Time", "Symmetry", "Quality")):
            text.write(canvas, name, tile.x, self._row(index), text.SMALL, theme.MUTED)

    def draw(self, canvas: Pixels, scene: Scene) -> None:
        if scene.main is None or scene.main.best is None:
            return
        best, tile = scene.main.best, self._tile()
        tile.of(canvas)[:] = best.portrait
        _finish_tile(canvas, tile)
        readings = str(best.frame), f"{best.time_s:.2f} s", number(best.s_mean, 2), number(best.score, 2)
        for index, reading in enumerate(readings):
            text.write(canvas, reading, tile.right, self._row(index), text.NUMBERS, align="right")

    def _tile(self) -> Box:
        return Box(self.box.x + PADDING_PX, self.box.y + 42, PORTRAIT_PX, PORTRAIT_PX)

    def _row(self, index: int) -> int:
        return self.box.y + PORTRAIT_PX + 60 + 20 * index


def _finish_tile(canvas: Pixels, tile: Box) -> None:
    """Round the corners and mark the subject's sides."""
    round_corners(canvas, tile, theme.CARD, _RADIUS_PX)
    for letter, x in (("R", tile.x + 13), ("L", tile.right - 13)):
        plate(canvas, Box(x - 9, tile.bottom - 22, 18, 18), theme.WELL, 9, 0.7)
        text.write(canvas, letter, x, tile.bottom - 13, text.MARK, align="centre")
