import shutil
from unittest.mock import Mock

import numpy as np
from typer.testing import CliRunner

from streamasym.cli.main import app
from streamasym.media.images import write_image
from streamasym.outputs import study_files
from tests.support.commands import json_lines, read_rows, read_summary, streamasym


def test_scans_in_folders_show_a_swelling_on_its_side_despite_a_bad_file(data, tmp_path):
    from tools.benchmarks.cohort import Heads

    heads, rng, out = Heads(), np.random.default_rng(0), tmp_path / "out"
    for group, height_mm in (("plain", 0), ("swollen", 4)):
        (tmp_path / group).mkdir()
        for number in range(3):
            heads.scan(heads.swollen(heads.draw(rng), height_mm), tmp_path / group / f"{number}.ply", rng)
    (tmp_path / "plain" / "empty.ply").touch()
    done = streamasym("cohort", tmp_path, "--out", out, "--json")
    assert done.returncode == 2 and "empty.ply" in done.stderr
    assert json_lines(done) == [read_summary(out)]
    assert [row["status"] for row in read_rows(out / "members.csv")] == ["ok"] * 3 + ["unreadable"] + ["ok"] * 3
    assert len(read_summary(out)["table_1"]) == 13
    plain, swollen = np.load(out / "maps.npz")["group_means"][:, 0]
    assert np.nanmean((swollen - plain)[59:69, 14:24]) < -1.5


def test_photos_in_one_group_and_a_missing_file_that_changes_nothing(data, tmp_path):
    photos = [shutil.copy(path, tmp_path) for path in sorted((data / "london" / "neutral_front").glob("*.jpg"))[:3]]
    manifest, out = tmp_path / "cohort.csv", tmp_path / "out"
    manifest.write_text("path,group\n" + "".join(f"{path},all\n" for path in photos))
    assert streamasym("cohort", manifest, "--out", out).returncode == 0
    assert read_summary(out)["comparison"] is None
    assert all(1 < float(row["d_even_mean"]) < 30 for row in read_rows(out / "members.csv"))
    before = {path: path.read_bytes() for path in out.iterdir()}
    manifest.write_text(manifest.read_text() + "gone.jpg,all\n")
    done = streamasym("cohort", manifest, "--out", out, "--overwrite")
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "gone.jpg" in done.stderr
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_a_cohort_that_was_interrupted_while_it_saved_goes_on(portrait, tmp_path, monkeypatch):
    (tmp_path / "set/all").mkdir(parents=True)
    for number in range(3):
        write_image(tmp_path / f"set/all/{number}.png", portrait[number:])
    command = ["cohort", str(tmp_path / "set"), "--out", str(tmp_path / "out")]
    with monkeypatch.context() as patch:
        patch.setattr(study_files, "write_page", Mock(side_effect=KeyboardInterrupt))
        CliRunner().invoke(app, command)
    assert (tmp_path / "out/members.csv").exists() and not (tmp_path / "out/report.html").exists()
    assert CliRunner().invoke(app, command).exit_code == 0
    assert (tmp_path / "out/report.html").exists()
    assert "earlier results" in str(CliRunner().invoke(app, command).exception)
