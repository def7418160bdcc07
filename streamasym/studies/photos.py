"""The labelled photos of an evaluation: a folder per person, or a CSV file."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from streamasym.errors import InputError
from streamasym.media.files import printable, visible_entries
from streamasym.media.images import list_images
from streamasym.media.manifest import Row, labels, listed_files, read_rows

MAX_PHOTOS = 5_000
MAX_GROUPS = 50
MAX_EXPRESSIONS = 12
NEUTRAL, MIDDLE, PEAK = "neutral", "middle", "peak"
_PHASES = {"": "", NEUTRAL: NEUTRAL, MIDDLE: MIDDLE, "mid": MIDDLE, PEAK: PEAK, "apex": PEAK}


@dataclass(frozen=True, slots=True)
class Photo:
    """A label that was not given is empty. `expression` and `phase` are in lower case."""

    path: Path
    subject: str
    expression: str = ""
    phase: str = ""
    session: str = ""
    group: str = ""


def read_photos(manifest: Path) -> list[Photo]:
    """In the manifest's order. No image is opened, so a set that cannot be evaluated is refused at once."""
    name = printable(manifest)
    photos = _from_folders(manifest) if os.path.isdir(manifest) else _from_table(manifest)  # noqa: PTH112
    if reason := too_few(photos):
        raise InputError(f"{name}: {reason}")
    for kind, most in (("group", MAX_GROUPS), ("expression", MAX_EXPRESSIONS)):
        if (count := len({getattr(photo, kind) for photo in photos} - {""})) > most:
            raise InputError(f"{name}: has {count} {kind}s, and the limit is {most}")
    return photos


def too_few(photos: list[Photo]) -> str | None:
    """Why nobody could be told from anybody else, or None."""
    counts = Counter(photo.subject for photo in photos)
    if len(counts) < 2:
        return "an evaluation needs photos of two people or more"
    return "nobody has two photos, so there is nothing to recognise" if max(counts.values()) < 2 else None


def _from_folders(root: Path) -> list[Photo]:
    photos: list[Photo] = []
    for folder in filter(os.path.isdir, visible_entries(root)):
        photos += [Photo(path, printable(folder.name)) for path in list_images(folder)]
        if len(photos) > MAX_PHOTOS:
            raise InputError(f"{printable(root)}: holds more than {MAX_PHOTOS:,} photos, which is the limit")
    if not photos:
        raise InputError(f"{printable(root)}: holds no folders of photos; give one folder per person, or a CSV file")
    return photos


def _from_table(manifest: Path) -> list[Photo]:
    rows = read_rows(manifest, ("path", "subject"), most_rows=MAX_PHOTOS)
    paths, sessions = listed_files(manifest, rows), labels(rows, "session")
    if any(sessions) and not all(sessions):
        line = rows[sessions.index("")].line
        raise InputError(f"{printable(manifest)}, line {line}: no session is given, though other rows have one")
    expressions = [label.casefold() for label in labels(rows, "expression")]
    phases = [_phase(manifest, row, typed) for row, typed in zip(rows, labels(rows, "phase"), strict=True)]
    if NEUTRAL in expressions and not any(phases):
        phases = [expression and (NEUTRAL if expression == NEUTRAL else PEAK) for expression in expressions]
    return list(map(Photo, paths, labels(rows, "subject"), expressions, phases, sessions, labels(rows, "group")))


def _phase(manifest: Path, row: Row, typed: str) -> str:
    if typed.casefold() not in _PHASES:
        raise InputError(f"{printable(manifest)}, line {row.line}: phase is neutral, middle or peak; not {typed!r}")
    return _PHASES[typed.casefold()]
