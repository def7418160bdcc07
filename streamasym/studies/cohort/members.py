"""The labelled files of a cohort: a folder per group, or a CSV file."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from streamasym.errors import InputError
from streamasym.media.files import printable, visible_entries
from streamasym.media.images import IMAGE_SUFFIXES
from streamasym.media.manifest import labels, listed_files, read_rows
from streamasym.scan.loading import SCAN_SUFFIXES
from streamasym.studies.cohort.kinds import PHOTOS, SCANS, Kind

MAX_MEMBERS = 1_000
MAX_GROUPS = 12
MIN_IN_GROUP = 3


@dataclass(frozen=True, slots=True)
class Member:
    path: Path
    group: str


def read_members(manifest: Path) -> tuple[Kind, list[Member]]:
    """In the manifest's order. No file is opened, so a cohort that cannot be studied is refused at once."""
    name = printable(manifest)
    members = _from_folders(manifest) if os.path.isdir(manifest) else _from_table(manifest)  # noqa: PTH112
    scans, photos = (
        [member.path for member in members if member.path.suffix.lower() in suffixes]
        for suffixes in (SCAN_SUFFIXES, IMAGE_SUFFIXES)
    )
    if scans and photos:
        raise InputError(
            f"{name}: mixes scans ({printable(scans[0].name)}) and photos ({printable(photos[0].name)}), "
            "whose figures cannot be compared"
        )
    if not scans and not photos:
        raise InputError(f"{name}: holds no scans or photos in groups; give one folder per group, or a CSV file")
    sizes = Counter(member.group for member in members)
    if len(sizes) > MAX_GROUPS:
        raise InputError(f"{name}: has {len(sizes)} groups, and the limit is {MAX_GROUPS}")
    group, size = sizes.most_common()[-1]
    if size < MIN_IN_GROUP:
        raise InputError(f"{name}: a group needs {MIN_IN_GROUP} members or more, and '{printable(group)}' has {size}")
    return SCANS if scans else PHOTOS, members


def _from_table(manifest: Path) -> list[Member]:
    rows = read_rows(manifest, ("path", "group"), most_rows=MAX_MEMBERS)
    return list(map(Member, listed_files(manifest, rows), labels(rows, "group")))


def _from_folders(root: Path) -> list[Member]:
    groups = filter(os.path.isdir, visible_entries(root))
    found = (Member(path, printable(group.name)) for group in groups for path in _faces_under(group, [root]))
    members = list(islice(found, MAX_MEMBERS + 1))
    if len(members) > MAX_MEMBERS:
        raise InputError(f"{printable(root)}: holds more than {MAX_MEMBERS:,} files, which is the limit")
    return members


def _faces_under(folder: Path, above: Sequence[Path], textured: bool = False) -> Iterator[Path]:
    """A picture is a texture if it bears a scan's name, or lies beside or below a file that refers to textures.

    A link that leads back to a folder `above`, or further up, is not followed.
    """
    if any(earlier.resolve().is_relative_to(folder.resolve()) for earlier in above):
        return
    entries = visible_entries(folder)
    stems = {path.stem for path in entries if path.suffix.lower() in SCAN_SUFFIXES}
    textured = textured or any(path.suffix.lower() in (".mtl", ".gltf") for path in entries)
    for path in entries:
        suffix = path.suffix.lower()
        if os.path.isdir(path):  # noqa: PTH112
            yield from _faces_under(path, [*above, folder], textured)
        elif suffix in SCAN_SUFFIXES or (suffix in IMAGE_SUFFIXES and not textured and path.stem not in stems):
            yield path
