"""The resting values of the reference adults, among whom a report places a value."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

REFERENCE_FILE = Path(__file__).with_name("side_reference.json")
PERCENTILES = tuple(range(5, 100, 5))


@dataclass(frozen=True)
class RestingReference:
    """The `PERCENTILES` of each measure, by its name, in the neutral photos of so many `people`.

    They are from the Face Research Lab London Set (DeBruine and Jones 2017). Each face counts with its mirror image,
    so both sides have one range.
    """

    people: int
    percentiles: dict[str, list[float]]

    def usual(self, name: str) -> tuple[float, float]:
        """The range that holds nine in ten of them."""
        return self.percentiles[name][0], self.percentiles[name][-1]

    def percentile(self, name: str, value: float) -> float:
        """The share of them below a value, in percent. So few people say nothing finer than 5 and 95 at the ends."""
        return float(np.interp(value, self.percentiles[name], PERCENTILES))


@cache
def resting_reference() -> RestingReference:
    return msgspec.json.decode(REFERENCE_FILE.read_bytes(), type=RestingReference)
