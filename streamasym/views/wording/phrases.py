"""How numbers, clauses and file names are written."""

from collections.abc import Sequence
from pathlib import PurePath


def number(value: float, decimals: int, *, signed: bool = False) -> str:
    """With a true minus sign, and no sign on zero."""
    sign = "+" if signed and round(value, decimals) else ""
    return f"{value:{sign}z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def as_sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def file_names(paths: Sequence[str | PurePath]) -> list[str]:
    """Each file's name, with as many of its folders as it takes to tell all the files apart."""
    parts = [PurePath(path).parts for path in paths]
    depth = 1
    while len({each[-depth:] for each in parts}) < len(set(parts)):
        depth += 1
    return [str(PurePath(*each[-depth:])) for each in parts]
