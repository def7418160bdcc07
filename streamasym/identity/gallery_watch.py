"""Notices, cheaply enough for every frame, that a gallery has changed."""

import math
from pathlib import Path

from streamasym.identity.gallery import Gallery

# A file's time stamp can be too coarse to show a write.
FULL_LOOK_GAP_S = 0.5


class GalleryWatch:
    """Opens the gallery only when its file has changed, or has not been looked at for a while."""

    def __init__(self, path: Path, *, wait_s: float) -> None:
        self._gallery = Gallery(path, wait_s=wait_s)
        self._stamp: tuple[int, ...] | None = None
        self._revision: bytes | None = None
        self._looked_at_s = -math.inf

    def revision(self, time_s: float) -> bytes:
        """The gallery's revision now. Raises InputError while it cannot be read."""
        stamp = _file_stamp(self._gallery.path)
        if self._revision is None or stamp != self._stamp or abs(time_s - self._looked_at_s) >= FULL_LOOK_GAP_S:
            self._stamp, self._looked_at_s, self._revision = stamp, time_s, None
            self._revision = self._gallery.revision()
        return self._revision


def _file_stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
