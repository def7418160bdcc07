"""Pixels inside a page: photos, and maps with their colour scales."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from streamasym.core.arrays import Floats, Pixels
from streamasym.views.report.markup import Content, Markup, tag

JPEG_QUALITY = 80
MAX_WIDTH = 340


@dataclass(frozen=True)
class ColourScale:
    """`colours` is a `theme.ramp` from `low` to `high`; `labels` are spread evenly beneath its bar."""

    colours: Pixels
    low: float
    high: float
    labels: tuple[str, ...]

    def image(self, values: Floats, left: float, top: float, width: float, height: float) -> Markup:
        """A map stretched over a box of a drawing. Values beyond the scale take its end colours; NaN is mid grey."""
        levels = np.rint(np.clip((values - self.low) / (self.high - self.low), 0, 1) * 254)
        picture = Image.fromarray(np.nan_to_num(levels, nan=255).astype(np.uint8))
        picture.putpalette(np.delete(self.colours, 128, axis=0).tobytes() + bytes([160] * 3))
        return _embed(picture, "png", left, top, width, height)

    def overflow(self, values: Floats, unit: str = "") -> str:
        """A sentence for the caption of a map that goes beyond the scale, with a space before it; else nothing."""
        known = values[np.isfinite(values)]
        beyond = known[(known < self.low - 1e-6) | (known > self.high + 1e-6)]
        if not beyond.size:
            return ""
        share, most = beyond.size / known.size, f"{np.abs(beyond).max():,.{1 if self.high > 1 else 2}f} {unit}".rstrip()
        part = "Under 1" if share < 0.01 else f"{100 * share:.0f}"
        return f" {part} % of the map is beyond the colour scale, reaching {most}."

    def bar(self, left: float, top: float, width: float) -> Content:
        """The legend, 28 units high."""
        last = len(self.labels) - 1
        anchors = ["start", *["middle"] * (last - 1), "end"]
        return self.image(np.linspace(self.low, self.high, 255)[None], left, top, width, 9), [
            tag("text", label, x=left + width * index / last, y=top + 24, text_anchor=anchors[index])
            for index, label in enumerate(self.labels)
        ]


def svg(width: float, height: float, *children: Content, label: str, is_portrait: bool = False) -> Markup:
    """A drawing that scales to the width it is given. `label` is read out in its place.

    It is at most `MAX_WIDTH` units wide. Portraits have larger letters, so that three fit across a sheet.
    """
    return tag(
        "svg",
        children,
        viewBox=f"0 0 {width:g} {height:g}",
        role="img",
        aria_label=label,
        class_="portrait" if is_portrait else None,
    )


def photo(pixels: Pixels, left: float, top: float, width: float, height: float) -> Markup:
    """RGB pixels stretched over a box of a drawing."""
    return _embed(Image.fromarray(pixels), "jpeg", left, top, width, height)


def _embed(picture: Image.Image, kind: str, left: float, top: float, width: float, height: float) -> Markup:
    file = io.BytesIO()
    picture.save(file, kind, quality=JPEG_QUALITY)
    address = f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
    return tag("image", href=address, x=left, y=top, width=width, height=height, preserveAspectRatio="none")
