"""One image as a source."""

from collections.abc import Generator
from pathlib import Path

from streamasym.media.files import printable
from streamasym.media.frame import Frame, fit_frame
from streamasym.media.images import read_image
from streamasym.media.source import Source


class Still(Source):
    """A single frame."""

    def __init__(self, path: Path) -> None:
        self._pixels = fit_frame(read_image(path))
        super().__init__(printable(path), live=False, fps=None, frame_count=1)

    def _read(self) -> Generator[Frame, None, None]:
        yield Frame(0, 0.0, self._pixels)
