"""Whatever a kill, a full disk or a bad file leaves in the app's folder is listed as it is, and can be deleted."""

import errno
import shutil
from unittest.mock import Mock

import pytest

from streamasym.errors import InputError
from streamasym.jobs.exam import examine as exam
from streamasym.jobs.library.drafts import Drafts
from streamasym.jobs.library.results import Catalogue
from streamasym.outputs import documents
from streamasym.outputs.documents import load_document
from streamasym.outputs.folder import OutputFolder
from tests.support.stored import files_in, kills, released_documents


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return released_documents(tmp_path_factory.mktemp("released"))


def save_in_app(folder, document, label="Ann"):
    drafts = Drafts()
    return Catalogue(drafts, folder).save(drafts.add(document), label)


def save_as_command(folder, document):
    with OutputFolder(folder / "Ann", exam.EXAM_FILES, overwrite=True) as room:
        exam.save_exam(room.begin(), document)
        room.commit()


def check_and_delete(folder, whole):
    catalogue = Catalogue(Drafts(), folder)
    for entry in (entries := catalogue.listing().saved):
        if not entry.problems:
            assert {name for name in files_in(folder / entry.folder) if "unfinished-" not in name} == whole
    for entry in entries:
        catalogue.delete(entry.id)
    assert files_in(folder) == {}


@pytest.mark.parametrize(
    ("save", "name", "times"),
    [*((save_in_app, name, 1) for name in ("exam", "photo", "scan")), *((save_as_command, "exam", n) for n in (1, 2))],
)
def test_a_kill_while_saving_or_deleting_hides_no_file_and_passes_for_no_whole(stored, tmp_path, save, name, times):
    folder, document = tmp_path / "results", load_document(stored / f"{name}.json")
    for _ in range(times - 1):
        save(folder, document)
    with kills(folder, tmp_path) as copies:
        save(folder, document)
        whole, catalogue = set(files_in(folder / "Ann")), Catalogue(Drafts(), folder)
        (entry,) = catalogue.listing().saved
        assert not entry.problems and catalogue.delete(entry.id)
    assert len(copies) > 2 * len(whole)
    for left in copies:
        check_and_delete(left, whole)


def test_a_full_disk_leaves_nothing_of_the_apps_and_a_commands_part_is_listed(stored, tmp_path, monkeypatch):
    document = load_document(stored / "exam.json")
    monkeypatch.setattr(documents.np, "savez_compressed", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
    for save, parts in ((save_in_app, 0), (save_as_command, 1)):
        with pytest.raises(InputError, match="No space left"):
            save(tmp_path, document)
        entries = Catalogue(Drafts(), tmp_path).listing().saved
        assert ["incomplete" in entry.problems[0] for entry in entries] == [True] * parts
        check_and_delete(tmp_path, None)


@pytest.mark.parametrize("place", ["Ann", "Ann/unfinished-0123456789abcdef"])
def test_pictures_that_an_earlier_release_left_alone_are_listed(stored, tmp_path, place):
    (tmp_path / place).mkdir(parents=True)
    (tmp_path / place / "exams.csv").touch()
    shutil.copy(stored / "exam.1.png", tmp_path / place)
    check_and_delete(tmp_path, None)
    assert not any(tmp_path.iterdir())


def test_what_a_command_is_writing_is_not_deleted_under_it(stored, tmp_path):
    catalogue = Catalogue(Drafts(), tmp_path)
    with OutputFolder(tmp_path / "Ann", exam.EXAM_FILES, overwrite=False) as room:
        exam.save_exam(room.begin(), load_document(stored / "exam.json"))
        (entry,) = catalogue.listing().saved
        assert entry.problems == ["Ann: a command is still writing here"]
        with pytest.raises(InputError, match="is writing there"):
            catalogue.delete(entry.id)
    assert catalogue.listing().saved[0].problems == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("label.json", '{"label": "a", "saved_utc": "0001-01-01T00:00:00+09:00"}'),
        ("label.json", '{"label": "a", "saved_utc": "0001-01-01T00:00:00"}'),
        ("label.json", '{"label": "a", "saved_utc": "9999-12-31T23:59:59-09:00"}'),
        ("label.json", '{"label": "\\ud800", "saved_utc": "2026-01-01T00:00:00Z"}'),
        pytest.param(
            "label.json", '{"label": "a", "saved_utc": "2026-01-01T00:00:00Z", "x": ' + "[" * 200_000, id="nested label"
        ),
        ("label.json", ""),
        pytest.param("exam.json", '{"x": ' + "[" * 200_000, id="nested document"),
        ("exams.csv", "source,status,rep"),
    ],
)
def test_one_bad_file_harms_only_its_own_entry(stored, tmp_path, name, content):
    save_in_app(tmp_path, load_document(stored / "exam.json"))
    (shutil.copytree(tmp_path / "Ann", tmp_path / "bad") / name).write_text(content)
    catalogue = Catalogue(Drafts(), tmp_path)
    entries = {entry.folder: entry for entry in catalogue.listing().saved}
    assert entries["Ann"].problems == [] and "damaged" in entries["bad"].problems[0]
    assert "Made with streamasym" in catalogue.open(entries["bad"].id)[1]
    assert catalogue.delete(entries["bad"].id)
