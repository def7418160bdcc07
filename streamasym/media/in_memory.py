"""Pictures that a program hands over in place of a file: arrays and Pillow images."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import TiffImageFile

from streamasym.core.arrays import Pixels
from streamasym.errors import InputError
from streamasym.media.files import MemoryFile, printable, require_content
from streamasym.media.images import encode_image, upright_rgb

Picture: TypeAlias = Pixels | Image.Image
Photo: TypeAlias = str | Path | Picture

UNNAMED = "the image"
_WANTED = "a uint8 RGB array of shape (height, width, 3) or a Pillow image"


def as_pixels(picture: object, name: str = UNNAMED) -> Pixels:
    """Upright RGB pixels, or InputError. A Pillow image is read as its file would be, and is left as it is."""
    if isinstance(picture, Image.Image):
        try:
            picture = upright_rgb(_copy_of(picture))
        except (OSError, ValueError, AssertionError, AttributeError) as error:
            raise InputError(f"{name}: the Pillow image is closed, damaged or cut short") from error
    if not isinstance(picture, np.ndarray):
        raise InputError(f"{name} must be {_WANTED}, not {type(picture).__name__}")
    if picture.dtype != np.uint8 or picture.shape[2:] != (3,) or not picture.size:
        raise InputError(f"{name} must be {_WANTED}, not {picture.dtype} of shape {picture.shape}")
    return np.asarray(picture)


def _copy_of(image: Image.Image) -> Image.Image:
    if not isinstance(image, TiffImageFile):
        return image.copy()
    # Pillow maps an uncompressed TIFF into memory if it knows the file's name, and then turns it wrongly.
    name, image.filename = image.filename, ""
    try:
        return image.copy()
    finally:
        image.filename = name


def path_or_pixels(photo: object, name: str = UNNAMED) -> str | Path | Pixels:
    """Whatever a program gave as a photo, or InputError. Pixels are a copy, since the program may reuse its buffer."""
    if isinstance(photo, os.PathLike):
        return Path(os.fsdecode(photo))
    if isinstance(photo, str):
        return photo
    if not isinstance(photo, np.ndarray | Image.Image):
        raise InputError(f"{name} must be a path, {_WANTED}, not {type(photo).__name__}")
    return as_pixels(photo, name).copy()


def source_or_pixels(source: object) -> str | int | Path | Pixels:
    """The same where a camera's index will do too."""
    return source if isinstance(source, int) else path_or_pixels(source)


def is_many(given: object) -> TypeGuard[Iterable[Any]]:
    """Whether it holds pictures or sources, though a name, a mapping and a single array can be iterated too."""
    if isinstance(given, np.ndarray):
        return given.ndim == 4
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)


def labelled_file(label: str, photo: object) -> MemoryFile:
    """A photo under a name of the caller's choice."""
    given = path_or_pixels(photo, printable(label))
    if isinstance(given, np.ndarray):
        return MemoryFile(label, encode_image(given, "bmp"))
    require_content(path := Path(given))
    return MemoryFile(label, path.read_bytes())
