"""The panels that are mostly words and gauges: header, differences, pose and quality."""

import math
from dataclasses import dataclass

from streamasym.core.arrays import Pixels
from streamasym.views import text, theme
from streamasym.views.live.layers import drawn_label
from streamasym.views.live.scene import Scene
from streamasym.views.shapes import Box, dot, plate
from streamasym.views.theme import Colour
from streamasym.views.wording.live_words import difference_rows
from streamasym.views.wording.phrases import number

PADDING_PX = 16
FULL_TURN_DEG = 45.0
_REASONS = ("Pose", "Sharpness", "Face size", "Exposure", "Even light", "Eyes open")


def card(canvas: Pixels, box: Box, title: str = "") -> None:
    """The ground and title that panels share."""
    plate(canvas, box, theme.CARD, 10)
    text.write(canvas, title, box.x + PADDING_PX, box.y + 22, text.LABEL, theme.MUTED)


@dataclass(frozen=True, slots=True)
class Header:
    """The product's name, a note on the source, and how the pipeline is keeping up."""

    box: Box
    note: str

    def draw_chrome(self, canvas: Pixels) -> None:
        x, y = self.box.x + 2, self.box.middle_y
        x += text.write(canvas, "stream", x, y, text.TITLE)
        x += text.write(canvas, "asym", x, y, text.TITLE, theme.ACCENT) + 18
        if self.note:
            note = text.fit(self.note, text.LABEL, 400)
            ground = theme.mix(theme.BACKGROUND, theme.NOTICE, 0.16)
            plate(canvas, Box(x, y - 13, text.width_of(note, text.LABEL) + 26, 26), ground, 13)
            text.write(canvas, note, x + 13, y, text.LABEL, theme.NOTICE)

    def draw(self, canvas: Pixels, scene: Scene) -> None:
        if scene.pixels is None:
            return
        right, y = self.box.right - 2, self.box.middle_y
        text.write(canvas, f"frame {scene.frame}", right - 340, y, text.NUMBERS, theme.MUTED, "right")
        if scene.fps is not None:
            text.write(canvas, f"{scene.fps:.0f} fps", right - 256, y, text.NUMBERS, theme.INK, "right")
        text.write(canvas, f"{scene.latency_ms:.0f} ms latency", right - 124, y, text.NUMBERS, theme.INK, "right")
        colour = theme.NOTICE if scene.frames_dropped else theme.MUTED
        text.write(canvas, f"{scene.frames_dropped} dropped", right, y, text.NUMBERS, colour, "right")


@dataclass(frozen=True, slots=True)
class DifferencesCard:
    """The main face's figures in this frame, each with its 95 % error, and whose they are."""

    box: Box

    def draw_chrome(self, canvas: Pixels) -> None:
        card(canvas, self.box, "Left minus right")

    def draw(self, canvas: Pixels, scene: Scene) -> None:
        box, main = self.box, scene.main
        if main:
            whose = text.fit(drawn_label(scene, main), text.LABEL, box.width - 300)
            if (verdict := main.face.verdict) and verdict.score is not None:
                whose += f", score {number(verdict.score, 2)}"
            text.write(canvas, whose, box.right - PADDING_PX, box.y + 22, text.LABEL, align="right")
        for index, (name, shown) in enumerate(difference_rows(main.face if main else None)):
            column, row = divmod(index, 4)
            x, y = box.x + column * box.width // 2, box.y + 48 + 20 * row
            text.write(canvas, name, x + PADDING_PX, y, text.SMALL, theme.MUTED)
            text.write(canvas, shown, x + box.width // 2 - PADDING_PX, y, text.NUMBERS, align="right")


@dataclass(frozen=True, slots=True)
class PoseCard:
    """Yaw, pitch and roll, each on a gauge whose middle is frontal."""

    box: Box

    def draw_chrome(self, canvas: Pixels) -> None:
        card(canvas, self.box, "Pose")
        for index, name in enumerate(("Yaw", "Pitch", "Roll")):
            gauge = self._gauge(index)
            text.write(canvas, name, gauge.x, gauge.y - 21, text.SMALL, theme.MUTED)
            plate(canvas, gauge, theme.RULE, 2)
            Box(gauge.middle_x, gauge.y - 3, 1, 10).of(canvas)[:] = theme.FAINT

    def draw(self, canvas: Pixels, scene: Scene) -> None:
        if scene.main is None:
            return
        pose = scene.main.face.pose
        for index, angle_deg in enumerate((pose.yaw_deg, pose.pitch_deg, pose.roll_deg)):
            if math.isnan(angle_deg):
                continue
            gauge = self._gauge(index)
            reading = number(angle_deg, 0, signed=True) + "°"
            text.write(canvas, reading, gauge.right, gauge.y - 23, text.LARGE_NUMBERS, align="right")
            share = min(max(angle_deg / FULL_TURN_DEG, -1), 1)
            dot(canvas, gauge.middle_x + share * gauge.width / 2, gauge.y + 1.5, 4, theme.ACCENT)

    def _gauge(self, index: int) -> Box:
        step = (self.box.width - PADDING_PX) // 3
        return Box(self.box.x + PADDING_PX + index * step, self.box.bottom - 24, step - PADDING_PX, 4)


@dataclass(frozen=True, slots=True)
class QualityCard:
    """The quality score, and a bar for each of its reasons."""

    box: Box

    def draw_chrome(self, canvas: Pixels) -> None:
        card(canvas, self.box, "Quality")
        for index, name in enumerate(_REASONS):
            bar = self._bar(index)
            text.write(canvas, name, self.box.x + PADDING_PX, bar.middle_y, text.SMALL, theme.MUTED)
            plate(canvas, bar, theme.RULE, 3)

    def draw(self, canvas: Pixels, scene: Scene) -> None:
        if scene.main is None:
            return
        quality, right = scene.main.face.quality, self.box.right - PADDING_PX
        text.write(canvas, number(quality.score, 2), right, self.box.y + 22, text.LARGE_NUMBERS, align="right")
        reasons = quality.pose, quality.sharpness, quality.size, quality.exposure, quality.even_light, quality.eyes_open
        for index, value in enumerate(reasons):
            if math.isnan(value):
                continue
            bar = self._bar(index)
            filled = Box(bar.x, bar.y, max(bar.height, round(bar.width * value)), bar.height)
            plate(canvas, filled, _grade(value), 3)
            text.write(canvas, number(value, 2), right, bar.middle_y, text.NUMBERS, theme.MUTED, "right")

    def _bar(self, index: int) -> Box:
        return Box(self.box.x + 100, self.box.y + 48 + 22 * index, self.box.width - 156, 6)


def _grade(value: float) -> Colour:
    return theme.ACCENT if value >= 0.6 else theme.NOTICE if value >= 0.3 else theme.BAD
