"""Lines of text in DejaVu Sans, rendered once and then laid on as sprites."""

import math
import re
import unicodedata
from bisect import bisect
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from streamasym.core.arrays import Pixels
from streamasym.views import theme
from streamasym.views.shapes import Sprite
from streamasym.views.theme import Colour

MAX_CHARACTERS = 200
# Glyphs are rendered large and shrunk, which keeps their shapes and spacing free of hinting.
_OVERSAMPLING = 4


@dataclass(frozen=True, slots=True)
class Style:
    """A size and weight. Text with `figures` is assembled digit by digit, so that a new number costs little."""

    size_px: int
    bold: bool = False
    figures: bool = False


HEADLINE = Style(22, bold=True)
TITLE = Style(17, bold=True)
BODY = Style(15)
LABEL = Style(13, bold=True)
SMALL = Style(12)
MARK = Style(11, bold=True)
NUMBERS = Style(12, figures=True)
LARGE_NUMBERS = Style(18, figures=True)


def matplotlib_data() -> Path:
    """The folder of matplotlib's fonts and samples, found without the half second that importing it takes."""
    spec = find_spec("matplotlib")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'matplotlib'")
    return Path(spec.origin).with_name("mpl-data")


def fonts_folder() -> Path:
    return matplotlib_data() / "fonts" / "ttf"


def write(
    canvas: Pixels,
    text: str,
    x: int,
    y: int,
    style: Style,
    colour: Colour = theme.INK,
    align: Literal["left", "centre", "right"] = "left",
) -> int:
    """Draw a line whose capitals are centred on row `y`, and return its width. Users' text goes through `fit` first."""
    if not text:
        return 0
    sprite = _sprite(text, style, colour)
    height, width = sprite.light.shape[:2]
    sprite.draw(canvas, x - {"left": 0, "centre": width // 2, "right": width}[align], y - height // 2)
    return width


def width_of(text: str, style: Style) -> int:
    return int(_mask(text, style).shape[1])


def fit(text: str, style: Style, width_px: int) -> str:
    """Any text as one line no wider than `width_px`, with an ellipsis where it is cut."""
    return _fit(text[: MAX_CHARACTERS + 1], style, width_px)


@lru_cache(maxsize=128)
def _fit(text: str, style: Style, width_px: int) -> str:
    line = "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") else c for c in text)
    if len(line) <= MAX_CHARACTERS and _advance_px(line, style) <= width_px:
        return line
    fits = bisect(range(1, len(line)), width_px, key=lambda count: _advance_px(line[:count] + "…", style))
    return line[:fits].rstrip() + "…"


@cache
def _font(size_px: int, bold: bool) -> ImageFont.FreeTypeFont:
    with (fonts_folder() / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")).open("rb") as file:
        return ImageFont.truetype(file, size_px * _OVERSAMPLING)


def _advance_px(text: str, style: Style) -> int:
    return max(1, math.ceil(_font(style.size_px, style.bold).getlength(text) / _OVERSAMPLING))


@lru_cache(maxsize=512)
def _sprite(text: str, style: Style, colour: Colour) -> Sprite:
    return Sprite.of_mask(_mask(text, style), colour)


def _mask(text: str, style: Style) -> Pixels:
    if style.figures and text:
        return np.concatenate([_render(piece, style) for piece in re.findall(r"\d|\D+", text)], axis=1)
    return _render(text, style)


@lru_cache(maxsize=512)
def _render(text: str, style: Style) -> Pixels:
    half_height = math.ceil(0.75 * style.size_px)
    baseline = half_height + round(0.365 * style.size_px)
    image = Image.new("L", (_advance_px(text, style) * _OVERSAMPLING, 2 * half_height * _OVERSAMPLING))
    ImageDraw.Draw(image).text((0, baseline * _OVERSAMPLING), text, 255, _font(style.size_px, style.bold), "ls")
    return np.asarray(image.reduce(_OVERSAMPLING))
