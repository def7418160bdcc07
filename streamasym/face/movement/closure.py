"""What the lids' gaps and their errors allow to be said: that an eye is shut, or that one closes less."""

import math
from collections.abc import Sequence
from statistics import median

from streamasym.face.measurement.metrics import SHUT_BELOW_MM
from streamasym.face.movement.results import Blink, Side

SLIT_MM = 2.0
"""An eye is not called shut while its error leaves room for a gap of this size."""
UNEVEN_BLINK_FROM = 0.4
"""As a share of the gap at rest. Ordinary eyes close within this of each other."""


def is_shut(gap_mm: float, error_mm: float, ruled_out_mm: float = SLIT_MM) -> bool:
    return gap_mm < min(SHUT_BELOW_MM, ruled_out_mm - error_mm)


def is_open(gap_mm: float, error_mm: float) -> bool:
    """An eye may be neither this nor shut, where the picture cannot tell."""
    return gap_mm >= max(SHUT_BELOW_MM, error_mm)


def closure_error(blinks: Sequence[Blink], side: Side) -> float:
    """That of a typical blink: an eye that is misread is misread alike each time. 0 if no error was stored."""
    return median((each.left_closure_error if side is Side.LEFT else each.right_closure_error) or 0 for each in blinks)


def lesser_eye(blink: Blink) -> Side | None:
    """The eye that closes less in this blink, beyond both the errors and the range of ordinary eyes."""
    lead = blink.left_closure - blink.right_closure
    if abs(lead) < max(UNEVEN_BLINK_FROM, math.hypot(*(closure_error([blink], side) for side in Side))):
        return None
    return Side.RIGHT if lead > 0 else Side.LEFT


def weaker_eye(blinks: Sequence[Blink]) -> Side | None:
    """The eye that closes less in most blinks. One is never enough, since a wink looks the same."""
    lesser = [lesser_eye(blink) for blink in blinks]
    return next((side for side in Side if lesser.count(side) > max(len(blinks) / 2, 1)), None)
