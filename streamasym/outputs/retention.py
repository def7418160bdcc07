"""Keeps the results of an endless run within a size, and off the last of the disk, by erasing the oldest."""

import logging
import shutil
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from streamasym.media.files import writing

# The smaller of these stays free. It is half of what a recording leaves, so that one costs no other results.
RESERVE_BYTES, RESERVE_SHARE = 5 * 10**8, 0.05
PART_SHARE = 0.1

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Kept:
    files: Sequence[Path]
    size_bytes: int
    on_erased: Callable[[], None]


class Retention:
    """Only files that were given to `keep` are ever erased. It is used from one thread at a time.

    `part_bytes` is the room that is left for a file that still grows.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        with writing(folder):
            # Some network file systems give no size.
            self._reserve_bytes = min(RESERVE_BYTES, RESERVE_SHARE * shutil.disk_usage(folder).total)
        self.part_bytes = min(PART_SHARE * max_bytes, (self._reserve_bytes or RESERVE_BYTES) / 2)
        self._room_bytes = max_bytes - self.part_bytes
        self._kept: deque[_Kept] = deque()
        self._has_erased = False

    def keep(self, files: Sequence[Path], on_erased: Callable[[], None] = lambda: None) -> None:
        """Takes finished files that stay or go together, and makes room for them."""
        with writing(self._folder):
            self._kept.append(_Kept(files, sum(file.stat().st_size for file in files), on_erased))
            self._room_bytes -= self._kept[-1].size_bytes
            while self._kept and (self._room_bytes < 0 or shutil.disk_usage(self._folder).free < self._reserve_bytes):
                self._erase(self._kept.popleft())

    def _erase(self, oldest: _Kept) -> None:
        if not self._has_erased:
            self._has_erased = True
            cause = "the results have reached their limit" if self._room_bytes < 0 else "the disk is nearly full"
            _log.warning("%s: %s, so from now on the oldest rows and tracks are erased", self._folder, cause)
        for file in oldest.files:
            file.unlink(missing_ok=True)
        self._room_bytes += oldest.size_bytes
        oldest.on_erased()
