"""The resting time that a user names. The command line imports this, so it loads no numerical library."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from streamasym.errors import InputError

_SECONDS = r"(\d+\.?\d*|\.\d+)\s*s?"
_TIME_OR_SPAN = re.compile(rf"{_SECONDS}(?:\s*(?:-|\N{{EN DASH}}|to)\s*{_SECONDS})?", re.IGNORECASE)


@dataclass(frozen=True)
class RestTime:
    """A span on the clock of a frame's `time_s`. A single moment starts and ends at once."""

    from_s: float
    to_s: float

    def __post_init__(self) -> None:
        if not 0 <= self.from_s <= self.to_s < math.inf:
            raise InputError(f"--rest must start at 0 s or later and not end before it starts, unlike {self}")

    def __str__(self) -> str:
        return f"{self.from_s:g} s" if self.from_s == self.to_s else f"{self.from_s:g} to {self.to_s:g} s"

    @classmethod
    def parse(cls, given: "RestTime | str | float | Iterable[float] | None") -> "RestTime | None":
        """From seconds, a pair of them, or text such as "1.5" and "0-2"."""
        if given is None or isinstance(given, RestTime):
            return given
        try:
            if isinstance(given, str):
                match = _TIME_OR_SPAN.fullmatch(given.strip())
                start, end = match.groups(match[1]) if match else ()
                return cls(float(start), float(end))
            first, last = given if isinstance(given, Iterable) else (given, given)
            return cls(float(first), float(last))
        except (TypeError, ValueError) as error:
            raise InputError(f"--rest takes seconds, as a time like 1.5 or a span like 0-2, not {given!r}") from error

    @property
    def options(self) -> dict[str, float]:
        """As a document's options name it."""
        return {"rest_from_s": self.from_s, "rest_to_s": self.to_s}
