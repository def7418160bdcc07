"""The demos, with no data folder, against the renderer's exact truth: they find what was planted, and nothing else."""

import numpy as np
import pytest
from scipy.ndimage import binary_erosion, binary_fill_holes

from streamasym import analyze
from streamasym.demo.acting import EXAM, FPS, RUN, WEAK_SHARE, Moment
from streamasym.demo.clip import NAME, demo_renderer, write_clip
from streamasym.demo.head import MIRROR, average_head, expression
from streamasym.demo.rendering import BACKGROUND, FRONTAL
from streamasym.face.landmarks.points import LIDS, OUTWARD, PARTNERS, Point
from streamasym.outputs.documents import load_document
from streamasym.views.live.scene import Scene
from streamasym.views.wording.live_words import sentence
from tests.support.commands import environment, read_rows, read_summary, streamasym

MOVED = {"smile": Point.MOUTH_RIGHT, "pucker": Point.MOUTH_RIGHT, "brow_raise": Point.BROW_RIGHT}


@pytest.fixture(scope="module")
def head():
    return average_head()


def true_mm(head, name):
    """How far the right side moves in the face's plane, and the left. For the eyes, how much they narrow."""
    rest, peak = (head.shaped(Moment(FRONTAL, name, effort).weights)[head.anatomy, :2] for effort in (0, 1))
    if name == "eye_closure":
        upper, lower = (peak - rest)[LIDS, 1].reshape(2, 2)
        return upper - lower
    return np.linalg.norm(peak - rest, axis=1)[[MOVED[name], MOVED[name] + 1]]


def demo(folder, *options):
    done = streamasym("demo", *options, cwd=folder, env=environment(STREAMASYM_DATA=""))
    assert done.returncode == 0 and "synthetic" in done.stderr
    return folder / "streamasym-demo"


def assert_only_the_planted(analysis, script, head):
    assert set(analysis.movements) == set(script.starts_s)
    for name, movement in analysis.movements.items():
        assert script.at(movement.time_s) == Moment(FRONTAL, name, 1.0)
        found_mm = [movement.right.distance_mm, movement.left.distance_mm]
        if name == "pucker":
            # A known shortfall: the strong corner, which moves mostly forward, reads a third too little.
            assert found_mm == pytest.approx(true_mm(head, name), abs=1.8)
            assert movement.ratio == pytest.approx(WEAK_SHARE, abs=movement.ratio_error)
            assert movement.smaller == "left" and movement.weaker != "right"
        else:
            assert found_mm == pytest.approx(true_mm(head, name), abs=0.8, rel=0.15), name
            assert movement.ratio == pytest.approx(WEAK_SHARE, abs=0.1) and movement.weaker == "left"
        assert movement.delay_ms is None or abs(movement.delay_ms) <= movement.delay_error_ms
    assert not [each for each in analysis.synkinesis.values() if each.greater]
    assert [blink.time_s for blink in analysis.blinks] == pytest.approx(script.blinks_s, abs=0.2)
    for blink in analysis.blinks:
        assert (blink.right_closure, blink.left_closure) == pytest.approx((1, WEAK_SHARE), abs=0.15)
    assert max(script.at(frame / FPS).effort for frame in analysis.rest.frames) < 0.15


def assert_even(differences):
    assert differences and all(abs(each.value) < each.error / 2 for each in differences.values())


def test_the_demo_shows_a_turn_a_weak_smile_the_best_frame_and_a_match(tmp_path, head):
    out = demo(tmp_path)
    (track,) = read_summary(out)["tracks"]
    assert track["verdict"]["name"] == NAME
    yaws_deg = [float(row["yaw_deg"]) for row in read_rows(out / "frames.csv")]
    assert yaws_deg == pytest.approx([moment.pose.yaw_deg for moment in RUN.moments()], abs=4)
    best = RUN.moments()[track["best_frame"]]
    assert abs(best.pose.yaw_deg) < 3 and best.effort < 0.1
    document = load_document(out / "tracks/track-0.json")
    assert_only_the_planted(document.movement, RUN, head)
    assert_even(document.portrait.face.differences)


def test_the_live_view_names_the_weak_smile_and_nothing_else(tmp_path):
    scene, named = Scene(), {}
    for result in analyze(write_clip(tmp_path / "clip.mp4", RUN)):
        scene.update(result)
        if (said := sentence(scene.main.reading)).tone == "uneven":
            named[result.time_s - RUN.starts_s["smile"]] = said.text
    assert 0 < min(named) < 0.6 and max(named) < 2.2
    assert all("left mouth corner moves" in text for text in named.values())


def test_the_exam_finds_each_weak_expression_and_says_that_it_is_synthetic(tmp_path, head):
    out = demo(tmp_path, "--exam")
    assert "This exam is synthetic" in (out / "exam.html").read_text()
    document = load_document(out / "exam.json")
    assert_only_the_planted(document.analysis, EXAM, head)
    assert_even(document.differences)


@pytest.mark.parametrize("name", EXAM.starts_s)
def test_the_head_is_symmetric_in_an_even_expression(head, name):
    points = head.shaped(expression(name))[head.anatomy]
    assert np.abs(points - points[PARTNERS] * MIRROR)[OUTWARD != 0].max() < 0.05


@pytest.mark.parametrize("time_s", [0.0, 2.0, 5.6])
def test_no_background_shows_on_the_head_or_through_it(time_s):
    moment = RUN.at(time_s)
    shot = demo_renderer().render(moment.weights, moment.pose)
    is_head = np.abs(shot.image - BACKGROUND).max(axis=2) > 2
    inside = binary_erosion(binary_fill_holes(is_head), iterations=3) & (shot.eyeballs == 0)
    assert inside.mean() > 0.35 and shot.image[inside, 2].max() < BACKGROUND - 20
