"""Saves a document with its report, and opens it again.

NAME.json holds the document. Its pictures lie beside it as NAME.1.png and so on, and its other arrays in NAME.npz.
JSON has no NaN, so an unknown number is the text "nan".
"""

import json
import zipfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from streamasym.documents.base import FORMAT_VERSION, Document
from streamasym.errors import InputError
from streamasym.media.files import printable, read_text
from streamasym.media.images import encode_image, read_image
from streamasym.outputs.folder import whole_file, write_page
from streamasym.outputs.tables import replace_non_finite

MAX_DOCUMENT_BYTES = 20 * 10**6
REPORT_FILES = r"(\.html|\.json|\.npz|\.\d+\.png)"
"""What follows NAME in the files of a report and its document."""

# For each kind, its class and its report, within `documents` and `views.report`. A scan's are slow to import.
_KINDS = {
    "photo": ("faces.PhotoDocument", "faces.photo_page"),
    "track": ("faces.TrackDocument", "faces.track_page"),
    "exam": ("exam.ExamDocument", "exam.exam_page"),
    "scan": ("scans.ScanDocument", "scan.scan_report"),
    "scan_change": ("scans.ChangeDocument", "scan_change.change_report"),
    "comparison": ("comparison.ComparisonDocument", "comparison.comparison_page"),
}


def render(document: Document) -> str:
    """The document's report: one self-contained HTML page."""
    report: Callable[[Document], str] = _named("views.report", _KINDS[str(document.__struct_config__.tag)][1])
    return report(document)


def save_report(folder: Path, page: str, document: Document) -> tuple[str, ...]:
    """Save the report as `page`, a path within the folder, with its document beside it. Returns every such path."""
    written = save_document((folder / page).with_suffix(".json"), document)
    write_page(folder / page, render(document))
    return page, *(path.relative_to(folder).as_posix() for path in written)


def save_document(path: Path, document: Document) -> list[Path]:
    """The JSON file is written last, so one that exists is whole. Returns the files."""
    arrays: dict[str, Any] = {}
    pictures: list[Path] = []

    def put_aside(array: Any) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        if array.dtype != np.uint8 or array.shape[2:] != (3,):
            arrays[key := str(len(arrays))] = array
            return {"array": key}
        pictures.append(path.with_suffix(f".{len(pictures) + 1}.png"))
        with whole_file(pictures[-1]) as file:
            file.write(encode_image(array, "png"))
        return {"picture": len(pictures)}

    content = replace_non_finite(msgspec.to_builtins(document, enc_hook=put_aside), str)
    with whole_file(path.with_suffix(".npz")) as file:
        np.savez_compressed(file, **arrays)
    with whole_file(path) as file:
        file.write(f"{json.dumps(content, indent=2)}\n".encode())
    return [path, path.with_suffix(".npz"), *pictures]


def load_document(path: Path) -> Document:
    """Any kind of document, or InputError."""
    text = read_text(path, MAX_DOCUMENT_BYTES)
    try:
        content = json.loads(text)
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(f"{printable(path)}: has format {content['format_version']}; it needs a newer streamasym")
        kind = _named("documents", _KINDS[content["kind"]][0])
        with np.load(path.with_suffix(".npz")) as arrays:

            def fetch(_: type, place: dict[str, Any]) -> Any:
                if "array" in place:
                    return arrays[place["array"]]
                return read_image(path.with_suffix(f".{int(place['picture'])}.png"))

            return msgspec.convert(content, kind, strict=False, dec_hook=fetch)
    except OSError as error:
        raise InputError(f"{printable(error.filename or path)}: {error.strerror or error}") from error
    except (ValueError, KeyError, TypeError, EOFError, RecursionError, zipfile.BadZipFile) as error:
        raise InputError(f"{printable(path)}: not a saved result, or damaged") from error


def _named(package: str, name: str) -> Any:
    module, member = name.split(".")
    return getattr(import_module(f"streamasym.{package}.{module}"), member)
