"""What the pages, the table and the terminal all say of a scan."""

from collections.abc import Iterable
from dataclasses import dataclass

from streamasym.scan.change import Change
from streamasym.scan.mirror_map import MirrorMap

APPROXIMATE = "No unit (mm, cm or m) gives the face a human size, so it is taken to be of typical size."
POOR_FIT = "Forehead and nose differ between them, so the figures may not be a change in one person's face."
# Below this, a side or a region would be named by rounding errors.
MIN_NAMED_MM = 0.05


@dataclass(frozen=True, slots=True)
class Greatest:
    """Where a map peaks. `region` and `side` are None if it is flat."""

    size_mm: float
    region: str | None
    side: str | None

    @property
    def place(self) -> str:
        return f"{self.region}, subject's {self.side}" if self.side else "on neither side"


def side_of(distance_mm: float) -> str | None:
    """The side that stands further out."""
    if abs(distance_mm) < MIN_NAMED_MM:
        return None
    return "left" if distance_mm > 0 else "right"


def greatest_asymmetry(mirror: MirrorMap) -> Greatest | None:
    """On the side that stands further out."""
    return _greatest(Greatest(abs(each.peak_mm), name, side_of(each.peak_mm)) for name, each in mirror.regions.items())


def greatest_change(change: Change) -> Greatest | None:
    """Of the surface; above zero it moved outward."""
    return _greatest(
        Greatest(peak_mm, name, side)
        for name, region in change.regions.items()
        for side, peak_mm in (("right", region.right_peak_mm), ("left", region.left_peak_mm))
    )


def _greatest(peaks: Iterable[Greatest]) -> Greatest | None:
    peak = max(peaks, key=lambda each: abs(each.size_mm), default=None)
    return Greatest(peak.size_mm, None, None) if peak and not side_of(peak.size_mm) else peak
