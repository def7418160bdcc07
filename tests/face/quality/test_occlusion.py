from contextlib import closing

import cv2
import numpy as np
import pytest
from msgspec.structs import replace
from numpy.lib.stride_tricks import sliding_window_view

import streamasym
from streamasym.core.normalise import normalising_matrix
from streamasym.face.estimator import Estimator, observe_still
from streamasym.face.history import TrackHistory
from streamasym.face.landmarks.points import PARTNERS, TRIANGLE, Point
from streamasym.face.measurement.scale import SizeSource
from streamasym.face.measurement.template_points import template_points
from streamasym.face.measurement.withholding import OCCLUDED
from streamasym.face.movement.rest import readable
from streamasym.face.movement.series import FaceSeries, sample_of
from streamasym.face.normalizer import locate, normalise_located
from streamasym.face.observation import TrackedFace
from streamasym.face.quality import occlusion
from streamasym.face.quality.occlusion import UNOCCLUDED, Occlusion, find_occlusion
from streamasym.jobs.exam.base import ExamOptions
from streamasym.jobs.exam.clip import examine_clip
from streamasym.jobs.reporting import SILENT
from streamasym.media.sources import open_source
from streamasym.pipeline.processor import FrameProcessor
from streamasym.pipeline.settings import RunSettings
from streamasym.views.live.layers import shown_points
from streamasym.views.report import photo_report
from tools.benchmarks.occlusion import SPAN_PX, with_cover
from tools.synthetic import ageing, occluders
from tools.synthetic.palsy import Reshaping, palsy_departures, pulled
from tools.synthetic.retakes import Take, cut_out


@pytest.fixture(scope="module")
def face(portrait):
    return streamasym.measure(portrait)


def under(face, kind, point):
    grey, rng = face.image[..., 1].copy(), np.random.default_rng(1)
    return np.dstack([occluders.covered(grey, face.points, kind, face.points[point, :2], grey, rng)[0]] * 3)


def reasons(seen):
    return [one.withheld for one in seen.differences.values()]


def test_a_cup_withholds_the_mouth_and_hides_its_points(face):
    assert not any(reasons(face))
    seen = observe_still(under(face, "cup", 13), face.points)
    assert reasons(seen)[1:3] == [""] * 2
    assert reasons(seen)[4:] == ["the mouth is covered"] * 3
    points = template_points(seen, face.image.shape[1::-1])
    assert np.isnan(points.mouth).all()
    assert np.isfinite(points.eye_outer).all()
    assert not readable(FaceSeries.of([sample_of(seen, 0)])).any()


@pytest.mark.parametrize(
    ("cover", "in_report", "in_overlay"),
    [(Occlusion(), 33, 13), (Occlusion(left_eye=True), 28, 9), (Occlusion(*[True] * 6), 2, 0)],
)
def test_no_point_is_drawn_on_a_cover(face, cover, in_report, in_overlay):
    seen = replace(face, occlusion=cover)
    picture = photo_report(seen, title="a").partition("The face with its measured points")[2].partition("</svg>")[0]
    assert (picture.count("<circle"), len(shown_points(seen))) == (in_report, in_overlay)
    assert np.array_equal(streamasym.draw(seen), streamasym.draw(face)) == (cover == UNOCCLUDED)


def test_a_patch_over_one_eye_withholds_everything_and_hides_that_eye(face):
    seen = observe_still(under(face, "patch", 473), face.points)
    assert all(reasons(seen))
    assert reasons(seen)[0] == "the left eye is covered"
    assert np.isnan(template_points(seen, face.image.shape[1::-1]).iris[:, 0]).tolist() == [False, True]


@pytest.mark.parametrize("seed", range(4))
def test_a_palsy_is_no_occlusion(face, seed):
    grey = occluders.palsied(face.image[..., 1].copy(), face.points, np.random.default_rng(seed))[0]
    assert streamasym.measure(np.dstack([grey] * 3)).occlusion == UNOCCLUDED


def test_a_real_shadow_is_no_occlusion_and_the_errors_allow_for_it(data):
    agree = {}
    for path in sorted((data / "yale").glob("*tlight.gif")):
        lit, normal = streamasym.measure(path), streamasym.measure(path.with_name(f"{path.name[:9]}.normal.gif"))
        assert not OCCLUDED.intersection(reasons(lit)), path.name
        for name, first in lit.differences.items():
            if not first.withheld and not (second := normal.differences[name]).withheld:
                agree[path.stem, name] = abs(first.value - second.value) < np.hypot(first.error, second.error)
    assert agree["subject05.leftlight", "mouth_reach_mm"]
    assert len(agree) >= 0.75 * 14 * 7
    assert np.mean(list(agree.values())) >= 0.95


def test_a_fringe_withholds_the_brows_alone(data):
    face = streamasym.measure(data / "faults/hidden/control-030.jpg")
    brows = tuple(face.anatomy[[Point.BROW_RIGHT, Point.BROW_LEFT], 1::-1].astype(int).T)
    fringes = (occluders.fringed(face.image[..., 1], face.points, np.random.default_rng(seed)) for seed in range(50))
    grey = next(grey for grey, opacity in fringes if opacity[brows].min() > 0.95)
    assert reasons(observe_still(np.dstack([grey] * 3), face.points)) == ["a brow is covered"] + [""] * 6


def test_thick_rims_are_not_taken_for_brows(data):
    bare = streamasym.measure(data / "faults/hidden/control-030.jpg")
    take = cut_out(Take("", "", "", bare.image, bare.points), SPAN_PX, np.zeros(2))[0]
    seen = streamasym.measure(with_cover(take, "thick rims", np.random.default_rng(0)))
    assert reasons(seen) == ["a brow is covered"] + [""] * 6
    assert seen.sides["brow_height_left_mm"].withheld == "a brow is covered"


def test_a_finger_on_the_lips_withholds_the_mouth(face):
    assert reasons(observe_still(under(face, "finger", 13), face.points))[4:] == ["the mouth is covered"] * 3


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *(
            (name, "the eyes are covered")
            for name in ("bar-030", "bar-042", "blurred-061", "blurred-101", "mosaic-061")
        ),
        *((name, "the left eye is covered") for name in ("patch-101", "glare-025")),
    ],
)
def test_hidden_eyes_give_no_figure_and_no_size(data, name, reason):
    hidden, bare = (streamasym.measure(data / f"faults/hidden/{each}.jpg") for each in (name, f"control-{name[-3:]}"))
    assert {one.withheld for one in (*hidden.differences.values(), *hidden.sides.values())} == {reason}
    assert hidden.size.source == SizeSource.USUAL_FACE
    assert hidden.mm_per_px == pytest.approx(bare.mm_per_px, rel=hidden.size.error)
    assert not any(reasons(bare))


def test_an_old_grey_face_in_a_real_palsy_shape_is_bare(data):
    face, rng = streamasym.measure(data / "faults/hidden/control-101.jpg"), np.random.default_rng(0)
    departures = palsy_departures(held_out=True)
    for departure in departures[np.argsort(np.abs(departures).max(axis=(1, 2)))[-8::2]]:
        old = np.uint8(70 + 0.7 * ageing.folded(face.image[..., 1], face.points, rng))
        image = pulled(old, face.points[:1, :2], [Reshaping(face.points, departure)])[0]
        assert not OCCLUDED.intersection(reasons(streamasym.measure(np.dstack([image] * 3))))


@pytest.mark.parametrize(
    ("clip", "reason"), [("faults/hidden/bar-clip.mp4", "the eyes are covered"), ("pedfe/1_rs_1.avi", None)]
)
def test_a_run_and_an_exam_see_the_same(data, clip, reason):
    exam, history = examine_clip(str(data / clip), ExamOptions(), SILENT).analysis, TrackHistory()
    with open_source(data / clip) as frames, closing(FrameProcessor(RunSettings(clip))) as processor:
        for frame in frames:
            (face,) = processor.process(frame.pixels, frame.time_s, frame=frame.index).faces
            history.add(frame.index, frame.time_s, face)
            assert OCCLUDED.intersection(reasons(face)) == ({reason} if reason else set())
    run = history.movement.analyse()
    for analysis in (run, exam):
        assert [blink.frame for blink in analysis.blinks] == pytest.approx([] if reason else [55], abs=1)
        assert not reason or (analysis.withheld, analysis.movements) == (reason, {})


def test_a_mirror_swaps_the_sides(face):
    mirrored = occlusion.part_patches(face.normalised[:, ::-1].copy(), face.anatomy[PARTNERS] * np.float32([-1, 1, 1]))
    np.testing.assert_allclose(mirrored[::-1], occlusion.part_patches(face.normalised, face.anatomy), atol=1e-5)


def test_a_doubtful_part_stays_as_it_was(face, monkeypatch):
    monkeypatch.setattr(occlusion, "occlusion_scores", lambda *_: np.array([[1.0, -1, -1, -9], [-9, -1, -9, -9]]))
    assert find_occlusion(face.normalised, face.anatomy) == Occlusion(right_eye=True)
    assert find_occlusion(face.normalised, face.anatomy, Occlusion(left_eye=True, mouth=True)) == Occlusion(mouth=True)


def test_the_patches_equal_their_numpy_twin(face):
    back, cells = cv2.invertAffineTransform(normalising_matrix(face.anatomy[TRIANGLE])), occlusion.CELLS
    patches = occlusion.part_patches(face.normalised, face.anatomy)
    for side, part in np.ndindex(2, 4):
        x, y = back @ [*face.anatomy[occlusion.MARKS[part] + side, :2], 1]
        x, pixels = (127 - x, face.normalised[:, ::-1]) if side else (x, face.normalised)
        size = cells * np.array(occlusion.MOUTH_CELL_PX if part == occlusion.MOUTH else occlusion.FINE_CELL_PX)
        left, top = np.clip(np.floor([x + occlusion.INWARD_PX[part] + 1, y + 1] - size / 2), 0, 128 - size).astype(int)
        roots = (
            pixels[top:, left:][: size[1], : size[0]].reshape(cells, size[1] // cells, cells, -1).mean((1, 3)) ** 0.5
        )
        twin = (roots - roots.mean()) / np.hypot(roots.std(), occlusion.FAINT_CONTRAST)
        np.testing.assert_allclose(patches[side, part], twin, atol=1e-4)


def test_the_network_equals_its_numpy_twin(face):
    patches, rest = occlusion.part_patches(face.normalised, face.anatomy), occlusion.shipped_weights()

    def dense(inputs, outputs):
        nonlocal rest
        weights, biases, rest = np.split(rest, np.cumsum([inputs.shape[-1] * outputs, outputs]))
        return inputs @ weights.reshape(-1, outputs) + biases

    values = patches[..., None]
    for window, stride, outputs in occlusion.LAYERS:
        windows = sliding_window_view(values, (window, window), axis=(2, 3))[:, :, ::stride, ::stride]
        values = dense(np.moveaxis(windows, 4, -1).reshape(*windows.shape[:4], -1), outputs).clip(0)
    scores = dense(dense(values.reshape(2, -1), occlusion.JOINT_UNITS).clip(0), 4)
    assert not len(rest)
    np.testing.assert_allclose(occlusion.occlusion_scores(patches, occlusion.shipped_weights()), scores, atol=1e-3)


def test_a_real_hand_withholds_the_mouth_until_it_leaves(data):
    estimator, withheld = Estimator(), {}
    for index, frame in zip(range(241), open_source(data / "videos/pyfeat/WolfgangLanger_Pexels.mp4"), strict=False):
        if index in (40, 64, 80, 180, 240):
            located = locate(frame.pixels, TrackedFace(0, streamasym.measure(frame.pixels).points))
            (seen,) = estimator.step(frame.pixels, [located], [normalise_located(frame.pixels, located)])
            withheld[index] = seen.differences["mouth_reach_mm"].withheld
    assert withheld == {40: "", 240: ""} | dict.fromkeys((64, 80, 180), "the mouth is covered")
