"""The results of an unfinished batch, kept in its `--out` folder so that the same command can go on from there."""

import contextlib
import hashlib
import hmac
import os
import pickle
import secrets
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

from platformdirs import user_cache_path

from streamasym.errors import InputError
from streamasym.media.files import writing
from streamasym.media.images import list_images
from streamasym.outputs.swap import JOURNALS

SEAL_BYTES = 32

Stamps: TypeAlias = dict[str, str | None]
"""For each file, what any change to it would change; None for one that is not there."""


@dataclass(frozen=True)
class _Entry:
    """`read` stamps the input as it was before the work, and `saved` the files that the work left."""

    read: Stamps
    saved: Stamps
    result: Any


class Journal:
    """`out` is the folder that the batch writes in, and `key` is its `command_key`.

    Entries are pickles, so each is sealed with a key of this user's: one from anywhere else is never opened.
    """

    def __init__(self, out: Path, key: str) -> None:
        self._out, self._folder = out, out / JOURNALS / key
        self.is_resuming = os.path.isdir(self._folder)  # noqa: PTH112 (Path.is_dir raises on a forbidden path)
        self._key = b""

    def begin(self) -> None:
        self._key = _own_key()
        with writing(self._out):
            self._out.mkdir(0o700, parents=True, exist_ok=True)
            self._folder.mkdir(0o700, parents=True, exist_ok=True)

    def reuse(self, number: int, read: Stamps) -> Any | None:
        """An input's result, if the input and the files saved for it are as they were. If not, those files go."""
        try:
            sealed = (self._folder / str(number)).read_bytes()
        except OSError:
            return None
        if not hmac.compare_digest(sealed[:SEAL_BYTES], self._seal(number, sealed[SEAL_BYTES:])):
            return None
        entry: _Entry = pickle.loads(sealed[SEAL_BYTES:])
        untouched = [name for name, stamp in entry.saved.items() if stamp and stamp == _stamp(self._out / name)]
        if entry.read == read and len(untouched) == len(entry.saved):
            return entry.result
        with writing(self._out):
            for name in untouched:
                (self._out / name).unlink()
        return None

    def write(self, number: int, read: Stamps, saved: Iterable[str], result: Any) -> None:
        """`saved` are paths within the `--out` folder."""
        content = pickle.dumps(_Entry(read, {name: _stamp(self._out / name) for name in saved}, result))
        with writing(self._out):
            (self._folder / str(number)).write_bytes(self._seal(number, content) + content)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        with contextlib.suppress(OSError):
            self._folder.parent.rmdir()

    def _seal(self, number: int, content: bytes) -> bytes:
        return hmac.digest(self._key, f"{self._folder.name}/{number} ".encode() + content, "sha256")


def command_key(command: str) -> str:
    """`command` says all that the results depend on, but for the inputs' contents."""
    return hashlib.sha256(f"{version('streamasym')} {command}".encode(errors="backslashreplace")).hexdigest()[:16]


def remove_journals(out: Path) -> None:
    """Those of every command."""
    shutil.rmtree(out / JOURNALS, ignore_errors=True)


def input_stamps(path: Path) -> Stamps:
    """A folder is read through its images, and a glTF file with its buffers."""
    files = [path]
    with contextlib.suppress(InputError):
        if os.path.isdir(path):  # noqa: PTH112
            files = list_images(path)
        elif path.suffix.lower() == ".gltf":
            from streamasym.scan.formats.gltf import buffer_files

            files += buffer_files(path)
    return {str(file): _stamp(file) for file in files}


def _stamp(path: Path) -> str | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _own_key() -> bytes:
    """With nowhere to keep it, the key lasts for this process, and an interrupted batch starts over."""
    path, key = user_cache_path("streamasym") / "journal-key", secrets.token_bytes(SEAL_BYTES)
    with contextlib.suppress(OSError):
        if len(kept := path.read_bytes()) == SEAL_BYTES:
            return kept
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        path.write_bytes(key)
    return key
