"""`--overwrite` removes nothing until there is a result to put there."""

import shutil

import pytest

from streamasym.jobs.batch import Spread
from streamasym.jobs.photo import PhotoJob, measure_photos
from streamasym.jobs.run.clips import ClipJob, run_clips
from streamasym.jobs.run.delivery import conclude, deliver
from streamasym.jobs.scan import ScanJob, measure_scans
from streamasym.media.images import write_image
from streamasym.outputs.folder import OutputFolder
from streamasym.outputs.run_files import RUN_FILES, RunFiles
from streamasym.pipeline.events import Ending, RunEnded
from streamasym.pipeline.results import ResultBuilder, warm_up_result
from streamasym.pipeline.settings import RunSettings
from streamasym.pipeline.sink import SinkGroup
from streamasym.scan.files import ScanOptions
from tests.support.commands import read_rows
from tests.support.scenes import drifting, scene, write_clip

EARLIER = ("measurements.csv", "reports/photo-9-a.html", "scans.csv", "runs.csv", "frames.csv", "tracks/track-9.html")


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def photos(out, paths, overwrite=True):
    return measure_photos(PhotoJob(out), list(map(str, paths)), Spread(1), overwrite=overwrite)


def scans(out, paths):
    return measure_scans(ScanJob(out, ScanOptions()), list(map(str, paths)), Spread(1), overwrite=True)


def clips(out, paths):
    return run_clips(ClipJob(out, RunSettings(""), False, False), list(map(str, paths)), Spread(1), overwrite=True)


@pytest.fixture
def out(tmp_path):
    for name in EARLIER:
        (path := tmp_path / "out" / name).parent.mkdir(exist_ok=True, parents=True)
        path.write_text("earlier")
    return tmp_path / "out"


@pytest.mark.parametrize("command", [photos, scans, clips])
def test_inputs_that_give_nothing_leave_the_folder_as_it_was(out, tmp_path, command):
    (tmp_path / "z.zip").write_bytes(b"PK\3\4 and no more")
    write_image(tmp_path / "wall.png", scene([]))
    write_clip(tmp_path / "wall.mp4", [scene([])] * 2)
    before, paths = contents(out), [tmp_path / name for name in ("z.zip", "wall.png", "wall.mp4", "typo")]
    assert [result.status != "ok" for result in command(out, paths)] == [True] * 4
    assert contents(out) == before


def test_an_interrupted_batch_keeps_the_earlier_results_and_replaces_them_when_resumed(out, tmp_path, portrait):
    for path in (paths := [tmp_path / "a.png", tmp_path / "b.png"]):
        write_image(path, next(drifting(portrait, 1)))
    before, results = contents(out), photos(out, paths)
    next(results)
    results.close()
    assert before.items() <= contents(out).items()
    (report,) = out.glob("unfinished-*/reports/*.html")
    written_ns = report.stat().st_mtime_ns

    list(photos(out, paths, overwrite=False))
    reports = [out / row["report"] for row in read_rows(out / "measurements.csv")]
    assert reports == sorted(out.rglob("photo-*.html")) and reports[0].stat().st_mtime_ns == written_ns
    assert not list(out.rglob("*unfinished*")) and (out / "scans.csv").exists()


@pytest.mark.parametrize("own_files", [[], ["notes.txt", "reports/mine.html"]])
@pytest.mark.parametrize("command", [photos, clips])
def test_a_result_removes_what_another_attempt_left_but_not_the_user_s_files_among_it(
    out, tmp_path, portrait, command, own_files
):
    write_image(photo := tmp_path / "a.png", next(drifting(portrait, 1)))
    new = photo if command is photos else write_clip(tmp_path / "a.mp4", drifting(portrait, 2))
    results = command(out, [shutil.copy(new, new.with_stem(stem)) for stem in "bc"])
    next(results)
    results.close()
    (stage,) = out.glob("unfinished-*")
    for name in own_files:
        (stage / name).parent.mkdir(exist_ok=True)
        (stage / name).write_text("mine")

    list(command(out, [new]))
    assert sorted(name for name, content in contents(stage).items() if content is not False) == own_files
    assert stage.exists() == bool(own_files)


def test_a_batch_of_clips_leaves_no_earlier_folder_but_the_user_s_own(tmp_path, portrait):
    out, clip = tmp_path / "out", write_clip(tmp_path / "new.mp4", drifting(portrait, 2))
    list(clips(out, [shutil.copy(clip, tmp_path / "old.mp4")]))
    shutil.copytree(out / "1-old", out / "2-killed")
    (out / "1-old/.batch").unlink()  # As in 0.2.0.
    shutil.copytree(out / "1-old", out / "2024-05-01")
    list(clips(out, [clip]))
    assert sorted(path.name for path in out.iterdir()) == ["1-new", "2024-05-01", "runs.csv"]
    assert (out / "1-new/tracks/track-0.html").exists() and (out / "2024-05-01/tracks/track-0.html").exists()


@pytest.mark.parametrize("has_face", [True, False])
@pytest.mark.parametrize("how", list(Ending))
def test_only_a_whole_run_with_a_face_replaces_and_the_rows_of_one_cut_short_are_kept(out, how, has_face):
    room, files, result = OutputFolder(out, RUN_FILES, overwrite=True), RunFiles(), warm_up_result()
    result = result if has_face else ResultBuilder().build(0, 0.0, result.pixels, [], [], [])
    with room:
        list(deliver([result], SinkGroup([files]), room.begin(), lambda: RunEnded(how)))
        said, is_replaced = conclude(room, files), has_face and how == Ending.COMPLETE
    assert ((out / "frames.csv").read_text() != "earlier") == is_replaced
    assert (out / "tracks/track-9.html").exists() != is_replaced
    kept = [len(read_rows(path)) for path in out.glob("unfinished-*/frames.csv") if str(path.parent) in said]
    assert kept == ([] if how == Ending.COMPLETE else [1])
