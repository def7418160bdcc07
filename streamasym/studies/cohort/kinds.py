"""All that differs between the maps of a cohort of scans and those of photos, once each file is measured."""

from collections.abc import Mapping
from dataclasses import dataclass

from streamasym.core.cylinder import GRID_VERSION


@dataclass(frozen=True, slots=True)
class Measure:
    """A map that is zero on a symmetric face, and its mean. `key` names that mean's column.

    `noise_floor` is the most that an exactly symmetric face scores in tools/benchmarks/cohort.py, rounded up.
    """

    map_name: str
    name: str
    key: str
    unit: str
    noise_floor: float


@dataclass(frozen=True, slots=True)
class Kind:
    """`levels` names the bands of a map by their first rows. `more` is what a positive signed value means."""

    name: str
    measures: tuple[Measure, Measure]
    levels: Mapping[int, str]
    more: str
    noise: str
    grid_version: int | None = None

    @property
    def map_names(self) -> tuple[str, str, str]:
        """In the order of a member's maps."""
        first, second = self.measures
        return f"signed {first.map_name}", first.map_name, second.map_name

    def place(self, row: int, column: int) -> str:
        """Roughly where a point of a half map lies, in words."""
        level = self.levels[max(first for first in self.levels if first <= row)]
        return f"{level} level, {'near the midline' if column >= 40 else 'to the side'}"


SCANS = Kind(
    "scans",
    (Measure("HD-face", "OHD", "ohd_mm", "mm", 0.25), Measure("OD-face", "OOD", "ood_rad", "rad", 0.05)),
    {0: "forehead", 28: "eye", 49: "nose", 74: "mouth", 101: "chin"},
    "further out",
    "exactly symmetric heads scanned with 0.2 mm of noise. A noisier or distorting scanner has a higher floor",
    GRID_VERSION,
)
PHOTOS = Kind(
    "photos",
    (
        Measure("D-face", "Mean D", "d_even_mean", "grey levels", 2.0),
        Measure("S-face", "S mismatch", "s_mismatch", "", 0.1),
    ),
    {0: "forehead", 34: "eye", 60: "nose", 88: "mouth", 114: "chin"},
    "brighter",
    "exactly symmetric portraits, tilted, with sensor noise and JPEG. Uneven light and a turned head add to it",
)
