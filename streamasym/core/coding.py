"""From the template to an observation vector: Kubanek and Bobulski 2017, sections 2.5 and 3."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.template import Template

RATIO_SYMBOLS = 40
GRID_COLUMNS, GRID_ROWS = 6, 10
FEATURES = (*(f"D{number}" for number in range(1, 12)), "W", "X", "Y", "Z")
CROSSING_REPEATS = {1: 1, 2: 5}


@dataclass(frozen=True, slots=True)
class Grid:
    """6 columns by 10 rows, centred on the axis. Its top edge lies `top` Muld below A."""

    top: float
    cell_width: float
    cell_height: float

    def symbol(self, point: Floats) -> int | None:
        """1-60, row by row from the top and the subject's right; None outside."""
        column = round(point[0] / self.cell_width, 2) + GRID_COLUMNS / 2
        row = (point[1] - self.top) / self.cell_height
        if not (0 <= column < GRID_COLUMNS and 0 <= row < GRID_ROWS):
            return None
        return int(row) * GRID_COLUMNS + int(column) + 1


@dataclass(frozen=True)
class Coding:
    """`positions` maps a template to 11 numbers, which run from 0 to 40 over the coded range."""

    positions: Callable[[Template], Floats]
    grids: Mapping[str, Grid]

    def symbols(self, template: Template) -> dict[str, int]:
        """The symbol of each feature, in order; a hidden feature, or a crossing outside its grid, is left out."""
        positions = np.clip(self.positions(template), 0, RATIO_SYMBOLS - 1)
        coded = [None if math.isnan(position) else int(position) + 1 for position in positions]
        coded += [grid.symbol(template.crossings[name]) for name, grid in self.grids.items()]
        return {name: symbol for name, symbol in zip(FEATURES, coded, strict=True) if symbol is not None}

    def observation_vector(self, template: Template, variant: int) -> list[int]:
        """Variant 1 has up to 15 symbols. Variant 2 repeats each crossing five times, for up to 31."""
        return [
            symbol
            for name, symbol in self.symbols(template).items()
            for _ in range(CROSSING_REPEATS[variant] if name in self.grids else 1)
        ]


def paper_positions(template: Template) -> Floats:
    """20 equal bands from 0.5 to 1, and 20 from 1 to 2."""
    ratios = np.round(template.ratios, 3)
    return np.where(ratios < 1, (ratios - 0.5) * 40, ratios * 20)


def signed_measures(template: Template) -> Floats:
    """Eleven measures that are zero for a symmetric face and that a mirror negates.

    D1-D6 and D8 are log ratios. D7, which compares no sides, becomes that of the nose wings' reach. D9, a
    ratio of two angles near zero, becomes their difference. D10 and D11, always 1, become the signed angles.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log([*template.ratios[:6], template.nose_reach[0] / template.nose_reach[1], template.ratios[7]])
    right_eye, left_eye, mouth, nose = template.signed_deg
    return np.array([*logs, right_eye - left_eye, mouth, nose])


# About three standard deviations of each measure among the faces of the London Set.
REPAIRED_SPANS = np.array([0.09, 0.11, 0.07, 0.13, 0.1, 0.055, 0.26, 0.18, 9.0, 3.9, 4.5])


def repaired_positions(template: Template) -> Floats:
    """40 equal bands over the range that real faces cover."""
    return np.round(signed_measures(template) / REPAIRED_SPANS, 3) * RATIO_SYMBOLS / 2 + RATIO_SYMBOLS / 2


PAPER = Coding(
    paper_positions,
    {"W": Grid(11, 0.5, 0.5), "X": Grid(-0.5, 0.25, 0.25), "Y": Grid(4, 0.25, 0.25), "Z": Grid(-9, 0.5, 0.5)},
)
# The paper's grids miss X and Z on real faces, and nearly all crossings fall in their two middle columns.
REPAIRED = Coding(
    repaired_positions,
    {"W": Grid(10, 0.07, 0.75), "X": Grid(-14, 0.24, 1.3), "Y": Grid(3.6, 0.13, 0.25), "Z": Grid(-19.5, 0.02, 1.5)},
)
CODINGS = {"paper": PAPER, "repaired": REPAIRED}
