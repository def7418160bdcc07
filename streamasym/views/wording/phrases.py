"""How numbers, clauses and file names are written."""

from collections.abc import Sequence
from pathlib import PurePath

_SHARES = {
    1 / 10: "a tenth",
    1 / 5: "a fifth",
    1 / 4: "a quarter",
    1 / 3: "a third",
    2 / 5: "two fifths",
    1 / 2: "half",
    3 / 5: "three fifths",
    2 / 3: "two thirds",
    3 / 4: "three quarters",
    4 / 5: "four fifths",
    9 / 10: "nine tenths",
}


def number(value: float, decimals: int, *, signed: bool = False) -> str:
    """With a true minus sign, and no sign on zero."""
    sign = "+" if signed and round(value, decimals) else ""
    return f"{value:{sign}z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def as_far(verb: str, share: float, other: str = "") -> str:
    """A share below 1 as the nearest plain fraction: "moves half as far", and "as the right" if that is the `other`."""
    if share < min(_SHARES):
        return f"hardly {verb}"
    fraction = _SHARES[min(_SHARES, key=lambda each: abs(each - share))]
    return f"{verb} {fraction} as far" + f" as the {other}" * bool(other)


def as_sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def file_names(paths: Sequence[str | PurePath]) -> list[str]:
    """Each file's name, with as many of its folders as it takes to tell all the files apart."""
    parts = [PurePath(path).parts for path in paths]
    depth = 1
    while len({each[-depth:] for each in parts}) < len(set(parts)):
        depth += 1
    return [str(PurePath(*each[-depth:])) for each in parts]
