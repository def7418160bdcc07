"""The app's folder holds the same results that --out writes."""

import csv
import io
import random
import shutil

import pytest

from streamasym.errors import InputError
from streamasym.jobs.batch import Spread
from streamasym.jobs.library.drafts import Drafts
from streamasym.jobs.library.folder import folder_name
from streamasym.jobs.library.results import Catalogue
from streamasym.jobs.photo import PhotoJob, measure_photos
from streamasym.jobs.visits.compare import compare_visits
from streamasym.jobs.visits.opening import VisitOptions
from streamasym.media.images import write_image
from streamasym.outputs.documents import load_document


@pytest.fixture(scope="module")
def out(people, tmp_path_factory):
    """What `measure --out` writes."""
    folder = tmp_path_factory.mktemp("measured")
    write_image(folder / "=1+1.png", people[0][0])
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        list(measure_photos(PhotoJob(folder / "out"), ["=1+1.png"], Spread()))
    return folder / "out"


@pytest.fixture(scope="module")
def document(out):
    return load_document(next(out.glob("reports/*.json")))


@pytest.fixture
def drafts():
    return Drafts()


@pytest.fixture
def catalogue(drafts, tmp_path):
    return Catalogue(drafts, tmp_path / "results")


def names_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_any_label_gives_one_plain_folder_name():
    chance = random.Random(0)
    for _ in range(200):
        codes = [chance.randrange(chance.choice((128, 0x20000))) for _ in range(chance.randrange(120))]
        name = folder_name("".join(map(chr, codes)))
        assert 0 < len(name.encode()) <= 100
        assert not set(name) & set('/\\.:*?"<>| \0')


def test_a_saved_photo_is_what_measure_writes(catalogue, drafts, document, out, tmp_path):
    key = drafts.add(document)
    table = catalogue.table(key)
    assert catalogue.open(key)[1].startswith("<!doctype html>")
    assert not any(tmp_path.iterdir())
    catalogue.save(key, "a")
    assert names_in(tmp_path / "results/a") == ["label.json", *names_in(out)]
    assert (tmp_path / "results/a/measurements.csv").read_bytes() == (out / "measurements.csv").read_bytes()
    assert next(csv.DictReader(io.StringIO(table)))["path"] == "'=1+1.png"
    assert not drafts.all()


def test_labels_stay_as_typed_and_survive_a_restart(catalogue, drafts, document, tmp_path):
    labels = ["प्रिया", "../Ann 1/2", "ann 1 2", "../Ann 1/2", "NUL", "..", "王" * 120]
    for label in labels:
        catalogue.save(drafts.add(document), label)
    saved = Catalogue(Drafts(), tmp_path / "results").listing().saved[::-1]
    assert [entry.label for entry in saved] == labels
    page = catalogue.open(saved[0].id)[1]
    assert "<h1>प्रिया</h1>" in page and f"From {document.provenance.source}" in page
    (file,) = (tmp_path / "results/प्रिया").rglob("*.html")
    assert file.read_text(encoding="utf-8") == page
    folders = ["प्रिया", "Ann-1-2", "ann-1-2-2", "Ann-1-2-3", "result-NUL", "result", "王" * 33]
    assert [entry.folder for entry in saved] == folders
    with pytest.raises(InputError, match="a label needs"):
        catalogue.save(drafts.add(document), " ")
    comparison = drafts.get(catalogue.compare([saved[1].id, saved[3].reports[0].id], same_person=True))
    assert "Ann 1" in comparison.title
    assert compare_visits(
        [tmp_path / "results" / name for name in folders[:2]], VisitOptions(), same_person=True
    ).trends


def test_deleting_leaves_whatever_is_not_ours(catalogue, out, tmp_path):
    folder = shutil.copytree(out, tmp_path / "results/x")
    theirs = ["frames.csv", "notes.txt", "reports/photo-1-mine.html", "summary.json"]
    for name in theirs:
        (folder / name).write_text("mine")
    (folder / "tracks").symlink_to(shutil.copytree(out, tmp_path / "elsewhere"))
    (tmp_path / "results/link").symlink_to(tmp_path / "elsewhere")
    (entry,) = catalogue.listing().saved
    assert not catalogue.delete(entry.id)
    assert names_in(folder) == theirs
    assert names_in(tmp_path / "elsewhere") == names_in(out)
    assert catalogue.listing().saved == []


def test_a_users_table_in_a_saved_result_is_not_ours_either(catalogue, drafts, document, tmp_path):
    saved = catalogue.save(key := drafts.add(document), "a")
    assert catalogue.open(key)[0].entry.id == saved
    (tmp_path / "results/a/frames.csv").write_text("mine")
    catalogue.delete(saved)
    assert names_in(tmp_path / "results") == ["a/frames.csv"]


def test_a_released_result_opens_and_a_damaged_one_is_named(catalogue, out, tmp_path):
    shutil.copytree(out, tmp_path / "results/old", ignore=shutil.ignore_patterns("*.json", "*.npz", "*.png"))
    broken = shutil.copytree(out, tmp_path / "results/broken")
    next(broken.glob("reports/*.json")).write_text("{")
    (broken / "measurements.csv").write_text("")
    entries = {entry.label: entry for entry in catalogue.listing().saved}
    opened, page = catalogue.open(entries["old"].id)
    assert (opened.entry.problems, opened.can_correct) == ([], False)
    assert page == next(out.glob("reports/*.html")).read_text()
    assert catalogue.table(entries["old"].id).encode() == (out / "measurements.csv").read_bytes()
    assert [problem.partition(":")[0] for problem in entries["broken"].problems] == [
        "broken",
        "broken/reports/photo-1-1-1.json",
    ]
    assert "damaged" in catalogue.open(entries["broken"].id)[0].problem
    assert all(catalogue.delete(entry.id) for entry in entries.values())
    assert not any((tmp_path / "results").iterdir())


def test_a_copy_to_correct_stays_only_if_it_was_changed(catalogue, drafts, document):
    saved = catalogue.save(drafts.add(document), "a")
    same, changed = catalogue.copy(saved), catalogue.copy(saved)
    drafts.replace(changed, document)
    assert (catalogue.settle(same), catalogue.settle(changed)) == (False, True)
    assert list(drafts.all()) == [changed]
