"""`--points`: three points, typed or clicked."""

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from streamasym.errors import InputError
from streamasym.pipeline.settings import Triangle

if TYPE_CHECKING:
    from streamasym.core.arrays import Pixels


def read_points(text: str, picture: Callable[[], "Pixels"]) -> Triangle:
    """Six numbers with any of `, ; ( ) [ ]` or spaces between them; or `click`, which shows the picture."""
    if text.strip().lower() == "click":
        from streamasym.views.window.point_picker import pick_points

        if (clicked := pick_points(picture())) is None:
            raise InputError("--points: no points were picked")
        return clicked.tolist()
    try:
        numbers = [float(word) for word in re.findall(r"[^\s,;()\[\]]+", text)]
    except ValueError:
        numbers = []
    if len(numbers) != 6 or not all(map(math.isfinite, numbers)):
        raise InputError(f"--points takes x,y of each inner eye corner and of the philtrum, or 'click'; not {text!r}")
    return [numbers[:2], numbers[2:4], numbers[4:]]


def points_on_first_frame(
    text: str, source: str, *, mirrored: bool | None, size: tuple[int, int] | None = None
) -> Triangle:
    """The points for a video."""
    from streamasym.media.sources import open_source

    def first_frame() -> "Pixels":
        with open_source(source, mirrored=mirrored, size=size) as frames:
            return next(frames).pixels

    return read_points(text, first_frame)
