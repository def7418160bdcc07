"""How a rate is written: never without its counts and its upper bound."""

import math

from streamasym.studies.curves import EqualError
from streamasym.studies.rates import Interval, Rate
from streamasym.views.report.markup import Content, Markup, tag

NONE = "\N{EN DASH}"


def percent(share: float) -> str:
    return NONE if math.isnan(share) else f"{_digits(share)} %"


def counted(rate: Rate) -> str:
    """On one line, for a terminal."""
    return f"{percent(rate.rate)} ({rate.errors:,} of {rate.trials:,}; at most {percent(rate.upper)})"


def rate_cell(rate: Rate, *remarks: str) -> Content:
    if not rate.trials:
        return "no pairs"
    return cell(percent(rate.rate), f"{rate.errors:,} of {rate.trials:,}", _bounds(rate.interval, rate.upper), *remarks)


def eer_cell(eer: EqualError | None) -> Content:
    if eer is None:
        return "no pairs"
    counts = ", ".join(f"{rate.errors:,}/{rate.trials:,}" for rate in (eer.at.fmr, eer.at.fnmr))
    return cell(percent(eer.rate), counts, _bounds(eer.interval, eer.upper))


def cell(value: str, *details: str) -> Markup:
    return tag("span", tag("b", value), ((tag("br"), tag("small", detail)) for detail in details), class_="whole")


def span(interval: Interval) -> str:
    return "" if math.isnan(interval.low) else f"[{_digits(interval.low)}, {_digits(interval.high)}]"


def _bounds(interval: Interval, upper: float) -> str:
    return f"{span(interval)} \N{LESS-THAN OR EQUAL TO} {_digits(upper)}"


def _digits(share: float) -> str:
    value = 100 * share
    text = f"{value:.1f}".removesuffix(".0") if abs(value) >= 1 else f"{value:z.2g}"
    return text.replace("-", "\N{MINUS SIGN}", int(value < 0))
