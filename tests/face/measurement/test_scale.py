"""One face has one size."""

import json
import math

import numpy as np
import pytest
from typer.testing import CliRunner

import streamasym
from streamasym.cli.main import app
from streamasym.errors import InputError
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement import scale
from streamasym.face.measurement.known_size import KnownSize
from streamasym.face.measurement.scale import ScaleKeeper, SizeSource
from streamasym.jobs.photo import measure_photo
from streamasym.media.images import encode_image
from streamasym.recording.reader import Recording

IRISES = (mesh.IRIS_RIGHT, mesh.IRIS_LEFT)


@pytest.fixture(scope="module")
def face(portrait):
    return streamasym.measure(portrait)


def shrunk(face, *, sides=(0, 1), shut=False, glance_mm=0.0):
    """The network's irises a fifth narrower, as it sees them behind shut lids or in a glance."""
    points, anatomy = face.points.copy(), face.anatomy.copy()
    for side in sides:
        iris = points[IRISES[side]]
        points[IRISES[side]] = iris[0] + 0.8 * (iris - iris[0]) + (glance_mm / face.mm_per_px, 0, 0)
        if shut:
            anatomy[Point.LID_UPPER_RIGHT + side] = anatomy[Point.LID_LOWER_RIGHT + side]
    return points, anatomy, 0.0


def test_the_width_equals_numpy(face):
    temples = np.linalg.norm(np.diff(face.points[np.array(scale.TEMPLES)], axis=1), axis=2).mean() / scale.TEMPLE_SPAN
    spans = math.dist(*face.points[[33, 263]]), math.dist(*face.anatomy[:2]), temples
    assert scale.face_width_px(face.points, face.anatomy) == pytest.approx(np.dot(spans, (0.4, 0.35, 0.25)))


@pytest.mark.parametrize("change", [{"shut": True}, {"glance_mm": 6}, {"glance_mm": -6}])
def test_hidden_irises_do_not_count(face, change):
    keeper, good = ScaleKeeper(), (face.points, face.anatomy, 0.0)
    first = keeper.step(*shrunk(face, **change))
    assert first.size.source == SizeSource.USUAL_FACE
    assert first.size.width_mm == pytest.approx(mesh.IRIS_DIAMETER_MM / scale.USUAL_IRIS)
    second = keeper.step(*good)
    assert second == ScaleKeeper().step(*good)
    assert second.size.error < first.size.error
    assert keeper.step(*shrunk(face, **change)) == second


def test_a_wink_takes_the_open_eye(face):
    winking = ScaleKeeper().step(*shrunk(face, sides=(0,), shut=True))
    assert winking.mm_per_px == pytest.approx(face.mm_per_px, rel=0.03)


def test_a_settled_size_holds_while_the_head_comes_closer(face):
    keeper = ScaleKeeper()
    settled = [keeper.step(face.points, face.anatomy, 0.0) for _ in range(30)][-1]
    points, anatomy, _ = shrunk(face)
    for zoom in np.geomspace(1, 2, 200, dtype=np.float32):
        now = keeper.step(points * zoom, anatomy * zoom, 0.0)
        assert now.size == settled.size
        assert now.mm_per_px * zoom == pytest.approx(settled.mm_per_px, rel=1e-4)


def test_a_frame_without_points_spoils_no_other(face):
    keeper = ScaleKeeper()
    keeper.step(face.points * np.nan, face.anatomy * np.nan, math.nan)
    assert keeper.step(face.points, face.anatomy, 0.0) == ScaleKeeper().step(face.points, face.anatomy, 0.0)


def test_a_known_or_held_size_sets_the_scale(face):
    assert streamasym.measure(face.image, iris_mm=12.87).mm_per_px == pytest.approx(1.1 * face.mm_per_px)
    known = streamasym.measure_all(face.image, eye_distance_mm=55)[0]
    assert math.dist(*known.anatomy[[Point.IRIS_RIGHT, Point.IRIS_LEFT]]) * known.mm_per_px == pytest.approx(55)
    assert known.size.error < face.size.error
    assert measure_photo(face.image, size=known.size)[0].mm_per_px == pytest.approx(known.mm_per_px, rel=0.005)


@pytest.mark.parametrize(
    "given", [(1.17, None), (math.nan, None), ("12", None), (None, 0), (None, math.inf), (None, 630), (12, 63)]
)
def test_an_impossible_size_is_refused(given):
    with pytest.raises(InputError, match="-mm"):
        KnownSize(*given)


def test_a_face_by_hand_takes_no_size(face):
    with pytest.raises(InputError, match="no millimetres"):
        streamasym.measure(face.image, points=[(230, 190), (280, 190), (255, 255)], iris_mm=12)


def test_a_run_keeps_a_known_size_in_its_files(face, tmp_path):
    (frames := tmp_path / "frames").mkdir()
    for number in range(2):
        (frames / f"{number}.png").write_bytes(encode_image(face.image, "png"))
    out = tmp_path / "out"
    options = ["--headless", "--record", "--eye-distance-mm", "50", "--out", str(out)]
    assert CliRunner().invoke(app, ["run", str(frames), *options]).exit_code == 0
    best = json.loads((out / "summary.json").read_text())["tracks"][0]["best"]
    assert best["mm_per_px"] == pytest.approx(streamasym.measure(face.image, eye_distance_mm=50).mm_per_px, rel=0.02)
    assert json.loads((out / "tracks/track-0.json").read_text())["provenance"]["options"]["eye_distance_mm"] == 50
    assert Recording(out).opening.known_size == KnownSize(eye_distance_mm=50)


def test_glances_and_blinks_leave_the_scale_alone(data):
    """Her head stays put. The eyes' outer corners are no yardstick, since a tight closure draws them in."""
    faces = [result.faces[0] for result in streamasym.analyze(data / "videos/liveportrait/d3.mp4")]
    low, high = np.percentile([face.mm_per_px for face in faces], [2, 98])
    assert high / low < 1.04
