"""Open whatever the user names as a source of frames."""

import os
import re
from pathlib import Path

from streamasym.errors import InputError
from streamasym.media.source import Source

__all__ = ["Source", "open_source"]


def open_source(spec: str | int | Path, *, mirrored: bool = False) -> Source:
    """Open a camera index, video, still image, image folder or stream URL, or raise InputError.

    A string of digits is a camera; a Path is always a file or folder. `mirrored` says that the input
    is a mirror image, and flips it back.
    """
    source = _open(spec)
    source.mirrored = mirrored
    return source


def _open(spec: str | int | Path) -> Source:
    # Each kind is imported on demand, as FFmpeg and the image codecs are slow to load.
    if isinstance(spec, int) or (isinstance(spec, str) and re.fullmatch(r"[0-9]{1,9}", spec)):
        from streamasym.media.camera import Camera

        return Camera(int(spec))
    if isinstance(spec, str) and re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", spec.strip()):
        from streamasym.media.stream import Stream

        return Stream(spec.strip())
    if spec == "":
        raise InputError("the source's name is empty")

    from streamasym.media.images import IMAGE_SUFFIXES

    path = Path(spec)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a forbidden or overlong path)
        from streamasym.media.image_folder import ImageFolder

        return ImageFolder(path)
    if path.suffix.lower() in IMAGE_SUFFIXES - {".gif"}:
        from streamasym.media.still import Still

        return Still(path)

    from streamasym.media.video_file import VideoFile

    return VideoFile(path)
