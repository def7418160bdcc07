"""Ways to say how alike two faces are."""

from typing import Protocol

from streamasym.core.arrays import Floats
from streamasym.identity.sample import Sample


class Describer(Protocol):
    """`name` and `version` key the gallery's cache, so the version changes whenever templates would."""

    name: str
    version: int

    def features(self, sample: Sample) -> Floats:
        """A float32 vector of fixed length."""

    def template(self, features: Floats) -> Floats:
        """One person's model, a vector of fixed length and type, from a row of features for each of their samples."""


class Matcher(Describer, Protocol):
    def scores(self, probe: Floats, templates: Floats) -> Floats:
        """How alike the probe's features are to each row of `templates`; higher is more alike."""
