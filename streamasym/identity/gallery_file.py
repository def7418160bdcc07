"""The gallery's SQLite file: its format, and the only ways to open it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from streamasym.errors import InputError
from streamasym.media.files import printable

APPLICATION_ID = int.from_bytes(b"SAsy")
FORMAT_VERSION = 1
OWNER_ONLY = 0o600

_SCHEMA = (
    "CREATE TABLE state (revision BLOB NOT NULL, rebuild_due INTEGER NOT NULL)",
    "INSERT INTO state VALUES (randomblob(16), 0)",
    "CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, enrolled_utc TEXT NOT NULL)",
    """CREATE TABLE samples (
        id INTEGER PRIMARY KEY AUTOINCREMENT, person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
        sha256 BLOB NOT NULL, record BLOB NOT NULL, UNIQUE (person, sha256))""",
    """CREATE TABLE templates (
        person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, describer TEXT NOT NULL, version INTEGER NOT NULL,
        dtype TEXT NOT NULL, crc32 INTEGER NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (person, describer))""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class GalleryBusyError(InputError):
    """Another program held the gallery for longer than we would wait."""


class EmptyGalleryError(InputError):
    """The file has no bytes, as when the first enrolment is under way or was killed."""


def damaged(path: Path) -> InputError:
    return InputError(f"{printable(path)}: the gallery is damaged")


def sqlite_uri(absolute: PurePath) -> str:
    """The server of a Windows share stays in the URI's path. `as_uri` makes it the host, which SQLite refuses."""
    path = quote(os.fsencode(absolute.as_posix()), safe="/:")
    return f"file://{path}" if path.startswith("/") else f"file:///{path}"


@contextmanager
def reading(path: Path, wait_s: float) -> Iterator[sqlite3.Connection]:
    """One consistent view. The only change it can cause is SQLite's undoing of a write that was killed."""
    with _connect(path, wait_s) as db:
        db.execute("PRAGMA query_only = ON")
        db.execute("BEGIN")
        _require_format(path, db)
        yield db


@contextmanager
def writing(
    path: Path, wait_s: float, *, create: bool = False, rebuild: bool = False, cache: bool = False
) -> Iterator[sqlite3.Connection]:
    """One transaction. It gives the gallery a new revision, unless it only fills the `cache` of templates.

    `rebuild` then rewrites the file from its live rows.
    """
    with _connect(path, wait_s, create=create) as db:
        # Without spilling, readers are shut out only during the commit.
        for setting in ("foreign_keys = ON", "secure_delete = ON", "cache_spill = OFF", "synchronous = EXTRA"):
            db.execute(f"PRAGMA {setting}")
        db.execute("BEGIN IMMEDIATE")
        if create and not path.stat().st_size:
            for statement in _SCHEMA:
                db.execute(statement)
        _require_format(path, db)
        yield db
        if not cache:
            db.execute("UPDATE state SET revision = randomblob(16), rebuild_due = rebuild_due OR ?", [rebuild])
        due = db.execute("SELECT revision FROM state WHERE rebuild_due").fetchone()
        with suppress(PermissionError):  # Some file systems have no modes.
            path.chmod(OWNER_ONLY)
        db.execute("COMMIT")
        if due:
            _rebuild(path, db, due[0])


def _rebuild(path: Path, db: sqlite3.Connection, revision: bytes) -> None:
    """Stays due until it is done, so that the next write makes up for a kill or a full disk."""
    try:
        db.execute("VACUUM")
        db.execute("UPDATE state SET rebuild_due = 0 WHERE revision = ?", [revision])
    except sqlite3.Error as error:
        raise InputError(
            f"{printable(path)}: the change is made, but traces of an erased person may stay until the next: {error}"
        ) from error


@contextmanager
def _connect(path: Path, wait_s: float, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    try:
        if create:
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, OWNER_ONLY))
        if not path.is_file():
            raise InputError(f"{printable(path)}: {'not an ordinary file' if path.exists() else 'no such gallery'}")
        uri = sqlite_uri(path.absolute())
        if path.stat().st_size:
            # An ordinary connection would replay another program's journal, or put new files beside its database.
            with closing(sqlite3.connect(f"{uri}?mode=ro&immutable=1", uri=True)) as header:
                header.execute("PRAGMA writable_schema = ON")  # Accept a file that a writer is still extending.
                _require_format(path, header)
        elif create:
            with suppress(PermissionError):
                path.chmod(OWNER_ONLY)
        with closing(sqlite3.connect(f"{uri}?mode=rw", uri=True, timeout=wait_s, isolation_level=None)) as db:
            yield db
    except OSError as error:
        raise InputError(f"{printable(path)}: {error.strerror}") from error
    except sqlite3.Error as error:
        raise _explain(path, error) from error
    except UnicodeDecodeError as error:  # SQLite's complaint quotes the damaged schema.
        raise damaged(path) from error


def _require_format(path: Path, db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        if not path.stat().st_size:
            raise EmptyGalleryError(f"{printable(path)}: the file is empty")
        raise InputError(f"{printable(path)}: not a gallery")
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise InputError(f"{printable(path)}: the gallery has format {version}, which needs a newer streamasym")
    if version != FORMAT_VERSION:
        raise damaged(path)


def _explain(path: Path, error: sqlite3.Error) -> InputError:
    name = printable(path)
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_BUSY:
            return GalleryBusyError(f"{name}: another program is holding the gallery")
        case sqlite3.SQLITE_NOTADB:
            return InputError(f"{name}: not a gallery, or damaged")
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return InputError(f"{name}: no permission to use the gallery or its folder")
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return InputError(f"{name}: {error}")
    return damaged(path)
