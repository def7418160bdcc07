"""Pixels inside a page: photos, and maps with their colour scales."""

import base64
from dataclasses import dataclass

import cv2
import numpy as np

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

    def paint(self, values: Floats) -> Pixels:
        """RGB for each value. Values beyond the scale take its end colours, and NaN is mid grey."""
        levels = np.clip(np.nan_to_num(values - self.low) * 255 / (self.high - self.low), 0, 255)
        painted = self.colours[np.rint(levels).astype(np.intp), 0]
        painted[np.isnan(values)] = 160
        return painted

    def bar(self, left: float, top: float, width: float) -> Content:
        """The legend, 28 units high."""
        last = len(self.labels) - 1
        anchors = ["start", *["middle"] * (last - 1), "end"]
        return image(self.colours.reshape(1, -1, 3), left, top, width, 9), [
            tag("text", label, x=left + width * index / last, y=top + 24, text_anchor=anchors[index])
            for index, label in enumerate(self.labels)
        ]


def svg(width: float, height: float, *children: Content, label: str) -> Markup:
    """A drawing that scales to the width it is given. `label` is read out in its place."""
    return tag("svg", children, viewBox=f"0 0 {width:g} {height:g}", role="img", aria_label=label)


def image(pixels: Pixels, left: float, top: float, width: float, height: float, *, photo: bool = False) -> Markup:
    """RGB pixels stretched over a box of a drawing: as JPEG if a `photo`, and otherwise without loss."""
    kind, options = ("jpeg", [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]) if photo else ("png", [])
    encoded = cv2.imencode(f".{kind}", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1]
    address = f"data:image/{kind};base64,{base64.b64encode(encoded.tobytes()).decode()}"
    return tag("image", href=address, x=left, y=top, width=width, height=height, preserveAspectRatio="none")
