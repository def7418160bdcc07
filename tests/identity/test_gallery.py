import hashlib
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import msgspec
import numpy as np
import pytest

from streamasym.errors import InputError
from streamasym.identity.gallery import Gallery
from streamasym.identity.gallery_file import GalleryBusyError
from streamasym.identity.sample import pack


class Counting:
    name = "counting"

    def __init__(self, version=1):
        self.version, self.calls = version, 0

    def features(self, sample):
        self.calls += 1
        return sample.points[:, 0] + self.version

    def template(self, features):
        return features.mean(axis=0)


def add_counted(gallery, name, sample):
    return gallery.add(name, [sample], [Counting()], {"counting": Counting().features(sample)})


def folder_bytes(path):
    return {file.name: file.read_bytes() for file in path.parent.iterdir()}


def execute(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        for statement in statements:
            db.execute(statement)


def test_a_sample_comes_back_exactly_and_is_stored_once(path, noise):
    sample = noise()
    Gallery(path).add("Ada", [sample])
    assert Gallery(path).add("Ada", [sample, noise()]).sample_count == 2
    back = Gallery(path).samples("Ada")[0]
    assert np.array_equal(back.pixels, sample.pixels)
    assert np.array_equal(back.points, sample.points)
    assert (back.face_px, back.pose, back.quality) == (sample.face_px, sample.pose, sample.quality)


def test_format_1_has_these_fields(noise):
    record = msgspec.msgpack.decode(pack(noise()))
    assert set(record) == {"png", "points", "face_px", "pose", "quality"}
    assert set(record["pose"]) == {"yaw_deg", "pitch_deg", "roll_deg"}
    assert " ".join(record["quality"]) == "score pose sharpness size exposure even_light eyes_open hint"


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
@pytest.mark.parametrize("touched", [False, True])
def test_only_the_owner_can_read_even_during_the_first_write(path, noise, touched):
    modes = []

    def watching():
        modes.extend(file.stat().st_mode & 0o777 for file in path.parent.iterdir())
        yield Counting()

    if touched:
        path.touch(0o666)
    Gallery(path).add("Ada", [noise()], watching(), {"counting": np.zeros(3)})
    assert modes == [0o600, 0o600]  # The file and its journal.


@pytest.mark.parametrize("name", ["李雷", "O'Neil\"; DROP TABLE people;--", "[red]007", "می\u200cشود", "a" * 200])
def test_any_text_is_a_name(path, noise, name):
    Gallery(path).add(name, [noise()])
    assert [person.name for person in Gallery(path).people()] == [name]


def test_one_name_however_it_is_encoded(path, noise):
    assert Gallery(path).add(" Zoe\u0308 ", [noise()]).id == Gallery(path).add("Zoë", [noise()]).id


@pytest.mark.parametrize("name", ["", " ", "\u200b", "a\nb", "a\0", "\x1b[2J", "a\u202eb", "a\udcff", "a" * 201])
def test_a_bad_name_writes_nothing(path, noise, name):
    with pytest.raises(InputError, match="name"):
        Gallery(path).add(name, [noise()])
    assert not path.exists()


def test_templates_are_cached_by_version_and_remade_from_the_samples(path, noise):
    gallery, first, second, same, newer = Gallery(path), noise(), noise(), Counting(), Counting(2)
    add_counted(gallery, "Ada", first)
    before, revision = folder_bytes(path), gallery.revision()
    assert np.array_equal(gallery.load([same]).templates["counting"], [first.points[:, 0] + 1])
    assert (same.calls, folder_bytes(path)) == (0, before)
    for _ in range(2):
        assert np.array_equal(gallery.load([newer]).templates["counting"], [first.points[:, 0] + 2])
    assert (newer.calls, gallery.revision()) == (1, revision)
    add_counted(gallery, "Ada", second)
    assert np.allclose(gallery.load([same]).templates["counting"], (first.points + second.points)[:, 0] / 2 + 1)


def test_templates_are_remade_under_another_fit_of_the_points(path, noise, monkeypatch):
    add_counted(Gallery(path), "Ada", noise())
    monkeypatch.setattr("streamasym.identity.template_cache.fit_checksum", lambda: 7)
    Gallery(path).load([describer := Counting()])
    assert describer.calls == 1


def test_a_damaged_cache_is_not_believed(path, noise):
    sample = noise()
    add_counted(Gallery(path), "Ada", sample)
    execute(path, "UPDATE templates SET vector = zeroblob(64)")
    assert np.array_equal(Gallery(path).load([Counting()]).templates["counting"], [sample.points[:, 0] + 1])


def test_forget_leaves_no_byte_of_the_person(path, noise):
    gallery, traces = Gallery(path), {}
    for index in range(60):
        name, sample = f"person-{index * 37 % 60:02}-{'x' * index}", noise(24 + index)
        person, record = add_counted(gallery, name, sample), pack(sample)
        traces[name] = [name.encode(), person.id.encode(), hashlib.sha256(record).digest(), record[200:216]]
        traces[name] += [sample.points.tobytes()[:16], Counting().features(sample).tobytes()[:16]]
    for name in list(traces)[::4]:
        assert sum(trace in path.read_bytes() for trace in traces[name]) >= 5  # One may straddle two pages.
        revision = gallery.revision()
        gallery.forget(name)
        assert gallery.revision() != revision
        assert list(path.parent.iterdir()) == [path]
        assert not [trace for trace in traces[name] if trace in path.read_bytes()]
    assert len(gallery.load([Counting()]).people) == 45


def test_forgetting_a_misspelt_name_changes_nothing(path, noise):
    Gallery(path).add("Ada", [noise()])
    before = folder_bytes(path)
    with pytest.raises(InputError, match='nobody is enrolled as "ada"; the nearest name is "Ada"'):
        Gallery(path).forget("ada")
    assert folder_bytes(path) == before


def test_a_rebuild_that_was_cut_off_is_done_by_the_next_write(path, noise):
    Gallery(path).add("Ada", [noise()])
    litter = "INSERT INTO templates VALUES ('', 'left', 1, '', 0, printf('%.99999c', '~'))"
    execute(path, "PRAGMA secure_delete = OFF", litter, "DELETE FROM templates", "UPDATE state SET rebuild_due = 1")
    assert b"~" * 99 in path.read_bytes()
    Gallery(path).add("Bo", [noise()])
    assert b"~" * 99 not in path.read_bytes()


def foreign(path):
    path.unlink()
    execute(path, "PRAGMA journal_mode = WAL", "CREATE TABLE notes (text)")


def flip_a_picture_bit(path):
    content = bytearray(path.read_bytes())
    content[content.index(b"IDAT") + 50] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("name,photo\n" * 99), "not a gallery"),
        (lambda path: path.write_text("x"), "not a gallery"),
        (foreign, "not a gallery"),
        (lambda path: execute(path, "PRAGMA user_version = 2"), "newer"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: execute(path, "DROP TABLE samples"), "damaged"),
        (flip_a_picture_bit, "damaged"),
    ],
)
def test_an_unusable_file_is_named_and_left_untouched(path, noise, spoil, cause):
    Gallery(path).add("Ada", [noise()])
    spoil(path)
    before = folder_bytes(path)
    for use in (lambda g: g.load([Counting()]), lambda g: g.add("Bo", [noise()]), lambda g: g.forget("Ada")):
        with pytest.raises(InputError, match=cause) as raised:
            use(Gallery(path))
        assert str(path) in str(raised.value)
        assert folder_bytes(path) == before


def test_a_missing_file_is_not_made(path):
    for use in (Gallery.people, Gallery.check, lambda gallery: gallery.forget("Ada")):
        with pytest.raises(InputError, match="no such gallery"):
            use(Gallery(path))
    assert not folder_bytes(path)


def test_writers_that_start_together_lose_nothing(path, noise):
    samples = [noise() for _ in range(24)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda index: Gallery(path).add(f"p{index % 8}", [samples[index]]), range(24)))
    assert [person.sample_count for person in Gallery(path).people()] == [3] * 8


def test_a_held_gallery_is_reported(path, noise):
    Gallery(path).add("Ada", [noise()])
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        with pytest.raises(GalleryBusyError):
            Gallery(path, wait_s=0).people()


# Spilling pages before the commit leaves the file as a kill in the middle of a commit does.
DYING_WRITER = """
import os, pathlib, sys
from streamasym.identity.gallery_file import writing
with writing(pathlib.Path(sys.argv[1]), 1) as db:
    db.executescript("PRAGMA cache_size = 2; PRAGMA cache_spill = ON; BEGIN; DELETE FROM people")
    db.execute("INSERT INTO state VALUES (zeroblob(1000000), 0)")
    os._exit(9)
"""


def test_a_writer_that_dies_halfway_changes_nothing(path, noise):
    person = Gallery(path).add("Ada", [noise()])
    before = folder_bytes(path)
    assert subprocess.run([sys.executable, "-c", DYING_WRITER, path]).returncode == 9
    assert path.read_bytes() != before[path.name]
    assert Gallery(path).people() == [person]
    assert list(folder_bytes(path)) == [path.name]
    assert len(Gallery(path).samples("Ada")) == 1
