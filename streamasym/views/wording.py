"""How verdicts and numbers are put into words."""

from dataclasses import dataclass

from streamasym.identity.verdict import Verdict
from streamasym.views import theme
from streamasym.views.theme import Colour


@dataclass(frozen=True, slots=True)
class Status:
    """A verdict as it is shown. The words carry it without the colour."""

    headline: str
    detail: str
    colour: Colour


def status_of(verdict: Verdict | None) -> Status:
    if verdict is None:
        return Status("Measuring", "No gallery to match against", theme.ACCENT)
    if verdict.state == "match":
        return Status(f"✓ {verdict.name}", "Matches the gallery", theme.GOOD)
    if verdict.state == "unknown":
        return Status("Unknown", "Matches nobody in the gallery", theme.BAD)
    return Status("Checking…", "Waiting for a good frame", theme.NOTICE)


def number(value: float, decimals: int, *, signed: bool = False) -> str:
    """With a true minus sign, and no sign on zero."""
    sign = "+" if signed and round(value, decimals) else ""
    return f"{value:{sign}z.{decimals}f}".replace("-", "\N{MINUS SIGN}")
