"""What the user chooses about matching. Importing this loads nothing numeric."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from streamasym.errors import InputError

PAPERS_MATCHERS = ("asymmetry", "fisher", "hmm")
MATCHERS = (*PAPERS_MATCHERS, "embedding")
DEFAULT_MATCHERS = ("asymmetry", "embedding")
DEFAULT_FMR = 0.001
MIN_FMR, MAX_FMR = 1e-6, 0.1

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MatchSettings:
    """How faces are matched: by which `matchers`, in the order of `MATCHERS`, and at what false-match rate."""

    matchers: tuple[str, ...] = DEFAULT_MATCHERS
    fmr: float = DEFAULT_FMR

    @classmethod
    def parse(
        cls, matchers: str | Sequence[str] | None = None, fmr: str | float = DEFAULT_FMR, *, warn: bool = True
    ) -> Self:
        """From what a user typed, such as "Asymmetry, fisher" and "0.1%". It warns of a choice that is too weak."""
        chosen = DEFAULT_MATCHERS if matchers is None else matchers
        typed = chosen if isinstance(chosen, str) else ",".join(chosen)
        names = set(re.findall(r"[^\s,;+]+", typed.lower()))
        if not names or names - set(MATCHERS):
            raise InputError(f"matchers must be one or more of {', '.join(MATCHERS)}; not {typed!r}")
        settings = cls(tuple(name for name in MATCHERS if name in names), _rate(str(fmr)))
        if warn and settings != cls() and settings.rejects_most():
            _log.warning(
                "matching by %s rejects most genuine faces at a false-match rate of %g %%; choose %s",
                ",".join(settings.matchers),
                100 * settings.fmr,
                "a higher rate" if settings.matchers == DEFAULT_MATCHERS else "the default matchers or a higher rate",
            )
        return settings

    def rejects_most(self) -> bool:
        """Whether over half of the calibration's genuine pairs fall short of the threshold."""
        from streamasym.identity.fusion import load_calibration

        fusion = load_calibration().fusions[self.matchers]
        return fusion.genuine_median < fusion.threshold(self.fmr)

    def require_models(self) -> None:
        """Fetch what the matchers need, or raise ModelError with the ways out."""
        from streamasym.face import models

        if "embedding" in self.matchers:
            models.model_path(models.EMBEDDING)


def _rate(text: str) -> float:
    number = text.strip().replace(",", ".")
    try:
        rate = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
    except ValueError:
        rate = -1
    if not MIN_FMR <= rate <= MAX_FMR:
        raise InputError(f"the false-match rate must lie from {MIN_FMR} to {MAX_FMR}, as 0.001 or 0.1%; not {text!r}")
    return rate
