"""The part of the picture in which a face is at the door. Nothing numeric is imported here."""

from typing import Annotated

import msgspec

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Zone(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Its edges, as shares of the picture's width and height from the top left. The picture is not a mirror image."""

    left: Share = 0.0
    top: Share = 0.0
    right: Share = 1.0
    bottom: Share = 1.0

    def __post_init__(self) -> None:
        if self.left >= self.right or self.top >= self.bottom:
            raise ValueError("left must be less than right, and top less than bottom")

    def holds(self, across: float, down: float) -> bool:
        """A point beyond the picture counts as on its edge."""
        return self.left <= min(max(across, 0), 1) <= self.right and self.top <= min(max(down, 0), 1) <= self.bottom


WHOLE_PICTURE = Zone()
