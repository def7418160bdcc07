"""The `--out` folder, whose earlier results are never replaced unasked, nor before there are new ones."""

import itertools
import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, Self

from streamasym.errors import InputError, NoFaceError
from streamasym.media.files import writing
from streamasym.outputs.journal import remove_journals
from streamasym.outputs.swap import (
    INCOMPLETE,
    is_mid_swap,
    locked,
    remove_emptied,
    remove_empty_folders,
    stages_in,
    swap,
    table_last,
)


class OutputFolder:
    """A command's hold on its folder, as a context manager. While it lasts, any other writer is refused.

    `patterns` are regular expressions for the paths that the command writes, its table first; nothing else is ever
    touched. `more_patterns` gives those that depend on what the folder holds.

    A command writes in the folder that `begin` gives, and calls `commit` once it has a result. Where there are earlier
    results, that is a stage beside them. A command that can be resumed finds its stage again by its `key`.
    What a kill or an error leaves there stays marked as incomplete.
    """

    def __init__(
        self,
        path: Path,
        patterns: Sequence[str],
        *,
        overwrite: bool,
        inputs: Sequence[str | Path] = (),
        key: str | None = None,
        more_patterns: Callable[[Path], Sequence[str]] = lambda _: (),
    ) -> None:
        self.path, self._stage = path, stage_of(path, key or secrets.token_hex(8))
        self.patterns, self._more_patterns, self._overwrite = patterns, more_patterns, overwrite
        self._mark = incomplete_mark(patterns[0].replace("\\", ""))
        self._inputs = {Path(os.path.realpath(name)) for name in inputs}
        self._is_discarded = False
        self._begun: Path | None = None

    def __enter__(self) -> Self:
        """Raises InputError if the command may not write here."""
        _nearest_writable(self.path)
        with ExitStack() as stack:
            with writing(self.path):
                if self.path.exists() and not self.path.is_dir():
                    raise InputError(f"{self.path}: is a file, and --out takes a folder")
                made = list(itertools.takewhile(lambda each: not each.exists(), (self.path, *self.path.parents)))
                stack.callback(self._remove_unused, made)
                self.path.mkdir(0o700, parents=True, exist_ok=True)
            stack.enter_context(locked(self.path))
            self.patterns = (*self.patterns, *self._more_patterns(self.path))
            self._check()
            self._hold = stack.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """To find no face is an orderly end too."""
        with self._hold, writing(self.path):
            if self._begun and (kind is None or issubclass(kind, NoFaceError) or not self._files_in(self._begun)):
                (self._begun / self._mark).unlink(missing_ok=True)

    @property
    def closing_message(self) -> str:
        """A command's last words."""
        kept = f"the earlier results in {self.path} are left as they were"
        if self.is_staged:
            return f"{kept}, and the results so far are in {self._stage}"
        return f"nothing was saved, and {kept}" if self._is_discarded else f"the results are in {self.path}"

    @property
    def is_staged(self) -> bool:
        """Whether new files wait beside the earlier results."""
        return self._begun == self._stage

    def abandoned(self) -> list[Path]:
        """The files of other attempts' stages, which `commit` would remove. None is reached through a link."""
        stages = stages_in(self.path) if self._overwrite else []
        files = (file for stage in stages if stage != self._stage for file in self._files_in(stage))
        return [file for file in files if file.resolve() == self.path.resolve() / file.relative_to(self.path)]

    def begin(self, *, resume: bool = False) -> Path:
        """The folder to write in. Nothing is removed. With `resume`, an incomplete result is gone on with in place."""
        self._check()
        with writing(self.path):
            has_earlier = self._files_in(self.path) and not (resume and (self.path / self._mark).exists())
            return self._begin_in(self._stage if has_earlier or self._stage.is_dir() else self.path)

    def commit(self) -> None:
        """Put the staged files in the place of the earlier results, and of any that another attempt left staged."""
        with writing(self.path):
            if self._begun:
                (self._begun / self._mark).unlink(missing_ok=True)
            if self.is_staged:
                marks = [mark for mark in [self.path / self._mark] if mark.exists()]
                swap(self._stage, [*self._files_in(self.path), *marks], self._files_in(self._stage))
                self._begun = self.path
                if marks:  # The batch that was replaced can no longer be resumed.
                    remove_journals(self.path)
            abandoned = self.abandoned()
            for stage in stages_in(self.path) if self._overwrite else ():
                if (files := [file for file in abandoned if stage in file.parents]) or (stage / self._mark).exists():
                    self._remove_stage(stage, files)

    def discard(self) -> None:
        """The command has come to no result, so the earlier ones stay."""
        if self.is_staged:
            self._is_discarded, self._begun = True, None
            with suppress(OSError):
                if not is_mid_swap(self.path):
                    self._remove_stage(self._stage, self._files_in(self._stage))

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """The folder to write in, for results that appear only if nothing is raised."""
        try:
            self._check()
            with writing(self.path):
                stage = self._begin_in(self._stage)
            yield stage
            self.commit()
        finally:
            self.discard()

    def _begin_in(self, folder: Path) -> Path:
        folder.mkdir(0o700, exist_ok=True)
        self._begun = folder
        (folder / self._mark).touch()
        return folder

    def _check(self) -> None:
        with writing(self.path):
            earlier = self._files_in(self.path)
            if earlier and not self._overwrite:
                raise InputError(
                    f"{self.path}: holds earlier results ({earlier[0].name}); name another folder or add --overwrite"
                )
            for file in (*earlier, *self.abandoned()):
                if {Path(os.path.realpath(file)), Path(os.path.realpath(file.parent))} & self._inputs:
                    raise InputError(f"{file}: is an input, and --overwrite would erase it; name another folder")

    def _files_in(self, folder: Path) -> list[Path]:
        return _matching(folder, self.patterns)

    def _remove_stage(self, stage: Path, files: Iterable[Path]) -> None:
        """With its journal. The user was sent there for the results so far, and any file of their own stays."""
        remove_journals(stage)
        for file in table_last([*files, stage / self._mark]):
            file.unlink(missing_ok=True)
        remove_empty_folders(stage)

    def _remove_unused(self, made: Sequence[Path]) -> None:
        """A command that saves nothing leaves no folder."""
        with suppress(OSError):
            for folder in made:
                folder.rmdir()


def held(
    path: Path | None, patterns: Sequence[str], *, overwrite: bool, inputs: Sequence[str | Path] = ()
) -> AbstractContextManager[OutputFolder | None]:
    """For a command whose `--out` may be left out."""
    return OutputFolder(path, patterns, overwrite=overwrite, inputs=inputs) if path else nullcontext()


def incomplete_mark(table: str) -> str:
    """The name of the file that says that a folder's result with this table is not whole."""
    return f"{INCOMPLETE}{Path(table).stem}"


def clear_folder(folder: Path, patterns: Sequence[str]) -> Path:
    """Make a folder within one that is held, or remove what an interrupted attempt at the same work left in it."""
    with writing(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for file in (files := _matching(folder, patterns)):
            file.unlink()
        remove_emptied(files, folder)
    return folder


def _matching(folder: Path, patterns: Sequence[str]) -> list[Path]:
    """We write no space or bracket, as the name of a user's copy has."""
    found = (
        path
        for pattern in dict.fromkeys(patterns)
        for path in sorted((folder / pattern.rpartition("/")[0]).glob("*"))
        if re.fullmatch(pattern.rpartition("/")[2], path.name) and not re.search(r"[ ()]", path.name) and path.is_file()
    )
    return list(dict.fromkeys(found))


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
