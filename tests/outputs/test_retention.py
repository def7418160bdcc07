import csv
import json
import os
import shutil
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

import streamasym
from streamasym.media.images import write_image
from streamasym.outputs import run_files
from streamasym.outputs.folder import OutputFolder, clear_folder
from streamasym.outputs.retention import Retention
from streamasym.outputs.run_files import RUN_FILES, RunFiles
from streamasym.pipeline.events import Ending, RunEnded, TrackEnded, TrackStarted


def size_of(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


@pytest.fixture(scope="module")
def seen(portrait, tmp_path_factory):
    write_image((frames := tmp_path_factory.mktemp("frames")) / "0.png", portrait[::2, ::2])
    (result,) = streamasym.analyze(frames)
    return result


def run(folder, results, max_bytes, abandoned=()):
    folder.mkdir(exist_ok=True)
    files = RunFiles(max_bytes=max_bytes, abandoned=abandoned)
    files.begin(folder)
    for result in results:
        files.add(result)
    files.end(RunEnded(Ending.COMPLETE))


def test_the_newest_rows_stay_with_no_gap_and_overwrite_knows_their_parts(seen, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(run_files, "FLUSH_EVERY_S", -1)
    (notes := tmp_path / "notes.txt").write_text("mine")
    run(tmp_path, (replace(seen, frame=frame, faces=[], events=()) for frame in range(2000)), 50_000)
    assert 30_000 < size_of(tmp_path) <= 51_000
    parts = [*sorted(tmp_path.glob("frames-*.csv")), tmp_path / "frames.csv"]
    frames = [int(row["frame"]) for part in parts for row in csv.DictReader(part.read_text().splitlines())]
    assert frames[0] > 0 and frames == list(range(frames[0], 2000))
    assert caplog.text.count("oldest rows and tracks are erased") == 1
    clear_folder(tmp_path, RUN_FILES)
    assert list(tmp_path.iterdir()) == [notes]


def test_the_oldest_tracks_go_whole_and_leave_the_summary(seen, tmp_path):
    def visit(number):
        events = (*([TrackEnded(number - 1)] if number else []), TrackStarted(number))
        return replace(seen, frame=number, faces=[replace(seen.faces[0], track=number)], events=events)

    run(tmp_path / "one", [visit(0)], None)
    run(out := tmp_path / "out", map(visit, range(3)), int(1.6 * size_of(tmp_path / "one")))
    assert [track["track"] for track in json.loads((out / "summary.json").read_text())["tracks"]] == [2]
    whole = {file.name.replace("-0", "-2", 1) for file in (tmp_path / "one/tracks").iterdir()}
    assert {file.name for file in (out / "tracks").iterdir()} == whole


def test_what_crashed_runs_left_counts_and_goes_oldest_first_and_nothing_else_does(tmp_path):
    out, (old, mixed, linked, new) = tmp_path / "out", (f"unfinished-{digit * 16}" for digit in "9876")
    going = [f"{old}/frames-000001.csv", f"{old}/summary.json", f"{old}/tracks/track-1.html", f"{mixed}/frames.csv"]
    staying = ["frames.csv", f"{mixed}/recording.bin", f"{mixed}/frames copy.csv", "unfinished-notes/frames.csv"]
    staying += ["../elsewhere/frames.csv", f"{new}/frames.csv"]
    for age, name in enumerate(going + staying):
        (file := out / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(bytes(100_000))
        os.utime(file, (age, age))
    (out / linked).symlink_to(tmp_path / "elsewhere")
    with OutputFolder(out, RUN_FILES, overwrite=True) as room:
        run(room.begin(), [], 150_000, room.abandoned())
    assert [name for name in going + staying if (out / name).exists()] == staying
    assert not (out / old).exists()
    (out / "frames.csv").unlink()
    assert not OutputFolder(out, RUN_FILES, overwrite=False).abandoned()


def test_a_disk_that_is_smaller_than_the_limit_is_not_filled(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**6, free=60_000 - size_of(tmp_path)))
    retention = Retention(tmp_path, 10**9)
    for number in range(10):
        (file := tmp_path / str(number)).write_bytes(bytes(3000))
        retention.keep([file])
    assert sorted(file.name for file in tmp_path.iterdir()) == ["7", "8", "9"]
    assert "the disk is nearly full" in caplog.text
