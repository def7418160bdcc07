"""The results of an unfinished batch, kept in its `--out` folder so that the same command can go on from there."""

import contextlib
import hashlib
import hmac
import os
import pickle
import secrets
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from streamasym.outputs.folder import writing

FOLDER = ".unfinished"
SEAL_BYTES = 32


class Journal:
    """`command` says all that the results depend on, but for the inputs' contents.

    Entries are pickles, so each is sealed with a key of this user's: one from anywhere else is never opened.
    """

    def __init__(self, out: Path, command: str) -> None:
        named = f"{version('streamasym')} {command}".encode(errors="backslashreplace")
        self._folder = out / FOLDER / hashlib.sha256(named).hexdigest()[:16]
        self.is_resuming = os.path.isdir(self._folder)  # noqa: PTH112 (Path.is_dir raises on a forbidden path)
        self._key = _own_key()

    def begin(self) -> None:
        if not self.is_resuming:
            self.remove()
        with writing(self._folder.parents[1]):
            self._folder.parents[1].mkdir(0o700, parents=True, exist_ok=True)
            self._folder.mkdir(0o700, parents=True, exist_ok=True)

    def read(self, number: int, path: str) -> Any | None:
        """The result for an input, unless there is none or the input has changed since."""
        with contextlib.suppress(OSError):
            entry = (self._folder / str(number)).read_bytes()
            if hmac.compare_digest(entry[:SEAL_BYTES], self._seal(number, path, entry[SEAL_BYTES:])):
                return pickle.loads(entry[SEAL_BYTES:])
        return None

    def write(self, number: int, path: str, result: Any) -> None:
        content = pickle.dumps(result)
        with writing(self._folder.parents[1]):
            (self._folder / str(number)).write_bytes(self._seal(number, path, content) + content)

    def remove(self) -> None:
        shutil.rmtree(self._folder.parent, ignore_errors=True)

    def _seal(self, number: int, path: str, content: bytes) -> bytes:
        stamp = None
        with contextlib.suppress(OSError, ValueError):
            status = Path(path).stat()
            stamp = status.st_size, status.st_mtime_ns
        return hmac.digest(self._key, f"{self._folder.name} {number} {stamp} ".encode() + content, "sha256")


def _own_key() -> bytes:
    """With nowhere to keep it, the key lasts for this process, and an interrupted batch starts over."""
    path, key = user_cache_path("streamasym") / "journal-key", secrets.token_bytes(SEAL_BYTES)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600), "wb") as file:
            file.write(key)
    with contextlib.suppress(OSError):
        if len(kept := path.read_bytes()) == SEAL_BYTES:
            return kept
    return key
