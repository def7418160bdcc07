"""Finds a cohort's members in the folder of a group."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from streamasym.media.files import visible_entries
from streamasym.media.images import CLIP_SUFFIXES, IMAGE_SUFFIXES
from streamasym.scan.loading import SCAN_SUFFIXES
from streamasym.studies.visits.places import is_one_visit


def members_under(folder: Path, above: Sequence[Path], textured: bool = False) -> Iterator[Path]:
    """Scans, photos, clips, and folders that are one visit.

    A picture is a texture if it bears a scan's name, or lies beside or below a file that refers to textures. A clip
    that bears a photo's name is that photo's live part. A link that leads back to a folder `above`, or further up, is
    not followed.
    """
    if any(earlier.resolve().is_relative_to(folder.resolve()) for earlier in above):
        return
    entries = visible_entries(folder)
    scans, photos = (
        {path.stem for path in entries if path.suffix.lower() in suffixes}
        for suffixes in (SCAN_SUFFIXES, IMAGE_SUFFIXES)
    )
    textured = textured or any(path.suffix.lower() in (".mtl", ".gltf") for path in entries)
    for path in entries:
        suffix = path.suffix.lower()
        if os.path.isdir(path):  # noqa: PTH112
            yield from [path] if is_one_visit(path) else members_under(path, [*above, folder], textured)
        elif (
            suffix in SCAN_SUFFIXES
            or (suffix in IMAGE_SUFFIXES and not textured and path.stem not in scans)
            or (suffix in CLIP_SUFFIXES and path.stem not in photos)
        ):
            yield path
