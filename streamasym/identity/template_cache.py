"""The gallery's table of templates. Any row of it can be made again from the samples."""

import sqlite3
import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.face.landmarks.anatomy import fit_checksum
from streamasym.identity.matchers import Describer

DTYPES = frozenset({"|i1", "|u1", "<i2", "<f2", "<f4", "<f8"})


def read(db: sqlite3.Connection, describer: Describer, person_id: str | None) -> dict[str, Floats]:
    """By person, the intact templates of this version: everyone's, or one person's."""
    query = "SELECT person, dtype, crc32, CAST(vector AS BLOB) FROM templates WHERE describer = ? AND version = ?"
    key = [describer.name, _version(describer)]
    rows = db.execute(f"{query} AND person = ?", [*key, person_id]) if person_id else db.execute(query, key)
    return {
        person: np.frombuffer(vector, dtype)
        for person, dtype, crc32, vector in rows
        if dtype in DTYPES and vector and _checksum(person, dtype, vector) == crc32
    }


def write(
    db: sqlite3.Connection, person_id: str, describers: Sequence[Describer], templates: Mapping[str, Floats]
) -> None:
    for describer in describers:
        dtype, vector = templates[describer.name].dtype.str, templates[describer.name].tobytes()
        row = [person_id, describer.name, _version(describer), dtype, _checksum(person_id, dtype, vector), vector]
        db.execute("REPLACE INTO templates VALUES (?, ?, ?, ?, ?, ?)", row)


def _version(describer: Describer) -> int:
    """Faces are aligned by the anatomical points, so a template made under another fit of those is made again."""
    return describer.version ^ fit_checksum()


def _checksum(person_id: str, dtype: str, vector: bytes) -> int:
    return zlib.crc32(vector, zlib.crc32(f"{person_id}{dtype}".encode()))
