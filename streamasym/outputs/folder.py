"""The `--out` folder, whose earlier results are never replaced unasked."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from streamasym.errors import InputError
from streamasym.media.files import writing


class OutputFolder:
    """`patterns` are regular expressions for the paths that the command writes; nothing else is ever touched."""

    def __init__(
        self, path: Path, patterns: Sequence[str], *, overwrite: bool, inputs: Sequence[str | Path] = ()
    ) -> None:
        self.path = path
        self._patterns, self._overwrite = patterns, overwrite
        self._inputs = {os.path.realpath(name) for name in inputs}
        self._check()

    def prepare(self) -> Path:
        """Make room. Call it only once the input has proved usable, so that a typo costs no earlier results."""
        self._check()
        with writing(self.path):
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            for earlier in self._earlier():
                earlier.unlink()
        return self.path

    def _check(self) -> None:
        nearest = next(filter(os.path.exists, (self.path.absolute(), *self.path.absolute().parents)), self.path)
        if not os.access(nearest, os.W_OK):
            raise InputError(f"{self.path}: cannot be written")
        with writing(self.path):
            if self.path.exists() and not self.path.is_dir():
                raise InputError(f"{self.path}: is a file, and --out takes a folder")
            for earlier in self._earlier():
                if not self._overwrite:
                    raise InputError(
                        f"{self.path}: holds earlier results ({earlier.name}); name another folder or add --overwrite"
                    )
                if {os.path.realpath(earlier), os.path.realpath(earlier.parent)} & self._inputs:
                    raise InputError(f"{earlier}: is an input, and --overwrite would erase it; name another folder")

    def _earlier(self) -> list[Path]:
        return [
            path
            for pattern in self._patterns
            for path in sorted((self.path / pattern.rpartition("/")[0]).glob("*"))
            if re.fullmatch(pattern.rpartition("/")[2], path.name) and path.is_file()
        ]


def report_name(kind: str, number: int, stem: str) -> str:
    """The input's place in the list keeps names apart."""
    return f"reports/{kind}-{number}-{plain_name(stem)}.html"


def plain_name(stem: str) -> str:
    """Only the letters and digits of a user's name for a file, and not too many."""
    words = "-".join(re.findall(r"\w+", stem))
    return words if len(words) <= 48 else f"{words[:36]}-{words[-11:]}"


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A file to write. If that fails, no part of it is left to pass for the whole."""
    with writing(path):
        path.parent.mkdir(exist_ok=True)
        file = path.open("wb")
        try:
            with file:
                yield file
        except BaseException:
            path.unlink(missing_ok=True)
            raise


def write_page(path: Path, page: str) -> None:
    with whole_file(path) as file:
        file.write(page.encode())
