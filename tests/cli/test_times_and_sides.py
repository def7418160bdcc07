"""Mirror tags, slow motion, capture times and further faces, as each way in reports them."""

import itertools
import json

import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import streamasym as api
from streamasym.cli.main import app
from streamasym.jobs.library.upload_groups import groups_of
from streamasym.jobs.library.uploads import measure_upload
from streamasym.jobs.reporting import SILENT
from streamasym.media.files import MemoryFile
from streamasym.media.images import encode_image, read_image, write_image
from streamasym.media.uploads import TIME_HEADER
from streamasym.outputs.documents import load_document, render
from streamasym.pipeline.settings import BROWSER, RunSettings
from streamasym.pipeline.supervisor import Pipeline, Stop
from tests.media.clips import write_clip
from tests.support.commands import read_rows, read_summary, streamasym
from tests.support.scenes import head_of, scene

UNDONE = "the tag was undone"


def printed(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)))
    assert done.exit_code == 0, done.output
    return done.stdout


def selfie(path, pixels):
    """The true pixels, which a viewer shows mirrored."""
    exif = Image.Exif()
    exif[274] = 2
    Image.fromarray(pixels).save(path, exif=exif)
    return path


def test_a_tagged_selfie_names_the_true_side_and_says_why(data, tmp_path):
    path = data / "faults/selfie-mirror-tag.jpg"
    tag, both, overridden = (
        json.loads(printed("measure", path, "--json", *more)) for more in ([], ["--mirrored"], ["--no-mirrored"])
    )
    assert [each["mirrored"] for each in (tag, both, overridden)] == [True, True, False]
    assert tag["mouth_height_mm"] == both["mouth_height_mm"] == pytest.approx(-overridden["mouth_height_mm"], abs=0.05)
    assert tag["mouth_height_mm"] < -tag["mouth_height_mm_error"]
    assert "overridden" in overridden["notes"][0]
    assert UNDONE in printed("measure", path, "--out", tmp_path)
    assert UNDONE in render(load_document(next(tmp_path.glob("reports/*.json"))))
    assert read_rows(tmp_path / "measurements.csv")[0]["faces_found"] == "1"


def test_a_collage_says_which_face_was_measured(data):
    found = json.loads(printed("measure", path := data / "faults/hidden/collage-037.jpg", "--json"))
    side = "left" if found["landmarks"]["chin"][0] < read_image(path).shape[1] / 2 else "right"
    assert found["faces_found"] == 2
    assert f"has 2 faces. These figures are of the largest, at the {side} of the picture" in found["notes"][0]


def test_a_small_second_face_is_counted_and_the_place_is_that_in_the_users_picture(portrait, tmp_path):
    write_image(path := tmp_path / "a.png", scene([(head_of(portrait, 360), 10, 60), (head_of(portrait, 90), 500, 20)]))
    found = json.loads(printed("measure", path, "--json", "--mirrored"))
    assert found["faces_found"] == api.measure(path).faces_found == 2
    assert "the largest, at the left of" in found["notes"][0]
    assert "declared a mirror image" in found["notes"][1]


def test_a_program_and_the_app_honour_the_tag(portrait, tmp_path):
    path, true = selfie(tmp_path / "a.png", portrait), api.measure(portrait)
    assert (true.mirrored, true.faces_found) == (False, 1)
    with Image.open(path) as image:
        for photo in (path, image):
            face = api.measure(photo)
            assert (face.mirrored, face.differences) == (True, true.differences)
            assert np.array_equal(next(api.analyze([photo])).pixels, portrait)
    (group,) = groups_of(["a.png"], "")
    (draft,) = measure_upload(group.kind, "a.png", [MemoryFile("a.png", path.read_bytes())], None, SILENT)
    assert draft.document.portrait.face.differences == true.differences
    assert UNDONE in render(draft.document)


def test_an_exam_and_a_comparison_may_mix_tagged_and_plain_photos(people, tmp_path):
    rest, smile = people[0]
    write_image(tmp_path / "rest.png", rest)
    selfie(tmp_path / "smile.png", smile)
    found, true = json.loads(printed("exam", tmp_path, "--json")), api.examine({"rest": rest, "smile": smile})
    assert found["movements"]["smile"]["left_mm"] == pytest.approx(true.analysis.movements["smile"].left.distance_mm)
    assert found["mirrored"] is True
    assert "undone in smile.png." in found["notes"][0]
    compared = json.loads(printed("compare", tmp_path / "rest.png", selfie(tmp_path / "later.png", rest), "--json"))
    assert ([visit["mirrored"] for visit in compared["visits"]], compared["changed"]) == ([False, True], [])
    assert UNDONE in compared["cautions"][0]


def test_a_run_its_replay_and_a_batch_keep_the_tags(portrait, tmp_path):
    picture = cv2.resize(portrait, (256, 300), interpolation=cv2.INTER_AREA)
    clip = write_clip(
        tmp_path / "a.mp4",
        [picture] * 4,
        prepare=lambda stream: stream.set_display_rotation(0, hflip=True),
        options={"movflags": "use_metadata_tags"},
        tags={"com.android.capture.fps": "200.0"},
    )
    assert UNDONE in streamasym("run", clip, "--headless", "--record", "--out", tmp_path / "run").stderr
    printed("replay", tmp_path / "run", "--headless", "--out", tmp_path / "replay")
    printed("run", clip, clip, "--jobs", 1, "--out", tmp_path / "batch")
    for folder in (tmp_path / "run", tmp_path / "replay", tmp_path / "batch/1-a"):
        summary, page = read_summary(folder), (folder / "tracks/track-0.html").read_text()
        assert (summary["mirrored"], summary["capture_fps"]) == (True, 200)
        assert UNDONE in page
        assert "Read as slow motion" in page
        assert float(read_rows(folder / "frames.csv")[-1]["time_s"]) == pytest.approx(0.015)
        assert np.abs(read_image(folder / "tracks/track-0-best.png") - picture.astype(int)).mean() < 8
    assert [each.time_s for each in api.analyze(clip, capture_fps=100)] == pytest.approx([0, 0.01, 0.02, 0.03])


@pytest.mark.parametrize("at_door", [False, True])
def test_a_browsers_capture_times_count_but_not_at_a_door(at_door):
    picture, stamps_s = encode_image(scene([]), "jpeg"), itertools.count(0, 1 / 64)
    with Pipeline(RunSettings(BROWSER, at_door=at_door), Stop()) as pipeline:
        pipeline.launch()
        pipeline.wait_until_ready()
        uploader = pipeline.uploader()
        pipeline.on_idle = lambda: uploader.send(TIME_HEADER.pack(b"TIME", next(stamps_s)) + picture)
        ticks = 64 * np.diff([result.time_s for result in itertools.islice(pipeline, 6)])
    assert (np.abs(ticks - np.rint(ticks)) < 1e-9).any() != at_door
