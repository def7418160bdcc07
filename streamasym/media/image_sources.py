"""Image files as sources of frames."""

from collections.abc import Generator
from pathlib import Path

from streamasym.errors import InputError
from streamasym.media.files import File, printable
from streamasym.media.frame import NOMINAL_FPS, Frame, fit_frame
from streamasym.media.images import open_image, read_image, require_images, upright_rgb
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

    def __init__(self, path: File) -> None:
        self._pixels = fit_frame(read_image(path))
        super().__init__(printable(path), live=False, fps=None, frame_count=1)

    def _read(self) -> Generator[Frame, None, None]:
        yield Frame(0, 0.0, self._pixels)


class Animation(Source):
    """An animated WebP, PNG or AVIF, timed by how long each frame shows."""

    def __init__(self, path: File) -> None:
        self._path = path
        with open_image(path) as image:
            # An animated PNG may begin with a picture that is only for viewers that cannot play it.
            self._positions = range(bool(image.info.get("default_image")), getattr(image, "n_frames", 1))
            image.seek(self._positions[0])
            image.load()
            first_ms = image.info.get("duration")
        fps = 1000 / first_ms if first_ms else NOMINAL_FPS
        super().__init__(printable(path), live=False, fps=fps, frame_count=len(self._positions))

    def _read(self) -> Generator[Frame, None, None]:
        index, time_ms = 0, 0.0
        try:
            with open_image(self._path) as image:
                for position in self._positions:
                    image.seek(position)
                    # The next frame is drawn over this one, which must therefore stay as it is stored.
                    yield Frame(index, time_ms / 1000, fit_frame(upright_rgb(image.copy())))
                    index, time_ms = index + 1, time_ms + (image.info.get("duration") or 1000 / NOMINAL_FPS)
        except InputError as error:
            cause = "its data is damaged or cut short"
            raise InputError(f"{self.name}: the video breaks off after {index} frames: {cause}") from error
