"""One writer at a time in a folder, and an exchange of its results that a kill cannot leave mixed.

No system renames several files at once. So the earlier files first go into the stage's `.earlier`, which is then
renamed `.replaced`, and only then do the new ones come in. After a kill, that name tells `recover` whether to put the
earlier files back or to bring in the rest. A table leaves first and comes last, so it never stands beside a part.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from streamasym.errors import InputError
from streamasym.media.files import printable, writing

LOCK_FILE, JOURNALS = ".streamasym.lock", ".unfinished"
INCOMPLETE = ".incomplete-"
"""With a table's name after it, the empty file that stands beside a result until that is whole."""
STAGE = r"unfinished-[0-9a-f]{16}"
_EARLIER, _REPLACED = ".earlier", ".replaced"
# The app holds the lock for a moment when it lists a folder, and that must not turn a command away.
_PATIENCE_S = 0.2


class BusyError(InputError):
    """Another command is writing in the folder."""


@contextmanager
def locked(folder: Path, patience_s: float = _PATIENCE_S) -> Iterator[None]:
    """Be the folder's only writer, and end any exchange that was cut off. The system frees a killed process's lock."""
    lock = FileLock(folder / LOCK_FILE, thread_local=False)
    with writing(folder):
        try:
            lock.acquire(timeout=patience_s)
        except Timeout as error:
            raise BusyError(
                f"{printable(folder)}: another streamasym is writing there; wait for it to end, or name another folder"
            ) from error
    try:
        with writing(folder):
            _end_swaps(folder)
        yield
    finally:
        with suppress(OSError):  # Windows removes no open file, and there the release does it.
            (folder / LOCK_FILE).unlink()
        lock.release()


def recover(folder: Path) -> None:
    """Before a folder is read: tidy up after a writer that was killed. Raises BusyError if one is at work."""
    if is_mid_swap(folder) or (os.path.lexists(folder / LOCK_FILE) and os.access(folder, os.W_OK)):
        with locked(folder, 0):
            pass


def is_mid_swap(folder: Path) -> bool:
    return bool(_cut_off(folder))


def swap(stage: Path, earlier: Sequence[Path], new: Sequence[Path]) -> None:
    """Put the `new` files of a stage in the place of the `earlier` ones beside it. An OSError undoes it."""
    folder, aside = stage.parent, stage / _EARLIER
    for file in new if earlier else ():
        with file.open("rb+") as opened:  # A power cut must not find the earlier files gone and the new ones empty.
            os.fsync(opened.fileno())
    moves = [(file, aside / file.relative_to(folder)) for file in reversed(table_last(earlier))]
    moves += [(aside, stage / _REPLACED), *((file, folder / file.relative_to(stage)) for file in table_last(new))]
    done: list[tuple[Path, Path]] = []
    try:
        aside.mkdir(0o700, exist_ok=True)
        for source, place in moves:
            _move(source, place)
            done.append((source, place))
    except OSError:
        for source, place in reversed(done):
            _move(place, source)
        raise
    finally:
        _end_swaps(folder)


def table_last(files: Iterable[Path]) -> list[Path]:
    """Each file after those that it speaks for: pictures, arrays, documents, reports, tables, and hidden marks."""
    ranks = {".png": 0, ".json": 2, ".html": 3, ".csv": 4}
    return sorted(files, key=lambda file: (file.name[0] == ".", ranks.get(file.suffix, 1), -len(file.parts), file.name))


def stages_in(folder: Path) -> list[Path]:
    """Links are left out."""
    with suppress(OSError):
        return sorted(path for path in folder.iterdir() if re.fullmatch(STAGE, path.name) and _is_real_folder(path))
    return []


def remove_empty_folders(top: Path) -> None:
    for folder, _, _ in os.walk(top, topdown=False):
        with suppress(OSError):
            Path(folder).rmdir()


def remove_emptied(files: Iterable[Path], top: Path) -> None:
    """The folders within `top` that held these files, if they hold nothing now."""
    for folder in sorted({top / each for file in files for each in file.relative_to(top).parents[:-1]}, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def _is_real_folder(path: Path) -> bool:
    return os.path.isdir(path) and not path.is_symlink()  # noqa: PTH112 (Path.is_dir raises on a forbidden path)


def _cut_off(folder: Path) -> list[Path]:
    asides = (stage / name for stage in stages_in(folder) for name in (_EARLIER, _REPLACED))
    return list(filter(_is_real_folder, asides))


def _end_swaps(folder: Path) -> None:
    for aside in _cut_off(folder):
        if aside.name == _EARLIER:
            _move_all(aside, folder)
            remove_empty_folders(aside)
        else:
            _move_all(stage := aside.parent, folder)
            remove_emptied([folder / file.relative_to(aside) for file in _files_under(aside)], folder)
            shutil.rmtree(stage / JOURNALS, ignore_errors=True)
            shutil.rmtree(aside)
            remove_empty_folders(stage)


def _move_all(source: Path, folder: Path) -> None:
    """Nothing is replaced, since the user may have put a file there meanwhile."""
    for file in table_last(_files_under(source)):
        if not os.path.lexists(place := folder / file.relative_to(source)):
            _move(file, place)


def _files_under(top: Path) -> Iterator[Path]:
    """But for those in hidden folders."""
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if name[0] != "."]
        yield from (Path(folder, name) for name in names)


def _move(source: Path, place: Path) -> None:
    place.parent.mkdir(0o700, parents=True, exist_ok=True)
    source.replace(place)
