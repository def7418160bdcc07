"""How a rate is written: never without its counts and its upper bound."""

import math

from streamasym.studies.curves import EqualError
from streamasym.studies.rates import Interval, Rate
from streamasym.views.report.markup import Content, Markup, tag

NONE, NO_BREAK = "\N{EN DASH}", "\N{NO-BREAK SPACE}"


def percent(share: float) -> str:
    return NONE if math.isnan(share) else f"{_digits(share)} %"


def counted(rate: Rate) -> str:
    """On one line, for a terminal."""
    return f"{percent(rate.rate)} ({rate.errors:,} of {rate.trials:,}; at most {percent(rate.upper)})"


def rate_cell(rate: Rate, *remarks: str) -> Content:
    if not rate.trials:
        return "no pairs"
    return cell(percent(rate.rate), _bounds(rate.interval, rate.upper), *remarks, counts=_counts(rate))


def eer_cell(eer: EqualError | None) -> Content:
    if eer is None:
        return "no pairs"
    return cell(percent(eer.rate), _bounds(eer.interval, eer.upper), f"{_counts(eer.at.fmr)}; {_counts(eer.at.fnmr)}")


def cell(value: str, *details: str, counts: str = "") -> Markup:
    below = [(tag("br"), tag("small", detail)) for detail in details]
    count = (tag("small", f"{counts} =", class_="whole"), " ") if counts else None
    return tag("span", count, tag("b", value, class_="whole"), below)


def span(interval: Interval) -> str:
    """Nothing where all resamples agree, as with no errors, since that is no sign of certainty."""
    return f"[{_digits(interval.low)},{NO_BREAK}{_digits(interval.high)}]" if interval.low < interval.high else ""


def _counts(rate: Rate) -> str:
    return f"{rate.errors:,}/{rate.trials:,}"


def _bounds(interval: Interval, upper: float) -> str:
    return f"{span(interval)} {f'≤ {percent(upper)}'.replace(' ', NO_BREAK)}".lstrip()


def _digits(share: float) -> str:
    value = 100 * share
    text = f"{value:.1f}".removesuffix(".0") if abs(value) >= 1 else f"{value:z.2g}"
    return text.replace("-", "\N{MINUS SIGN}", int(value < 0))
