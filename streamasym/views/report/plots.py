"""Draws the reports' plots, as inline SVG.

matplotlib took 20 times as long for a track's plots (0.9 s, inside a live run's process) and wrote five times the
bytes. Programs also build on `Plot`, which the manual shows.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from streamasym.core.arrays import Floats, Indices
from streamasym.views.report import palette
from streamasym.views.report.axes import Axis
from streamasym.views.report.markup import Content, Markup, tag
from streamasym.views.report.pictures import MAX_WIDTH, ColourScale, svg

TOP, RIGHT, BOTTOM = 20, 12, 40
KEY_HEIGHT = 34
COLUMN_WIDTH = 2


class Plot:
    """Marks are drawn in the order of the calls. NaN leaves a gap."""

    def __init__(self, x: Axis, y: Axis, *, width: int = MAX_WIDTH, height: int = 220, left: int = 52) -> None:
        self._x, self._y, self._width, self._height = x, y, width, height
        self._left, self._right, self._bottom = left, width - RIGHT, height - BOTTOM
        self._marks: list[Content] = []
        self._legend: dict[str, str] = {}
        self._scale: ColourScale | None = None

    def line(self, x: ArrayLike, y: ArrayLike, colour: str = palette.BLUE, *, label: str = "") -> None:
        """A curve, named in the legend if it has a `label`. A lone point shows as a dot."""
        across, down = self._across(x), self._down(y)
        runs = [_outline(across[run], down[run]) for run in _runs(across + down)]
        path = "".join(f"M{run}h0" for run in runs)
        style = "stroke-linejoin:round;stroke-linecap:round"
        self._marks.append(tag("path", d=path, fill="none", stroke=colour, stroke_width=1.6, style=style))
        if label:
            self._legend[label] = colour

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str = palette.BLUE) -> None:
        across, under, over = self._across(x), self._down(low), self._down(high)
        path = "".join(
            f"M{_outline(across[run], over[run])} {_outline(across[run][::-1], under[run][::-1])}z"
            for run in _runs(across + under + over)
        )
        self._marks.append(tag("path", d=path, fill=colour, fill_opacity=0.16))

    def bars(self, edges: ArrayLike, heights: ArrayLike, colour: str = palette.BLUE, *, label: str = "") -> None:
        """A histogram, with one more edge than heights."""
        across, base = self._across(edges), self._down(0)
        path = "".join(
            f"M{start:.1f} {base:.1f}V{top:.1f}H{end:.1f}V{base:.1f}z"
            for start, end, top in zip(across[:-1], across[1:], self._down(heights), strict=True)
        )
        self._marks.append(tag("path", d=path, fill=colour, fill_opacity=0.6, stroke="#fff"))
        if label:
            self._legend[label] = colour

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str = palette.BLUE, *, radius: float = 3.5) -> None:
        places = np.column_stack([self._across(x), self._down(y)])
        known = places[np.isfinite(places).all(axis=1)]
        self._marks.append(tag("g", [tag("circle", cx=cx, cy=cy, r=radius) for cx, cy in known], fill=colour))

    def level(self, y: float, colour: str = palette.MUTED, *, dashed: bool = False) -> None:
        """A horizontal rule."""
        path = f"M{self._left} {self._down(y):.1f}H{self._right}"
        self._marks.append(tag("path", d=path, stroke=colour, stroke_dasharray="4 3" if dashed else None))

    def moment(self, x: float, label: str = "", colour: str = palette.MUTED) -> None:
        """A vertical rule, named above the plot."""
        across = float(self._across(x))
        middle = min(max(across, self._left + 3.5 * len(label)), self._width - 3.5 * len(label))
        self._marks += [
            tag("path", d=f"M{across:.1f} {TOP - 3}V{self._bottom}", stroke=colour, stroke_dasharray="4 3"),
            tag("text", label, x=middle, y=TOP - 7, text_anchor="middle", class_="halo", style=f"fill:{colour}"),
        ]

    def heat(self, values: Floats, scale: ColourScale) -> None:
        """Fill the plot with a map whose first row is at the top, and put its scale beneath."""
        self._marks.append(scale.image(values, self._left, TOP, self._right - self._left, self._bottom - TOP))
        self._scale = scale

    def draw(self, label: str) -> Markup:
        """The finished plot. `label` is read out in its place."""
        key = self._scale.bar(self._left, self._height + 2, self._right - self._left) if self._scale else None
        height = self._height + (KEY_HEIGHT if key else 0)
        entries, places = [], [self._left, height + 14]
        for name, colour in self._legend.items():
            length = 36 + 7 * len(name)
            if places[0] > self._left and places[0] + length > self._width:
                places = [self._left, places[1] + 18]
            x, y = places
            entries += [tag("rect", x=x, y=y - 6, width=14, height=4, fill=colour), tag("text", name, x=x + 19, y=y)]
            places[0] += length
        height = places[1] + 6 if entries else height
        return svg(self._width, height, self._frame(), self._marks, key, entries, label=label)

    def _frame(self) -> Content:
        left, right, bottom = self._left, self._right, self._bottom
        grid, texts = "", []
        for place, name in self._x.ticks((right - left) // 55).items():
            grid += f"M{self._across(place):.1f} {TOP}V{bottom + 4}"
            texts.append(tag("text", name, x=float(self._across(place)), y=bottom + 17, text_anchor="middle"))
        for place, name in self._y.ticks((bottom - TOP) // 22).items():
            grid += f"M{left - 4} {self._down(place):.1f}H{right}"
            texts.append(tag("text", name, x=left - 7, y=float(self._down(place)) + 4, text_anchor="end"))
        upright = f"translate(12 {(TOP + bottom) / 2}) rotate(-90)"
        return (
            tag("path", d=grid, stroke=palette.GRID),
            tag("path", d=f"M{left} {TOP}V{bottom}H{right}", stroke=palette.MUTED, fill="none"),
            texts,
            tag("text", self._x.label, x=(left + right) / 2, y=bottom + 34, text_anchor="middle"),
            tag("text", self._y.label, transform=upright, text_anchor="middle"),
        )

    def _across(self, x: ArrayLike) -> Floats:
        return self._left + (self._right - self._left) * self._x.share(x)

    def _down(self, y: ArrayLike) -> Floats:
        return self._bottom - (self._bottom - TOP) * self._y.share(y)


def error_bars(axis: Axis, bars: Sequence[tuple[float, float, str] | None], *, label: str) -> Markup:
    """Intervals of (value, half-width, colour) about zero, to fit a table cell. Above zero is the subject's left."""
    width, height = 190, 12 * len(bars) + 14
    marks = [
        tag("path", d=f"M36 {height / 2}H{width - 36}", stroke=palette.GRID),
        tag("path", d=f"M{36 + (width - 72) * axis.share(0):.1f} 0V{height}", stroke=palette.MUTED),
        tag("text", "right", x=32, y=height / 2 + 4, text_anchor="end"),
        tag("text", "left", x=width - 31, y=height / 2 + 4),
    ]
    for index, bar in enumerate(bars):
        if bar:
            (value, error, colour), y = bar, 13 + 12 * index
            low, middle, high = 36 + (width - 72) * axis.share([value - error, value, value + error])
            path = f"M{low:.1f} {y - 3}v6m0-3H{high:.1f}m0-3v6"
            marks.append(tag("path", d=path, stroke=colour, stroke_width=1.5, fill="none"))
            marks.append(tag("circle", cx=middle, cy=y, r=3.2, fill=colour))
    return svg(width, height, marks, label=label)


def _runs(values: Floats) -> list[slice]:
    """The stretches without NaN."""
    changes = np.flatnonzero(np.diff(np.r_[False, np.isfinite(values), False]))
    return [slice(start, stop) for start, stop in changes.reshape(-1, 2)]


def _outline(across: Floats, down: Floats) -> str:
    rows = _extremes_per_column(across, down) if len(across) > 400 else slice(None)
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across[rows].tolist(), down[rows].tolist(), strict=True))


def _extremes_per_column(across: Floats, down: Floats) -> Indices:
    """Enough points to draw the same curve: the highest and lowest of each pass through a narrow column."""
    columns = np.r_[0, np.cumsum(np.diff(across // COLUMN_WIDTH) != 0)]
    order = np.lexsort((down, columns))
    firsts = np.flatnonzero(np.diff(np.r_[-1, columns]))
    return np.unique(np.r_[0, order[firsts], order[firsts - 1], len(across) - 1])
