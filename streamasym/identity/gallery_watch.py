"""Notices, cheaply enough for every frame, that a gallery has changed or cannot be read."""

import logging
import math
from pathlib import Path

from streamasym.errors import InputError
from streamasym.identity.gallery import WAIT_S, Gallery
from streamasym.identity.gallery_file import GalleryBusyError

# A file's time stamp can be too coarse to show a write.
FULL_LOOK_GAP_S = 0.5

_log = logging.getLogger(__name__)


class GalleryWatch:
    """A `live` watch never waits and never raises."""

    def __init__(self, path: Path, *, live: bool) -> None:
        self._gallery, self._live = Gallery(path, wait_s=0 if live else WAIT_S), live
        self._stamp: tuple[int, ...] | None = None
        self._revision: bytes | None = None
        self._looked_at_s = -math.inf
        self._complaint = ""

    def revision(self, time_s: float) -> bytes | None:
        """The gallery's revision now, or None while it cannot be read."""
        stamp = _file_stamp(self._gallery.path)
        if self._revision is None or stamp != self._stamp or abs(time_s - self._looked_at_s) >= FULL_LOOK_GAP_S:
            self._stamp, self._looked_at_s, self._revision = stamp, time_s, None
            try:
                self._revision = self._gallery.revision()
            except InputError as error:
                self.complain(error)
        return self._revision

    def complain(self, error: InputError) -> None:
        if not self._live:
            raise error
        if not isinstance(error, GalleryBusyError) and str(error) != self._complaint:
            self._complaint = str(error)
            _log.warning("%s; nobody will match until it can be read", error)


def _file_stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
