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
    """The visits, each once: "before" and its like first, and "after" last.

    Those between go by their numbers if all have one, and otherwise as they come.
    """
    visits = list(dict.fromkeys(labels))
    stages = {each: 0 if names_the_start(each) else 2 if _LATER.fullmatch(each.casefold()) else 1 for each in visits}
    is_numbered = all(_time_of(each) for each in visits if stages[each] == 1)
    return sorted(visits, key=lambda each: (stages[each], _time_of(each) if is_numbered else []))


def _time_of(label: str) -> list[int]:
    """Of a date, only one that begins with the year says which number is the month."""
    numbers = re.findall(r"\d{1,9}", label)
    days = next((days for period, days in _DAYS.items() if period in label.casefold()), 1)
    return [days * int(each) for each in numbers] if len(numbers) == 1 or re.match(r"\d{4}\D", label) else []
