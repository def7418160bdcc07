"""Open whatever the user names as a source of frames."""

import os
import re
from pathlib import Path

from streamasym.errors import InputError
from streamasym.media.files import File, MemoryFile, printable, require_content
from streamasym.media.frame import Size
from streamasym.media.interpretation import LIVE_HAS_OWN_TIMES, is_camera
from streamasym.media.source import Source

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_MISTYPED_URL = re.compile(r"(?i)\W*(rtsp|rtmp|http)s?(:|//)|[^/\\]{2,}:.*@")


def open_source(
    spec: str | int | File,
    *,
    mirrored: bool | None = None,
    capture_fps: float | None = None,
    keep_trying: bool = False,
    size: Size | None = None,
) -> Source:
    """Open a camera index, video, still image, image folder or stream URL, or raise InputError.

    A string of digits is a camera; a Path is always a file or folder; `env:NAME` is the URL in that
    environment variable. `mirrored` says that the input is a mirror image, and flips it back; by default a
    file's mirror tag says. `capture_fps` is the rate at which a file was filmed; by default its slow-motion tag says.
    `keep_trying` waits for a live stream to come back even if its server ended it, as a door must.
    `size` is the width and height to ask of a camera.
    """
    source = _open_file(spec) if isinstance(spec, MemoryFile) else _open(spec, keep_trying, size)
    if source.live and capture_fps:
        source.close()
        raise InputError(f"{source.name}: {LIVE_HAS_OWN_TIMES}")
    source.mirrored, source.capture_fps = mirrored, None if capture_fps is None else float(capture_fps)
    return source


def refuse_photo(spec: str | int | Path) -> None:
    """For a command that follows faces over time: raise InputError for one photo, and name the command for it."""
    if path := path_of(spec):
        from streamasym.media.images import is_photo

        if is_photo(path):
            require_content(path)
            raise InputError(f"{printable(path)}: this is a photo, not a video; give it to 'streamasym measure'")


def require_file(spec: str | int | Path) -> None:
    """Raise InputError if a file is named that cannot be read, without opening it as a video."""
    if (path := path_of(spec)) and not os.path.isdir(path):  # noqa: PTH112
        require_content(path)


def path_of(spec: str | int | Path) -> Path | None:
    """The file or folder that is named; None for a camera, a stream, or a mistyped URL."""
    if isinstance(spec, Path):
        return spec
    if isinstance(spec, int) or spec.isdecimal() or spec.lower().startswith("env:") or _URL.match(spec.strip()):
        return None
    return None if _MISTYPED_URL.match(spec) and not os.path.lexists(spec) else Path(spec)


def shown_name(spec: str | int | Path) -> str:
    """A source as it was typed, but for whatever may be a password."""
    if path_of(spec) or re.fullmatch(r"\d+|env:\w+", str(spec)):
        return str(spec)
    from streamasym.media.stream import public_name

    return public_name(str(spec).strip()) if _URL.match(str(spec).strip()) else "a mistyped URL"


def _url_in_environment(name: str) -> str:
    # Neither a bad name nor a bad value is quoted, as either may be a URL with its password.
    if not re.fullmatch(r"\w+", name):
        raise InputError("env: must be followed by the name of an environment variable, not by its value")
    url = os.environ.get(name, "").strip()
    if not _URL.match(url):
        cause = "does not hold a URL such as rtsp://camera/path" if url else "is not set"
        raise InputError(f"env:{name}: the environment variable {cause}")
    return url


def _open(spec: str | int | Path, keep_trying: bool, size: Size | None) -> Source:
    if isinstance(spec, str) and spec.lower().startswith("env:"):
        spec = _url_in_environment(spec[len("env:") :])
    # Each kind is imported on demand, as FFmpeg and the image codecs are slow to load.
    if is_camera(spec):
        from streamasym.media.camera import Camera

        return Camera(int(str(spec)), size)
    if isinstance(spec, str) and _URL.match(spec.strip()):
        from streamasym.media.stream import open_stream

        return open_stream(spec.strip(), keep_trying=keep_trying)
    if isinstance(spec, str) and _MISTYPED_URL.match(spec) and not os.path.lexists(spec):
        raise InputError("the source is neither a file nor a URL of the form rtsp://user:password@camera/path")
    if spec == "":
        raise InputError("the source's name is empty")

    path = Path(str(spec))
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a forbidden or overlong path)
        from streamasym.media.image_sources import ImageFolder

        return ImageFolder(path)
    return _open_file(path)


def _open_file(path: File) -> Source:
    from streamasym.media.images import IMAGE_SUFFIXES, is_photo

    if path.suffix.lower() in IMAGE_SUFFIXES - {".gif"}:
        from streamasym.media.image_sources import Animation, Still

        return Still(path) if is_photo(path) else Animation(path)

    from streamasym.media.container import VideoFile

    return VideoFile(path)
