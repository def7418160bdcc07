"""Pixels inside a page: photos, and maps with their colour scales."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from streamasym.core.arrays import Floats, Pixels
from streamasym.views.report.markup import Content, Markup, tag

JPEG_QUALITY = 80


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

    def bar(self, left: float, top: float, width: float) -> Content:
        """The legend, 28 units high."""
        last = len(self.labels) - 1
        anchors = ["start", *["middle"] * (last - 1), "end"]
        return self.image(np.linspace(self.low, self.high, 255)[None], left, top, width, 9), [
            tag("text", label, x=left + width * index / last, y=top + 24, text_anchor=anchors[index])
            for index, label in enumerate(self.labels)
        ]


def svg(width: float, height: float, *children: Content, label: str) -> Markup:
    """A drawing that scales to the width it is given. `label` is read out in its place."""
    return tag("svg", children, viewBox=f"0 0 {width:g} {height:g}", role="img", aria_label=label)


def photo(pixels: Pixels, left: float, top: float, width: float, height: float) -> Markup:
    """RGB pixels stretched over a box of a drawing."""
    return _embed(Image.fromarray(pixels), "jpeg", left, top, width, height)


def _embed(picture: Image.Image, kind: str, left: float, top: float, width: float, height: float) -> Markup:
    file = io.BytesIO()
    picture.save(file, kind, quality=JPEG_QUALITY)
    address = f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
    return tag("image", href=address, x=left, y=top, width=width, height=height, preserveAspectRatio="none")
