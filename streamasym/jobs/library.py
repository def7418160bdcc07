"""The app's folder. Each result in it is a folder such as `--out` writes, with a label if the app saved it."""

import contextlib
import csv
import hashlib
import io
import itertools
import os
import re
import shutil
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

import msgspec

from streamasym.documents.base import FORMAT_VERSION
from streamasym.errors import InputError
from streamasym.jobs import clips, compare, exam, photo, scan
from streamasym.jobs.drafts import Draft
from streamasym.jobs.saving import save_draft
from streamasym.media.files import as_cell, printable, read_text, writing
from streamasym.outputs.documents import MAX_DOCUMENT_BYTES
from streamasym.outputs.run_files import FRAMES_FILE, RUN_FILES
from streamasym.outputs.tables import write_json

LABEL_FILE, MAX_LABEL_LENGTH, MAX_FOLDER_NAME_BYTES = "label.json", 120, 100
MAX_TABLE_BYTES = 200 * 10**6
_RESERVED = r"con|prn|aux|nul|(com|lpt)[\d¹²³]|unfinished-.*|reports|tracks|meshes|grids"


class ResultKind(StrEnum):
    EXAM = "exam"
    COMPARISON = "comparison"
    PHOTO = "photo"
    SCAN = "scan"
    CLIP = "clip"


@dataclass(frozen=True)
class _Form:
    """What one command writes. Its table is told from a user's own of that name by how it begins."""

    kind: ResultKind
    table: str
    heading: str
    patterns: tuple[str, ...]


_FORMS = (
    _Form(ResultKind.EXAM, exam.TABLE_FILE, "source,status,", exam.EXAM_FILES),
    _Form(ResultKind.COMPARISON, compare.TABLE_FILE, "measure,unit,before,", compare.COMPARISON_FILES),
    _Form(ResultKind.PHOTO, photo.TABLE_FILE, "path,face,status,", tuple(photo.LAYOUT.patterns)),
    _Form(ResultKind.SCAN, scan.LAYOUT.table, "path,status,units,", scan.SCAN_FILES),
    _Form(ResultKind.CLIP, FRAMES_FILE, "frame,time_s,track,", RUN_FILES),
    _Form(
        ResultKind.CLIP,
        clips.TABLE_FILE,
        "source,status,folder,",
        (*clips.LAYOUT.patterns, *(rf"\d+-[\w-]*/{each}" for each in (*RUN_FILES, re.escape(clips.MARK_FILE)))),
    ),
)


class _Label(msgspec.Struct, frozen=True):
    label: str
    saved_utc: datetime
    format_version: int = 1


class _Head(msgspec.Struct):
    """As much of a document as a list needs."""

    format_version: int
    title: str


@dataclass(frozen=True)
class SavedReport:
    """A report of an earlier release has no `document`."""

    id: str
    title: str
    page: Path
    document: Path | None


@dataclass(frozen=True)
class Saved:
    """One folder. `files` are those that streamasym wrote, and `problems` name the damaged ones."""

    id: str
    folder: Path
    label: str
    kind: ResultKind | None
    saved_utc: datetime
    table: Path | None
    reports: list[SavedReport]
    files: list[Path]
    problems: list[str]


class Library:
    """Reads the disk afresh at each call, since commands write there too. Ids are hashes, and never become paths."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def results(self) -> list[Saved]:
        """Newest first."""
        found = filter(None, map(self._read, self._folders()))
        return sorted(found, key=lambda saved: saved.saved_utc, reverse=True)

    def find(self, key: str) -> Saved:
        """By its own id, or that of one of its reports."""
        for folder in self._folders():
            if _id_of(folder) == key.partition("-")[0] and (saved := self._read(folder)):
                return saved
        raise InputError("this result is no longer here; it was deleted or moved, or the app was restarted")

    def save(self, draft: Draft, label: str) -> Saved:
        """Into a new folder, whatever is there already."""
        if not 0 < len(label := " ".join(label.split())) <= MAX_LABEL_LENGTH:
            raise InputError(f"a label needs from 1 to {MAX_LABEL_LENGTH} characters")
        with writing(self.folder):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            folder = self._new_folder(folder_name(label))
        try:
            write_json(folder / LABEL_FILE, _Label(label, datetime.now(UTC)))
            save_draft(folder, draft.titled(label))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return self.find(_id_of(folder))

    def delete(self, saved: Saved) -> bool:
        """Removes only what streamasym wrote, and the folders that this empties. Returns whether all is gone."""
        with writing(saved.folder):
            for file in sorted(saved.files, key=lambda file: file.parent == saved.folder):
                file.unlink(missing_ok=True)
        emptied = {saved.folder / each for file in saved.files for each in file.relative_to(saved.folder).parents}
        for folder in sorted(emptied - {self.folder}, reverse=True):
            with contextlib.suppress(OSError):
                folder.rmdir()
        return not saved.folder.exists()

    def _folders(self) -> list[Path]:
        """The folder may itself be one that `--out` named."""
        try:
            return [self.folder, *_subfolders(self.folder)] if self.folder.exists() else []
        except OSError as error:
            raise InputError(f"{printable(self.folder)}: {error.strerror}") from error

    def _new_folder(self, name: str) -> Path:
        taken = {unicodedata.normalize("NFC", path.name).casefold() for path in self.folder.iterdir()}
        for candidate in itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2))):
            with contextlib.suppress(FileExistsError):
                if candidate.casefold() not in taken:
                    (self.folder / candidate).mkdir(0o700)
                    break
        return self.folder / candidate

    def _read(self, folder: Path) -> Saved | None:
        try:
            return _saved_in(folder, depth=1 if folder == self.folder and not _is_batch(folder) else 2)
        except OSError as error:
            name, long_ago = printable(folder.name), datetime.fromtimestamp(0, UTC)
            return Saved(_id_of(folder), folder, name, None, long_ago, None, [], [], [f"{name}: {error.strerror}"])


def folder_name(label: str) -> str:
    """The label's letters and digits, in any script, as a name that every system takes."""
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in unicodedata.normalize("NFC", label))
    name = "-".join("".join(kept).split()).encode()[:MAX_FOLDER_NAME_BYTES].decode(errors="ignore").rstrip("-")
    return f"result-{name}".rstrip("-") if not name or re.fullmatch(_RESERVED, name, re.IGNORECASE) else name


def saved_table(saved: Saved) -> str:
    """Its table as CSV. Whoever wrote the file, no text in it is left as a formula."""
    if saved.table is None:
        raise InputError(f"{saved.label}: its table is missing or damaged")
    text = io.StringIO()
    try:
        rows = csv.reader(io.StringIO(read_text(saved.table, MAX_TABLE_BYTES)))
        csv.writer(text).writerows(
            [c if re.fullmatch(r"-[\d.]+(e[+-]?\d+)?", c) else as_cell(c) for c in row] for row in rows
        )
    except csv.Error as error:
        raise InputError(f"{printable(saved.table)}: the table is damaged") from error
    return text.getvalue()


def _id_of(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:20]


def _subfolders(folder: Path) -> list[Path]:
    """Links are not followed, so nothing outside the app's folder is shown or deleted."""
    with os.scandir(folder) as entries:
        return [Path(each) for each in entries if each.is_dir(follow_symlinks=False) and each.name[0] != "."]


def _files_in(folder: Path, depth: int) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        yield from [Path(each) for each in entries if each.is_file(follow_symlinks=False)]
    for inner in _subfolders(folder) if depth else ():
        if re.fullmatch(r"reports|tracks|meshes|grids|\d+-[\w-]*", inner.name):
            yield from _files_in(inner, depth - 1)


def _begins(path: Path, heading: str) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(len(heading) + 3).removeprefix(b"\xef\xbb\xbf").startswith(heading.encode())
    return False


def _is_batch(folder: Path) -> bool:
    return (folder / clips.TABLE_FILE).is_file()


def _is_our_page(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1024))
        return b"Made with streamasym" in file.read()
    return False


def _written_by(form: _Form, folder: Path, names: list[str]) -> list[str]:
    """A user's own file can have a name like ours, so a table or a report must show that the command wrote here."""
    ours = _named_like(form, names)
    if form.table in ours and _begins(folder / form.table, form.heading):
        if form.table == FRAMES_FILE:
            return ours
        listed = (folder / form.table).read_text(encoding="utf-8", errors="replace")
        marked = tuple(name.removesuffix(clips.MARK_FILE) for name in ours if name.endswith(clips.MARK_FILE))
        return [name for name in ours if _is_listed(name, listed) or name.startswith(marked)]
    pages = (folder / name for name in ours if name.endswith(".html"))
    return ours if form.table != clips.TABLE_FILE and any(map(_is_our_page, pages)) else []


def _named_like(form: _Form, names: list[str]) -> list[str]:
    """We write no space or bracket, as the name of a user's copy has."""
    return [name for name in names if re.fullmatch("|".join(form.patterns), name) and re.fullmatch(r"[\w/.-]+", name)]


def _is_listed(name: str, table: str) -> bool:
    """A table names each input's report, or a clip's folder. The user's copy of one is not named."""
    top, _, rest = name.partition("/")
    if top[0].isdigit() and rest:
        return f",{top}," in table
    return not rest or rest.startswith("change.") or f"{top}/{rest.partition('.')[0]}." in table


def _saved_in(folder: Path, depth: int) -> Saved | None:
    names = sorted(path.relative_to(folder).as_posix() for path in _files_in(folder, depth))
    label, problems, shown = None, [], printable(folder.absolute().name)
    if LABEL_FILE in names:
        try:
            label = msgspec.json.decode(read_text(folder / LABEL_FILE, 10**6), type=_Label)
        except (InputError, msgspec.DecodeError):
            problems.append(f"{shown}/{LABEL_FILE}: the label is damaged")
    written = {form: ours for form in _FORMS if (ours := _written_by(form, folder, names))}
    if label and not written:  # The app was stopped while it saved.
        written = {form: ours for form in _FORMS if (ours := _named_like(form, names))}
    if not written and not label:
        return None
    ours = list(dict.fromkeys(itertools.chain(*written.values(), [LABEL_FILE] if label else [])))
    form = next(iter(written), None)
    table = folder / form.table if form and _begins(folder / form.table, form.heading) else None
    if table is None:
        problems.append(f"{shown}: its table is missing or damaged")
    pages = dict.fromkeys(str(Path(name).with_suffix(".html")) for name in ours if _is_report(name))
    reports = [_report_of(folder, folder / page, problems) for page in sorted(pages, key=_page_order)]
    changed = max((folder / name).stat().st_mtime for name in ours)
    return Saved(
        _id_of(folder),
        folder,
        label.label if label else shown,
        form.kind if form else None,
        label.saved_utc.astimezone(UTC) if label else datetime.fromtimestamp(changed, UTC),
        table,
        reports,
        [folder / name for name in ours],
        problems,
    )


def _is_report(name: str) -> bool:
    return name.endswith((".html", ".json")) and Path(name).name not in (LABEL_FILE, "summary.json")


def _page_order(page: str) -> tuple[bool, list[int]]:
    return page != exam.REPORT_FILE, [int(number) for number in re.findall(r"\d+", page)]


def _report_of(folder: Path, page: Path, problems: list[str]) -> SavedReport:
    document, title = page.with_suffix(".json"), printable(page.stem)
    key, shown = f"{_id_of(folder)}-{_id_of(page)}", printable(document.relative_to(folder.parent))
    if not (document.exists() or page.with_suffix(".npz").exists()):
        return SavedReport(key, title, page, None)
    try:
        head = msgspec.json.decode(read_text(document, MAX_DOCUMENT_BYTES), type=_Head)
        title = head.title
        if head.format_version > FORMAT_VERSION:
            problems.append(f"{shown}: needs a newer streamasym")
        elif not page.with_suffix(".npz").exists():
            problems.append(f"{shown}: a file that belongs to it is missing")
    except (InputError, msgspec.DecodeError):
        problems.append(f"{shown}: missing or damaged")
    return SavedReport(key, title, page, document)
