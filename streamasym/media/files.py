"""Checks on a user's files, with errors that name the file and the cause."""

import io
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, Literal, TypeAlias

from streamasym.errors import InputError


@dataclass(frozen=True, eq=False)
class MemoryFile:
    """A file that is on no disk. Its `label` is only text, and it cannot be given where a path is wanted.

    `beside` holds the files that it refers to, by their names without any folder.
    """

    label: str
    data: bytes = field(repr=False)
    beside: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        return self.label

    @property
    def name(self) -> str:
        return PurePosixPath(self.label).name

    @property
    def stem(self) -> str:
        return PurePosixPath(self.label).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.label).suffix

    def open(self, mode: Literal["rb"]) -> BinaryIO:
        return io.BytesIO(self.data)


File: TypeAlias = Path | MemoryFile


def as_file(file: str | File) -> File:
    return Path(file) if isinstance(file, str) else file


def printable(name: str | File) -> str:
    """The name on one line, with control characters and undecodable bytes escaped."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(name))


def require_content(path: File) -> None:
    """Raise InputError unless the path is an ordinary, readable file that is not empty."""
    try:
        if isinstance(path, Path) and not path.is_file():
            cause = "not an ordinary file" if path.exists() else "no such file"
            raise InputError(f"{printable(path)}: {cause}")
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{printable(path)}: the file is empty")
    except OSError as error:
        raise InputError(f"{printable(path)}: {error.strerror}") from error


def read_text(path: Path, most_bytes: int) -> str:
    """A table that a user saved as UTF-8, or InputError."""
    require_content(path)
    if path.stat().st_size > most_bytes:
        raise InputError(f"{printable(path)}: larger than {most_bytes // 10**6} MB, which is the limit for such a file")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{printable(path)}: not UTF-8 text; save it as 'CSV UTF-8'") from error


def visible_entries(folder: Path) -> list[Path]:
    """What a file manager would show of a folder, by name."""
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise InputError(f"{printable(folder)}: {error.strerror}") from error


@contextmanager
def writing(path: str | Path) -> Iterator[None]:
    """Turn a full disk or a forbidden folder into one line."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error


FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_cell(value: Any) -> Any:
    """Text that a spreadsheet would run gets a leading apostrophe; numbers keep four decimals."""
    if isinstance(value, float):
        if abs(value) < 1e11:
            return round(value * 1e4) / 1e4  # Much quicker than rounding to decimals.
        return None if math.isnan(value) else value
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"
    return value
