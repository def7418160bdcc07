"""The enrolled people, their samples, and each matcher's features of those."""

import difflib
import hashlib
import secrets
import sqlite3
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.errors import InputError
from streamasym.identity.gallery_file import EmptyGalleryError, damaged, reading, writing
from streamasym.identity.matchers import Matcher
from streamasym.identity.names import clean_name
from streamasym.identity.record import pack, unpack
from streamasym.identity.sample import Sample
from streamasym.media.files import printable

WAIT_S = 30.0


@dataclass(frozen=True, slots=True)
class Person:
    """`id` is random and never reused, so that a log can refer to someone without naming them."""

    id: str
    name: str
    enrolled_utc: str
    sample_count: int


@dataclass(frozen=True, slots=True)
class Enrolled:
    """One matcher's view of a gallery: a row of `features` for each sample, whose person is in `owners`."""

    revision: bytes
    owners: list[Person]
    features: Floats


class Gallery:
    """Holds nothing open: each call is one transaction, and raises InputError if the file cannot be used."""

    def __init__(self, path: str | Path, *, wait_s: float = WAIT_S) -> None:
        self.path = Path(path)
        self._wait_s = wait_s
        self._checked = False

    def check(self, *, allow_new: bool = False) -> None:
        """Look for damage in the whole file, once. With `allow_new`, a place where one can be made is fine too."""
        if self._checked or (allow_new and self._is_new()):
            return
        with reading(self.path, self._wait_s) as db:
            if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise damaged(self.path)
            for (sample_id,) in db.execute("SELECT id FROM samples"):
                self._record(db, sample_id)
        self._checked = True

    def revision(self) -> bytes:
        """A token that changes with every write."""
        with reading(self.path, self._wait_s) as db:
            return self._revision(db)

    def people(self) -> list[Person]:
        """Everyone, in the order of their names."""
        with reading(self.path, self._wait_s) as db:
            return _people(db)

    def samples(self, name: str) -> list[Sample]:
        with reading(self.path, self._wait_s) as db:
            rows = db.execute("SELECT id FROM samples WHERE person = ? ORDER BY id", [self._id_of(db, name)])
            return [unpack(self._record(db, sample_id)) for (sample_id,) in rows]

    def load(self, matcher: Matcher) -> Enrolled:
        """Features that are not cached for this version of the matcher are computed from the samples."""
        with reading(self.path, self._wait_s) as db:
            people = {person.id: person for person in _people(db)}
            rows = db.execute(
                """SELECT id, person, crc32, CAST(vector AS BLOB) FROM samples
                LEFT JOIN features ON sample = id AND matcher = ? AND version = ?""",
                [matcher.name, matcher.version],
            )
            owners, vectors = [], []
            for sample_id, person_id, crc32, vector in rows:
                if person_id not in people:
                    raise damaged(self.path)
                owners.append(people[person_id])
                if vector is not None and zlib.crc32(vector) == crc32:
                    vectors.append(np.frombuffer(vector, "<f4"))
                else:
                    vectors.append(matcher.features(unpack(self._record(db, sample_id))))
            return Enrolled(self._revision(db), owners, np.array(vectors, np.float32))

    def add(self, name: str, samples: Sequence[Sample], matchers: Sequence[Matcher] = ()) -> Person:
        """Give a person, new or known, those samples that they lack. Makes the file if there is none.

        Also brings everyone's cached features up to date for `matchers`.
        """
        name, records = clean_name(name), [pack(sample) for sample in samples]
        if not records:
            raise ValueError("a person needs at least one sample")
        self.check(allow_new=True)
        with writing(self.path, self._wait_s, create=True) as db:
            db.execute(
                "INSERT OR IGNORE INTO people VALUES (?, ?, strftime('%Y-%m-%dT%H:%M:%SZ'))",
                [secrets.token_hex(16), name],
            )
            person_id = self._id_of(db, name)
            db.executemany(
                "INSERT OR IGNORE INTO samples (person, sha256, record) VALUES (?, ?, ?)",
                [(person_id, hashlib.sha256(record).digest(), record) for record in records],
            )
            for matcher in matchers:
                self._cache_features(db, matcher)
            return Person(*db.execute(f"{_PEOPLE} WHERE id = ?", [person_id]).fetchone())

    def forget(self, name: str) -> None:
        """Erase a person, and leave no trace of them in the file or beside it."""
        self.check()
        # Deleted rows are zeroed, but copies left behind when SQLite moved them between pages go only with a rebuild.
        with writing(self.path, self._wait_s, rebuild=True) as db:
            db.execute("DELETE FROM people WHERE id = ?", [self._id_of(db, name)])

    def _is_new(self) -> bool:
        try:
            if not self.path.parent.is_dir():
                raise InputError(f"{printable(self.path)}: its folder does not exist")
            if not self.path.exists():
                return True
            self.revision()
        except OSError as error:
            raise InputError(f"{printable(self.path)}: {error.strerror}") from error
        except EmptyGalleryError:
            return True
        return False

    def _revision(self, db: sqlite3.Connection) -> bytes:
        for (revision,) in db.execute("SELECT revision FROM state"):
            return revision
        raise damaged(self.path)

    def _id_of(self, db: sqlite3.Connection, name: str) -> str:
        name = clean_name(name)
        for (person_id,) in db.execute("SELECT id FROM people WHERE name = ?", [name]):
            return person_id
        names = {person.name.casefold(): person.name for person in _people(db)}
        hint = "".join(f'; there is a "{names[key]}"' for key in difflib.get_close_matches(name.casefold(), names, 1))
        raise InputError(f'{printable(self.path)}: nobody is enrolled as "{name}"{hint}')

    def _record(self, db: sqlite3.Connection, sample_id: int) -> bytes:
        for sha256, record in db.execute("SELECT sha256, CAST(record AS BLOB) FROM samples WHERE id = ?", [sample_id]):
            if hashlib.sha256(record or b"").digest() == sha256:
                return record
        raise damaged(self.path)

    def _cache_features(self, db: sqlite3.Connection, matcher: Matcher) -> None:
        key = [matcher.name, matcher.version]
        lacking = "SELECT id FROM samples EXCEPT SELECT sample FROM features WHERE matcher = ? AND version = ?"
        for (sample_id,) in db.execute(lacking, key).fetchall():
            vector = matcher.features(unpack(self._record(db, sample_id))).astype("<f4").tobytes()
            db.execute("REPLACE INTO features VALUES (?, ?, ?, ?, ?)", [sample_id, *key, zlib.crc32(vector), vector])


_PEOPLE = "SELECT id, name, enrolled_utc, (SELECT count(*) FROM samples WHERE person = people.id) FROM people"


def _people(db: sqlite3.Connection) -> list[Person]:
    return [Person(*row) for row in db.execute(f"{_PEOPLE} ORDER BY name COLLATE NOCASE, name")]
