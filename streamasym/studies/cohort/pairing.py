"""Tells from people's labels for their visits whether a cohort is paired, and which visit came first."""

import re
from collections.abc import Iterable

SUBJECT_COLUMNS = tuple(
    f"{who}{end}" for who in ("subject", "person", "patient", "participant") for end in ("", "_id", "id")
)
VISIT_COLUMNS = ("visit", "timepoint", "time_point", "time", "session", "phase", "stage", "when", "condition")

_TREATMENT = r"([ _-]?(op|operative|surgery|treatment|therapy|test))?"
_FIRST = re.compile(rf"(before|pre){_TREATMENT}|base[ _-]?line")
_LATER = re.compile(rf"(after|post){_TREATMENT}[ _-]?\d*|follow[ _-]?up[ _-]?\d*")
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_PERIOD = rf"({'|'.join(_DAYS)})s?"
_NUMBERED = re.compile(rf"(visit|session|time|t|{_PERIOD})[ _-]?\d+|\d+[ _-]?{_PERIOD}")


def names_a_time(label: str) -> bool:
    """Whether it reads like "before", "post-op", "visit 2" or "6 weeks"."""
    return any(pattern.fullmatch(label.casefold()) for pattern in (_FIRST, _LATER, _NUMBERED))


def names_the_start(label: str) -> bool:
    return bool(_FIRST.fullmatch(label.casefold()))


def in_order(labels: Iterable[str]) -> list[str]:
    """The visits, each once: "before" and its like, then those with a number by that, then the rest as they come."""
    return sorted(dict.fromkeys(labels), key=_rank)


def _rank(label: str) -> tuple[int, list[int]]:
    text = label.casefold()
    days = next((days for period, days in _DAYS.items() if period in text), 1)
    numbers = [days * int(digits) for digits in re.findall(r"\d{1,9}", text)]
    return 0 if _FIRST.fullmatch(text) else 2 if _LATER.fullmatch(text) else 1, numbers
