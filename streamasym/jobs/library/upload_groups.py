"""Sorts files that were given together, by their names alone, into what is measured as one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePosixPath

from streamasym.errors import InputError
from streamasym.jobs.exam.base import RefusedError
from streamasym.jobs.exam.photos import expressions_named
from streamasym.media.files import MemoryFile
from streamasym.media.images import IMAGE_SUFFIXES
from streamasym.scan.loading import SCAN_SUFFIXES

MAX_FILES, MAX_UPLOAD_BYTES, MAX_NAME_LENGTH = 200, 500 * 10**6, 1024
_TEXTURED = {".obj", ".gltf"}
_SYSTEM_NAMES = {"__macosx", "thumbs.db", "desktop.ini"}


class Kind(StrEnum):
    """A `PICTURE` is a photo or an animation. Whatever is named as nothing else is tried as a clip."""

    PICTURE = "picture"
    EXAM = "exam"
    CLIP = "clip"
    SCAN = "scan"
    ARCHIVE = "archive"


@dataclass(frozen=True)
class Group:
    """`members` are places in the list of names. `textures` may belong to a scan, and are not needed to measure it."""

    kind: Kind
    name: str
    members: Sequence[int]
    textures: Sequence[int] = ()


def groups_of(names: Sequence[str], materials: str = "") -> list[Group]:
    """A name may have folders before it, and only files of one folder go together. Hidden files are left out.

    `materials` is the text of the MTL files among them.
    """
    paths = {place: PurePosixPath(name.replace("\\", "/")) for place, name in enumerate(names)}
    folders: dict[PurePosixPath, dict[int, PurePosixPath]] = defaultdict(dict)
    for place, path in paths.items():
        if not any((part.startswith(".") and part != "..") or part.lower() in _SYSTEM_NAMES for part in path.parts):
            in_textures = path.parent.name.lower() == "textures"
            folders[path.parent.parent if in_textures else path.parent][place] = path
    groups = [group for folder, files in folders.items() for group in _in_folder(folder.name, files, materials)]
    return sorted(groups, key=lambda group: min(group.members))


def require_within_limits(name: str, sizes: Sequence[int]) -> None:
    """Raises InputError for files that are too many or too large to be taken as one upload."""
    if len(sizes) > MAX_FILES:
        raise InputError(f"{name}: {len(sizes):,} files, and the limit is {MAX_FILES} at a time")
    if sum(sizes) > MAX_UPLOAD_BYTES:
        raise InputError(f"{name}: larger than {MAX_UPLOAD_BYTES // 10**6} MB, which is the limit here")


def _in_folder(folder: str, files: dict[int, PurePosixPath], materials: str) -> Iterator[Group]:
    def having(*suffixes: str) -> list[int]:
        return [place for place, path in files.items() if path.suffix.lower() in suffixes]

    pictures, scans = having(*IMAGE_SUFFIXES), having(*SCAN_SUFFIXES)
    exam = _exam_among(folder, {place: files[place] for place in pictures})
    taken = {*exam, *scans}
    if exam:
        yield Group(Kind.EXAM, folder or "Exam from photos", exam)
    for scan in scans:
        path = files[scan]
        buffers = having(".bin") if path.suffix.lower() == ".gltf" else []
        libraries = having(".mtl") if path.suffix.lower() == ".obj" else []
        textures = [
            place
            for place in pictures
            if place not in exam and _is_texture(files[place], path, materials if libraries else "")
        ]
        taken |= {*buffers, *libraries, *textures}
        yield Group(Kind.SCAN, str(path), [scan, *buffers], [*libraries, *textures])
    for place in files.keys() - taken:
        kind = Kind.PICTURE if place in pictures else Kind.ARCHIVE if place in having(".zip") else Kind.CLIP
        yield Group(kind, str(files[place]), [place])


def _is_texture(picture: PurePosixPath, scan: PurePosixPath, materials: str) -> bool:
    """A texture can show a face, flattened, which must not be measured as a photo."""
    if materials:
        return bool(re.search(rf"[\s/\\]{re.escape(picture.name)}(?!\S)", materials, re.IGNORECASE))
    words = (
        f"/{scan.stem.casefold()}",
        "tex",
        "material",
        "diffuse",
        "albedo",
        "color",
        "normal",
        "rough",
        "occlusion",
    )
    name = f"{picture.parent.name if picture.parent != scan.parent else ''}/{picture.stem}".casefold()
    return scan.suffix.lower() in _TEXTURED and any(word in name for word in words)


def _exam_among(folder: str, pictures: dict[int, PurePosixPath]) -> list[int]:
    """Photos whose names clash still make a group, so that the exam says what is wrong with them."""
    files = {place: MemoryFile(str(path), b"") for place, path in pictures.items()}
    with suppress(RefusedError):
        named = expressions_named(folder, list(files.values()))
        return [place for place, file in files.items() if file in named]
    return []
