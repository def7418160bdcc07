"""The matchers by name, with their shipped backgrounds. Only those that are chosen are imported."""

from collections.abc import Callable

from streamasym.core.arrays import Floats, Pixels
from streamasym.identity.matchers import Matcher


def shipped_matcher(name: str, embed: Callable[[Pixels], Floats] | None = None) -> Matcher:
    match name:
        case "asymmetry":
            from streamasym.identity.matchers.asymmetry import AsymmetryMatcher

            return AsymmetryMatcher()
        case "fisher":
            from streamasym.identity.matchers.near_copy import NearCopyFisher

            return NearCopyFisher()
        case "hmm":
            from streamasym.identity.matchers.hmm import HmmMatcher
            from streamasym.identity.matchers.same_sitting import SameSitting

            return SameSitting(HmmMatcher())
        case "embedding":
            from streamasym.identity.matchers.embedding import EmbeddingMatcher

            return EmbeddingMatcher(embed)
    raise ValueError(f"no matcher is called {name!r}")
