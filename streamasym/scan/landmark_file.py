"""Reads landmarks that override those found on a scan. They are in the scan's own coordinates."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from streamasym.core.arrays import Floats
from streamasym.errors import InputError
from streamasym.media.files import printable, read_text
from streamasym.media.manifest import read_rows
from streamasym.scan.alignment import LANDMARKS

MAX_BYTES = 1_000_000
BARE_ORDER = (
    "eye_outer_right",
    "eye_inner_right",
    "eye_inner_left",
    "eye_outer_left",
    "nose_tip",
    "mouth_right",
    "mouth_left",
)
"""What seven rows without names stand for."""

_AXES = ("x", "y", "z")
_MAX_ROWS = 1000
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class _Entry:
    """`where` starts a message about it."""

    where: str
    name: str
    coordinates: Sequence[str]


class _Report(msgspec.Struct):
    landmarks: dict[str, tuple[float, float, float]]


def read_landmarks(path: Path) -> dict[str, Floats]:
    """From a CSV of name,x,y,z, seven rows of x,y,z in `BARE_ORDER`, or the output of `scan --json` for one scan."""
    name, text = printable(path), read_text(path, MAX_BYTES)
    if text.lstrip().startswith(("{", "[")):
        entries = _from_json(name, text)
    elif any(map(_names_the_columns, text.split("\n"))):
        rows = read_rows(path, ("name", *_AXES), most_rows=_MAX_ROWS)
        entries = [_Entry(f"{name}, line {r.line}", r.cells["name"], [r.cells[axis] for axis in _AXES]) for r in rows]
    else:
        entries = _from_plain_rows(name, text)
    landmarks: dict[str, Floats] = {}
    for entry in entries:
        if (known := "_".join(_words(entry.name))) not in LANDMARKS:
            unknown = printable(entry.name[:40])
            raise InputError(f"{entry.where}: no landmark is named '{unknown}'; the names are {', '.join(LANDMARKS)}")
        if known in landmarks:
            raise InputError(f"{entry.where}: {known} is given twice")
        landmarks[known] = np.array([_number(entry.where, cell) for cell in entry.coordinates])
    if not landmarks:
        raise InputError(f"{name}: holds no landmarks; give rows of name,x,y,z")
    return landmarks


def _names_the_columns(line: str) -> bool:
    return {"name", *_AXES} <= {"_".join(_words(cell)) for cell in re.split(r"[,;\t|]", line)}


def _from_json(name: str, text: str) -> list[_Entry]:
    try:
        report = msgspec.json.decode(text, type=_Report)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name}: not the output of 'scan --json' for one scan ({printable(str(error))})") from error
    return [_Entry(name, key, list(map(repr, point))) for key, point in report.landmarks.items()]


def _from_plain_rows(name: str, text: str) -> list[_Entry]:
    """Rows of x,y,z or name,x,y,z. Titles, and a header that may put the axes in another order, come first."""
    entries: list[_Entry] = []
    order = [0, 1, 2]
    for number, line in enumerate(text.split("\n"), 1):
        where = f"{name}, line {number}"
        cells = _cells(where, line)
        if not cells or re.match(r"#(?![A-Z/0]+[!?]|N/A)|```", cells[0]):  # A comment, but not a spreadsheet's #REF!
            continue
        if not entries and sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) < 2:
            axes = [word for word in _words(line) if word in _AXES]
            order = [axes.index(axis) for axis in _AXES] if sorted(axes) == list(_AXES) else order
            continue
        if len(cells) not in (3, 4):
            raise InputError(f"{where}: expected x,y,z or name,x,y,z")
        entries.append(_Entry(where, "".join(cells[:-3]), [cells[-3:][place] for place in order]))
    if not entries or any(entry.name for entry in entries):
        return entries
    if len(entries) != len(BARE_ORDER):
        raise InputError(f"{name}: has {len(entries)} rows without names; name them, or give {', '.join(BARE_ORDER)}")
    return [_Entry(entry.where, known, entry.coordinates) for known, entry in zip(BARE_ORDER, entries, strict=True)]


def _cells(where: str, line: str) -> list[str]:
    line = line.strip().replace("\N{MINUS SIGN}", "-")
    separator = next((mark for mark in ";|\t," if mark in line), " ")
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise InputError(f"{where}: not CSV ({error})") from error
    return [cell.strip() for cell in cells if cell.strip()]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _number(where: str, cell: str) -> float:
    """A comma is a decimal comma. Were it a thousands mark, the point would lie off the scan and be refused there."""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
        raise InputError(f"{where}: '{printable(cell[:40])}' is not a number")
    return value
