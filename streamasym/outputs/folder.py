"""The `--out` folder, whose earlier results are never replaced unasked, nor before there are new ones."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from streamasym.errors import InputError
from streamasym.media.files import writing
from streamasym.outputs.journal import remove_journals

_STAGE = r"unfinished-[0-9a-f]{16}"


class OutputFolder:
    """`patterns` are regular expressions for the paths that the command writes; nothing else is ever touched.

    A command writes in the folder that `begin` gives, and calls `commit` once it has a result. Where there are earlier
    results, that is a stage beside them. A command that can be resumed finds its stage again by its `key`.
    """

    def __init__(
        self,
        path: Path,
        patterns: Sequence[str],
        *,
        overwrite: bool,
        inputs: Sequence[str | Path] = (),
        key: str | None = None,
    ) -> None:
        self.path, self._stage = path, stage_of(path, key or secrets.token_hex(8))
        self._patterns, self._overwrite = patterns, overwrite
        self._inputs = {Path(os.path.realpath(name)) for name in inputs}
        self._is_discarded = False
        self._check()

    @property
    def whereabouts(self) -> str:
        """A command's last words."""
        kept = f"the earlier results in {self.path} are left as they were"
        if self.is_staged:
            return f"{kept}, and the results so far are in {self._stage}"
        return f"nothing was saved, and {kept}" if self._is_discarded else f"the results are in {self.path}"

    @property
    def is_staged(self) -> bool:
        """Whether new files wait beside the earlier results."""
        return os.path.isdir(self._stage)  # noqa: PTH112 (Path.is_dir raises on a forbidden path)

    def abandoned(self) -> list[Path]:
        """The files of other attempts' stages, which `commit` would remove. None is reached through a link."""
        stages = self._stages() if self._files_in(self.path) and self._overwrite else []
        files = (file for stage in stages if stage != self._stage for file in self._files_in(stage))
        return [file for file in files if file.resolve() == self.path.resolve() / file.relative_to(self.path)]

    def begin(self) -> Path:
        """The folder to write in. Nothing is removed."""
        self._check()
        with writing(self.path):
            folder = self._stage if self.is_staged or self._files_in(self.path) else self.path
            folder.mkdir(0o700, parents=True, exist_ok=True)
        return folder

    def commit(self) -> None:
        """Put the staged files in the place of the earlier results, and of any that another attempt left staged."""
        if not self.is_staged:
            return
        with writing(self.path):
            earlier, stages = {*self._files_in(self.path), *self.abandoned()}, self._stages()
            for file in self._files_in(self._stage):
                place = self.path / file.relative_to(self._stage)
                place.parent.mkdir(0o700, parents=True, exist_ok=True)
                earlier.discard(file.replace(place))
            self._remove(earlier)
            shutil.rmtree(self._stage)
            for stage in stages:
                _remove_empty_stage(stage)

    def discard(self) -> None:
        """The command has come to no result, so the earlier ones stay."""
        self._is_discarded = self.is_staged
        shutil.rmtree(self._stage, ignore_errors=True)

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """The folder to write in, for results that replace the earlier ones only if nothing is raised."""
        try:
            yield self.begin()
            self.commit()
        finally:
            self.discard()

    def clear(self) -> Path:
        """Remove what an interrupted attempt at the same work left here, and give the folder to write in."""
        with writing(self.path):
            self._remove(self._files_in(self.path))
        return self.begin()

    def _check(self) -> None:
        _nearest_writable(self.path)
        with writing(self.path):
            if self.path.exists() and not self.path.is_dir():
                raise InputError(f"{self.path}: is a file, and --out takes a folder")
            earlier = self._files_in(self.path)
            if earlier and not self._overwrite:
                raise InputError(
                    f"{self.path}: holds earlier results ({earlier[0].name}); name another folder or add --overwrite"
                )
            staged = [file for stage in self._stages() for file in stage.rglob("*")] if earlier else []
            for file in (*earlier, *staged):
                if {Path(os.path.realpath(file)), Path(os.path.realpath(file.parent))} & self._inputs:
                    raise InputError(f"{file}: is an input, and --overwrite would erase it; name another folder")

    def _files_in(self, folder: Path) -> list[Path]:
        return [
            path
            for pattern in dict.fromkeys(self._patterns)
            for path in sorted((folder / pattern.rpartition("/")[0]).glob("*"))
            if re.fullmatch(pattern.rpartition("/")[2], path.name) and path.is_file()
        ]

    def _stages(self) -> list[Path]:
        return [path for path in self.path.glob("*") if re.fullmatch(_STAGE, path.name) and self._files_in(path)]

    def _remove(self, files: Iterable[Path]) -> None:
        """The folders that this leaves empty go too."""
        for file in files:
            file.unlink()
            with suppress(OSError):
                for folder in file.relative_to(self.path).parents[:-1]:
                    (self.path / folder).rmdir()


def _remove_empty_stage(stage: Path) -> None:
    """With its journal. The user was sent there for the results so far, and any file of their own stays."""
    if not stage.is_symlink():
        remove_journals(stage)
        for folder, _, _ in os.walk(stage, topdown=False):
            with suppress(OSError):
                Path(folder).rmdir()


def refuse_unwritable(folder: Path) -> None:
    """Raises InputError unless results could be saved in the folder, which need not exist yet."""
    if not (nearest := _nearest_writable(folder)).is_dir():
        raise InputError(f"{nearest}: is a file, and results need a folder")


def _nearest_writable(path: Path) -> Path:
    nearest = next(filter(os.path.exists, (path.absolute(), *path.absolute().parents)), path)
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{path}: cannot be written")
    return nearest


def stage_of(out: Path, key: str) -> Path:
    """Where new files wait while `out` holds earlier results. `key` is 16 hexadecimal digits."""
    return out / f"unfinished-{key}"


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


def write_file(path: Path, content: bytes) -> None:
    with whole_file(path) as file:
        file.write(content)


def write_page(path: Path, page: str) -> None:
    write_file(path, page.encode())
