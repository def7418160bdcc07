"""Where a visit lies on the disk."""

import re
from pathlib import Path

from streamasym.face.movement.results import Expression
from streamasym.media.images import list_images

# Within the --out folder of `exam`, `run`, `measure` and `scan`, or that of a batch of clips.
_DOCUMENTS = (
    "tracks/track-*.json",
    *(f"reports/{kind}-*.json" for kind in ("exam", "photo", "scan")),
    "[0-9]*-*/tracks/track-*.json",
)


def documents_in(folder: Path) -> list[Path]:
    """The documents of the faces that a command saved there. An exam stands for the tracks that came with it."""
    return list(folder.glob("exam.json")) or [path for pattern in _DOCUMENTS for path in sorted(folder.glob(pattern))]


def is_one_visit(folder: Path) -> bool:
    """Whether it holds saved results, or photos that are named after rest and an expression."""
    names = {"_".join(re.findall(r"[a-z]+", path.stem.casefold())) for path in list_images(folder)}
    return bool(documents_in(folder)) or ("rest" in names and not names.isdisjoint(Expression))
