import os
import pickle
import signal
from pathlib import Path

import psutil
import pytest

from streamasym.media.images import write_image
from streamasym.outputs.journal import Journal
from tests.support.commands import read_rows, start, streamasym, wait_until
from tests.support.scenes import drifting, scene, write_clip

COUNT = 30


@pytest.fixture(scope="module")
def photos(portrait, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for index, frame in enumerate(drifting(portrait, COUNT)):
        write_image(folder / f"{index}.png", frame)
    return folder


@pytest.fixture(scope="module")
def expected(photos, tmp_path_factory):
    out = tmp_path_factory.mktemp("expected")
    assert streamasym("measure", photos, "--out", out, "--jobs", 1).returncode == 0
    return read_rows(out / "measurements.csv")


def done_so_far(out):
    return len(list(out.glob(".unfinished/*/*")))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_batch_goes_on_to_the_same_results(photos, expected, tmp_path, ending):
    first = start("measure", photos, "--out", tmp_path, "--jobs", 2)
    wait_until(lambda: done_so_far(tmp_path) >= 3)
    workers = psutil.Process(first.pid).children()
    first.send_signal(ending)
    assert "Traceback" not in first.communicate(timeout=30)[1]
    wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in workers), 10)
    report = tmp_path / expected[0]["report"]
    written_ns = report.stat().st_mtime_ns

    assert streamasym("measure", photos, "--out", tmp_path, "--mirrored").returncode == 2
    again = streamasym("measure", photos, "--out", tmp_path)
    assert again.returncode == 0 and "going on" in again.stderr
    assert read_rows(tmp_path / "measurements.csv") == expected
    assert (report.stat().st_mtime_ns, len(list(report.parent.iterdir()))) == (written_ns, COUNT)
    assert not (tmp_path / ".unfinished").exists()


def test_a_dask_cluster_gives_the_same_results_though_a_worker_is_killed(photos, expected, tmp_path):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster:
        run = start("measure", photos, "--out", tmp_path, "--scheduler", cluster.scheduler_address)
        wait_until(lambda: done_so_far(tmp_path) >= 2)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert done_so_far(tmp_path) < COUNT - 2
        assert "Traceback" not in run.communicate(timeout=120)[1]
    assert run.returncode == 0
    assert read_rows(tmp_path / "measurements.csv") == expected


def test_many_clips_each_get_a_folder_and_a_status(portrait, tmp_path):
    write_clip(tmp_path / "face.mp4", drifting(portrait, 10))
    write_clip(tmp_path / "wall.mp4", [scene([])] * 3)
    done = streamasym("run", "face.mp4", "absent.mp4", "wall.mp4", "--out", "many", "--save-video", cwd=tmp_path)
    assert done.returncode == 3
    assert [row["status"] for row in read_rows(tmp_path / "many/runs.csv")] == ["ok", "unreadable", "no_face"]
    assert streamasym("run", "face.mp4", "--out", "one", "--headless", cwd=tmp_path).returncode == 0
    assert (tmp_path / "many/1-face/frames.csv").read_bytes() == (tmp_path / "one/frames.csv").read_bytes()
    assert (tmp_path / "many/1-face/overlay.mp4").exists()


def test_a_journal_trusts_only_its_own_entries_for_unchanged_inputs(tmp_path):
    source = tmp_path / "input"
    source.write_text("a")
    journal = Journal(tmp_path, "command")
    journal.begin()
    journal.write(1, str(source), ["result"])
    assert Journal(tmp_path, "command").read(1, str(source)) == ["result"]
    (entry,) = tmp_path.glob(".unfinished/*/1")
    Path(entry.parent, "2").write_bytes(entry.read_bytes()[:32] + pickle.dumps("forged"))
    assert journal.read(2, str(source)) is None
    source.write_text("changed")
    assert journal.read(1, str(source)) is None
