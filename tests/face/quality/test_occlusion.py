import cv2
import numpy as np
import pytest

import streamasym
from streamasym.core.normalise import normalising_matrix
from streamasym.face.estimator import Estimator, observe_still
from streamasym.face.landmarks.points import PARTNERS, TRIANGLE, Point
from streamasym.face.measurement.expression import posture_mm
from streamasym.face.measurement.template_points import template_points
from streamasym.face.measurement.withholding import OCCLUDED
from streamasym.face.normalizer import locate, normalise_located
from streamasym.face.observation import TrackedFace
from streamasym.face.quality import occlusion
from streamasym.face.quality.occlusion import UNOCCLUDED, Occlusion, find_occlusion
from streamasym.media.sources import open_source
from tools.synthetic import occluders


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
    assert reasons(seen)[:3] == [""] * 3
    assert reasons(seen)[4:] == ["the mouth is covered"] * 3
    points = template_points(seen, face.image.shape[1::-1])
    assert np.isnan(points.mouth).all()
    assert np.isfinite(points.eye_outer).all()
    assert np.isnan(posture_mm(seen)).all()


def test_hair_over_one_eye_withholds_everything_and_hides_that_eye(face):
    seen = observe_still(under(face, "hair", 473), face.points)
    assert all(reasons(seen))
    assert reasons(seen)[0] == "the left eye is covered"
    assert np.isnan(template_points(seen, face.image.shape[1::-1]).iris[:, 0]).tolist() == [False, True]


@pytest.mark.parametrize("seed", range(4))
def test_a_palsy_is_no_occlusion(face, seed):
    grey = occluders.palsied(face.image[..., 1].copy(), face.points, np.random.default_rng(seed))[0]
    assert not OCCLUDED.intersection(reasons(streamasym.measure(np.dstack([grey] * 3))))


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


def test_a_fringe_withholds_the_brows_alone(face):
    brows = tuple(face.anatomy[[Point.BROW_RIGHT, Point.BROW_LEFT], 1::-1].astype(int).T)
    fringes = (occluders.fringed(face.image[..., 1], face.points, np.random.default_rng(seed)) for seed in range(50))
    grey = next(grey for grey, opacity in fringes if opacity[brows].min() > 0.95)
    assert reasons(observe_still(np.dstack([grey] * 3), face.points)) == ["a brow is covered"] + [""] * 6


def test_a_mirror_swaps_the_sides(face):
    mirrored = occlusion.describe_parts(
        face.normalised[:, ::-1].copy(), face.anatomy[PARTNERS] * np.float32([-1, 1, 1])
    )
    np.testing.assert_allclose(mirrored[:, ::-1], occlusion.describe_parts(face.normalised, face.anatomy), atol=1e-5)


def test_a_doubtful_part_stays_as_it_was(face, monkeypatch):
    monkeypatch.setattr(occlusion, "occlusion_scores", lambda *_: np.array([[-9.0, -9], [-2, -2], [-2, -9], [-9, -9]]))
    assert find_occlusion(face.normalised, face.anatomy) == UNOCCLUDED
    assert find_occlusion(face.normalised, face.anatomy, Occlusion(left_eye=True, mouth=True)) == Occlusion(mouth=True)


def test_the_kernels_equal_their_numpy_twins(face):
    back = cv2.invertAffineTransform(normalising_matrix(face.anatomy[TRIANGLE]))
    twin = np.empty((4, 2, occlusion.FEATURES))
    for part, side in np.ndindex(4, 2):
        x, y = back @ [*face.anatomy[occlusion.MARKS[part] + side, :2], 1]
        x, pixels = (127 - x, face.normalised[:, ::-1]) if side else (x, face.normalised)
        columns = np.clip(int(np.floor(x + occlusion.INWARD_PX[part] - 25)) + 4 * np.arange(13), 0, 124)
        rows = np.clip(int(np.floor(y - 12)) + 2 * np.arange(13), 0, 126)
        cells = np.lib.stride_tricks.sliding_window_view(pixels, (2, 4))[rows][:, columns].mean(axis=(2, 3))
        slopes = np.array([cells[1:, 1:] - cells[:-1, :-1], cells[:-1, 1:] - cells[1:, :-1]])
        a, b = slopes / ((slopes**2).sum(axis=0) + occlusion.FAINT_EDGE**2) ** 0.25
        pools = np.dstack([a, b, *np.abs([a, b, a + b, a - b])]).reshape(6, 2, 6, 2, 6).sum(axis=(1, 3)).ravel()
        twin[part, side] = pools / np.sqrt(pools @ pools + occlusion.FEATURES * occlusion.FAINT_EDGE**2)
    edges, fit = occlusion.describe_parts(face.normalised, face.anatomy), occlusion.shipped_fit()
    np.testing.assert_allclose(edges, twin, atol=1e-4)
    units = np.maximum(edges @ fit.hidden + fit.hidden_bias[:, None], 0)
    scores = (units * fit.output[:, None]).sum(axis=2) + fit.output_bias[:, None]
    np.testing.assert_allclose(occlusion.occlusion_scores(edges, fit), scores, atol=1e-3)


def test_a_real_hand_withholds_the_mouth_until_it_leaves(data):
    estimator, withheld = Estimator(), {}
    for index, frame in zip(range(241), open_source(data / "videos/pyfeat/WolfgangLanger_Pexels.mp4"), strict=False):
        if index in (40, 64, 80, 180, 240):
            located = locate(frame.pixels, TrackedFace(0, streamasym.measure(frame.pixels).points))
            (seen,) = estimator.step(frame.pixels, [located], [normalise_located(frame.pixels, located)])
            withheld[index] = seen.differences["mouth_reach_mm"].withheld
    assert withheld == {40: "", 240: ""} | dict.fromkeys((64, 80, 180), "the mouth is covered")
