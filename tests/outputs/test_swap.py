"""A folder holds one whole result or the other, whoever else writes and wherever a command is killed."""

import errno
import itertools
import os
import subprocess
import sys

import pytest

import streamasym
from streamasym.errors import InputError
from streamasym.jobs.exam.examine import EXAM_FILES
from streamasym.outputs.folder import OutputFolder, write_file
from streamasym.outputs.swap import recover
from tests.support.commands import streamasym as command
from tests.support.stored import files_in, kills

ANN = dict.fromkeys(("exam.1.png", "exam.2.png", "exam.json", "exam.html", "exams.csv"), b"Ann")
BOB = dict.fromkeys(("exam.1.png", "exam.json", "reports/exam-1-b.html", "exams.csv"), b"Bob")
MINE = dict.fromkeys(("notes.txt", "reports/exam-1-b copy.html", "reports/exam-1-b(2).html"), b"mine")


def save(out, files):
    with OutputFolder(out, EXAM_FILES, overwrite=True) as room, room.replacing() as folder:
        for name, content in files.items():
            write_file(folder / name, content)


def in_sight(out):
    return {name: content for name, content in files_in(out).items() if not name.startswith((".", "unfinished-"))}


@pytest.fixture
def out(tmp_path):
    save(out := tmp_path / "out", ANN)
    for name, content in MINE.items():
        write_file(out / name, content)
    return out


def test_a_kill_at_any_point_mixes_nothing_and_loses_nothing(out, tmp_path):
    with kills(out, tmp_path) as copies:
        save(out, BOB)
    assert files_in(out) == BOB | MINE
    outcomes = []
    for left in copies:
        seen = in_sight(left)
        assert not {b"Ann", b"Bob"} <= set(seen.values())
        assert "exams.csv" not in seen or seen in (ANN | MINE, BOB | MINE)
        recover(left)
        outcomes.append([ANN | MINE, BOB | MINE].index(in_sight(left)))
        save(left, ANN)
        assert files_in(left) == ANN | MINE
    assert outcomes == sorted(outcomes) and set(outcomes) == {0, 1}


@pytest.mark.parametrize("trouble", [PermissionError(errno.EACCES, "in use"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", range(len(ANN) + 1 + len(BOB)))
def test_a_file_in_use_or_ctrl_c_leaves_one_whole_result_at_once(out, monkeypatch, step, trouble):
    steps, replace = itertools.count(), os.replace

    def failing(source, place):
        if next(steps) == step:
            raise trouble
        replace(source, place)

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises((InputError, KeyboardInterrupt)):
        save(out, BOB)
    is_replaced = isinstance(trouble, KeyboardInterrupt) and step > len(ANN)
    assert files_in(out) == (BOB if is_replaced else ANN) | MINE


@pytest.mark.parametrize("has_result", [True, False])
def test_a_users_file_in_the_commands_own_stage_stays(out, has_result):
    with OutputFolder(out, EXAM_FILES, overwrite=True) as room:
        write_file(room.begin() / "exams.csv", b"Bob")
        write_file(room.begin() / "notes.txt", b"more")
        room.commit() if has_result else room.discard()
    assert sorted(path.read_bytes() for path in out.rglob("notes.txt")) == [b"mine", b"more"]


def test_a_second_writer_is_refused_until_the_first_is_killed(out, tmp_path):
    hold = "import sys, pathlib; from streamasym.outputs.swap import locked\n"
    hold += "with locked(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold, out], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        second = command("exam", tmp_path / "a.mp4", "--out", out, "--overwrite")
        assert second.returncode == 2 and second.stderr.count("\n") == 1 and "is writing there" in second.stderr
        with pytest.raises(InputError, match="is writing there"):
            streamasym.examine("a.mp4", out=out, overwrite=True)
        with pytest.raises(InputError, match="is writing there"):
            streamasym.compare([out / "notes.txt"] * 2, out=out)
        first.kill()
    save(out, BOB)
    assert files_in(out) == BOB | MINE


def test_a_command_that_saves_nothing_leaves_no_folder(tmp_path):
    with OutputFolder(tmp_path / "a/b", EXAM_FILES, overwrite=False):
        pass
    assert not any(tmp_path.iterdir())
