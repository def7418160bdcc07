"""Ways to say how alike two samples are."""

from typing import Protocol

from streamasym.core.arrays import Floats
from streamasym.identity.sample import Sample


class Matcher(Protocol):
    """`name` and `version` key the gallery's cache: raise the version whenever `features` changes."""

    name: str
    version: int

    def features(self, sample: Sample) -> Floats:
        """A float32 vector of fixed length."""

    def scores(self, probe: Floats, enrolled: Floats) -> Floats:
        """How alike the probe's features are to each row of `enrolled`; higher is more alike."""

    def threshold(self, comparisons: int) -> float:
        """The score that a stranger is most unlikely to reach against any of so many samples."""
