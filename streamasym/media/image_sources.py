"""Image files as sources of frames."""

from collections.abc import Generator
from pathlib import Path

from streamasym.media.files import printable
from streamasym.media.frame import NOMINAL_FPS, Frame, fit_frame
from streamasym.media.images import read_image, require_images
from streamasym.media.source import Source


class ImageFolder(Source):
    """A frame per image, in the natural order of their names."""

    def __init__(self, folder: Path) -> None:
        self._paths = require_images(folder)
        super().__init__(printable(folder), live=False, fps=NOMINAL_FPS, frame_count=len(self._paths))

    def _read(self) -> Generator[Frame, None, None]:
        for index, path in enumerate(self._paths):
            yield Frame(index, index / NOMINAL_FPS, fit_frame(read_image(path)))


class Still(Source):
    """One image as a single frame."""

    def __init__(self, path: Path) -> None:
        self._pixels = fit_frame(read_image(path))
        super().__init__(printable(path), live=False, fps=None, frame_count=1)

    def _read(self) -> Generator[Frame, None, None]:
        yield Frame(0, 0.0, self._pixels)
