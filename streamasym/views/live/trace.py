"""The main face's symmetry over time, with its best frame marked."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from streamasym.core.arrays import Pixels
from streamasym.views import text, theme
from streamasym.views.live.cards import PADDING_PX, card
from streamasym.views.live.scene import TRACE_S, Scene
from streamasym.views.shapes import Box, dot, lines
from streamasym.views.wording.phrases import number

# The axis moves in whole steps, so that it mostly stands still.
_AXIS_STEP = 0.2
_SHADE = theme.mix(theme.CARD, theme.ACCENT, 0.12)


@dataclass(frozen=True, slots=True)
class TraceCard:
    """The mean of the S-face. The line grows from the left, then scrolls; an older best frame waits at the edge."""

    box: Box

    def draw_chrome(self, canvas: Pixels) -> None:
        card(canvas, self.box, "Symmetry")
        plot, x = self._plot(), self.box.x + PADDING_PX
        text.write(canvas, "S-face mean", x, self.box.bottom - 36, text.SMALL, theme.FAINT)
        text.write(canvas, f"last {TRACE_S:.0f} s", x, self.box.bottom - 19, text.SMALL, theme.FAINT)
        canvas[[plot.y, plot.middle_y, plot.bottom], plot.x : plot.right] = theme.RULE

    def draw(self, canvas: Pixels, scene: Scene) -> None:
        if scene.main is None:
            return
        track, best, plot = scene.main, scene.main.best, self._plot()
        times_s, values = np.array(track.times_s), np.array(track.s_means)
        shown = np.append(values, best.s_mean) if best else values
        low = math.floor(shown.min() / _AXIS_STEP) * _AXIS_STEP
        high = max(math.ceil(shown.max() / _AXIS_STEP) * _AXIS_STEP, low + _AXIS_STEP)
        across, up = plot.width / TRACE_S, plot.height / (high - low)
        path = np.column_stack([plot.x + (times_s - times_s[0]) * across, plot.bottom - (values - low) * up])
        under = np.vstack([path, [path[-1, 0], plot.bottom - 1], [plot.x, plot.bottom - 1]])
        cv2.fillPoly(canvas, [np.rint(under).astype(np.int32)], _SHADE)
        lines(canvas, path, theme.ACCENT)
        dot(canvas, path[-1, 0], path[-1, 1], 3, theme.INK)
        for value, row in ((high, plot.y), (low, plot.bottom)):
            text.write(canvas, number(value, 1), plot.x - 10, row, text.NUMBERS, theme.FAINT, "right")
        text.write(canvas, number(values[-1], 2), self.box.x + PADDING_PX, self.box.y + 47, text.LARGE_NUMBERS)
        if best:
            x, y = (
                round(plot.x + max(best.time_s - times_s[0], 0) * across),
                round(plot.bottom - (best.s_mean - low) * up),
            )
            if best.time_s >= times_s[0]:
                canvas[y : plot.bottom : 3, x] = theme.NOTICE
            else:
                text.write(canvas, "earlier", x + 11, y, text.SMALL, theme.NOTICE)
            text.write(canvas, "★", x + 1, y, text.TITLE, theme.NOTICE, "centre")

    def _plot(self) -> Box:
        return Box(self.box.x + 148, self.box.y + 20, self.box.width - 168, self.box.height - 38)
