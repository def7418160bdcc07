"""Lines of text, rendered once and then laid on as sprites. What DejaVu Sans lacks comes from the system's fonts."""

import math
import os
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


SENTENCE = Style(32, bold=True)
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


def can_draw(text: str) -> bool:
    """Whether this machine has a font for every letter and digit. Any other character without one is left out."""
    return all(_font_file(character, False) for character in text[:MAX_CHARACTERS] if character.isalnum())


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


@lru_cache(maxsize=64)
def _font(file: Path, size_px: int, layout: ImageFont.Layout | None = None) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(os.fsencode(file), size_px * _OVERSAMPLING, layout_engine=layout)


def _has_glyph(file: Path, character: str) -> bool:
    """A font draws what it lacks as it draws a noncharacter, unless shaping puts a dotted circle under it."""
    try:
        font = _font(file, SMALL.size_px, ImageFont.Layout.BASIC)
        return bytes(font.getmask(character)) != bytes(font.getmask("\uffff"))
    except OSError:  # It is damaged, or has bitmaps of other sizes only.
        return False


@cache
def _system_fonts() -> list[Path]:
    """Upright sans-serif ones come first."""
    from matplotlib.font_manager import findSystemFonts

    files = [Path(name) for name in findSystemFonts() if "lastresort" not in name.lower()]
    return sorted(files, key=lambda file: ("Sans" not in file.name, "Regular" not in file.name, len(file.name), file))


@lru_cache(maxsize=4096)
def _font_file(character: str, bold: bool) -> Path | None:
    own = fonts_folder() / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")
    if character.isascii() or _has_glyph(own, character):
        return own
    return next((file for file in _system_fonts() if _has_glyph(file, character)), None)


def _runs(text: str, style: Style) -> list[tuple[str, ImageFont.FreeTypeFont]]:
    """The text in stretches of one font each, so that a script's letters are shaped together."""
    runs: list[tuple[str, Path]] = []
    for character in text:
        file = runs[-1][1] if runs and unicodedata.category(character) == "Cf" else _font_file(character, style.bold)
        if runs and file == runs[-1][1]:
            runs[-1] = runs[-1][0] + character, runs[-1][1]
        elif file:
            runs.append((character, file))
    return [(run, _font(file, style.size_px)) for run, file in runs]


@lru_cache(maxsize=512)
def _advance_px(text: str, style: Style) -> int:
    return max(1, math.ceil(sum(font.getlength(run) for run, font in _runs(text, style)) / _OVERSAMPLING))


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
    x = 0.0
    for run, font in _runs(text, style):
        ImageDraw.Draw(image).text((x, baseline * _OVERSAMPLING), run, 255, font, "ls")
        x += font.getlength(run)
    return np.asarray(image.reduce(_OVERSAMPLING))
