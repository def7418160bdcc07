import subprocess
import sys

import msgspec
import numpy as np
import pytest

from streamasym.face.landmarks import mesh
from streamasym.identity.matchers.asymmetry import AsymmetryMatcher
from streamasym.identity.matchers.background import Background
from streamasym.media.images import read_image
from tools.data import london
from tools.synthetic.lighting import relit

MATCHER = AsymmetryMatcher()


def score(first, second):
    return MATCHER.scores(MATCHER.features(first), MATCHER.template(MATCHER.features(second)[None])[None])[0]


def test_exposure_does_not_matter_but_sides_do(portrait, sample_of):
    sample = sample_of(portrait)
    assert score(sample, sample) == pytest.approx(1, abs=0.005)
    assert score(sample, sample_of(portrait // 2)) > 0.8
    assert score(sample, sample_of(portrait[:, ::-1].copy())) < -0.8


def test_a_symmetric_face_does_not_even_match_itself(portrait, sample_of):
    sample = sample_of(portrait)
    half = sample.pixels[:, :128]
    mirrored = sample.points[mesh.mirror_partners()] * [-1, 1, 1] + [255, 0, 0]
    exact = msgspec.structs.replace(
        sample, pixels=np.hstack([half, half[:, ::-1]]), points=(sample.points + mirrored) / 2
    )
    noisy = np.clip(exact.pixels + np.random.default_rng(0).normal(0, 1, exact.pixels.shape), 0, 255)
    photographed = sample_of(noisy.astype(np.uint8))
    assert abs(score(exact, exact)) < 1e-3
    assert abs(score(exact, sample)) < 0.01
    assert abs(score(photographed, photographed)) < 0.01


def test_a_blank_face_matches_nothing(portrait, sample_of):
    sample = sample_of(portrait)
    blank = msgspec.structs.replace(sample, pixels=np.full_like(sample.pixels, 200))
    assert abs(score(blank, blank)) < 1e-3


def test_a_template_scores_as_the_mean_of_the_pair_cosines():
    rng = np.random.default_rng(0)
    people = rng.normal(size=(20, 3, 1021)).astype(np.float32)
    people /= np.linalg.norm(people, axis=2, keepdims=True)
    templates = np.array([MATCHER.template(person) for person in people])
    probe = people[4, 0]
    assert MATCHER.scores(probe, templates) == pytest.approx((people @ probe).mean(axis=1), abs=0.002)
    assert MATCHER.scores(probe, templates[:0]).shape == (0,)
    with pytest.raises(ValueError, match="templates"):
        MATCHER.scores(probe, templates[:, :-1])


def test_the_version_follows_the_model():
    model = MATCHER.background
    assert AsymmetryMatcher(model).version == MATCHER.version
    assert AsymmetryMatcher(Background(model.values * 2, model.directions)).version != MATCHER.version
    assert AsymmetryMatcher(Background(model.values, model.directions[1:])).version != MATCHER.version


def test_matchers_import_no_fitting_library():
    code = "import sys; from streamasym.identity.matchers import asymmetry, fisher; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "streamasym.identity.matchers.fisher" in modules
    assert not {"sklearn", "scipy.linalg", "scipy.spatial", "scipy.ndimage"} & set(modules)


def test_the_same_side_light_does_not_make_strangers_alike(data, sample_of):
    def lit(path):
        return relit(sample_of(read_image(path)), bearing_deg=-20, angle_deg=60, ambient=0.1)

    neutral, smiling = (
        [lit(path) for path in list(london(view).values())[:6]] for view in ("neutral_front", "smiling_front")
    )
    scores = np.array([[score(probe, enrolled) for enrolled in neutral] for probe in smiling])
    strangers = scores[~np.eye(6, dtype=bool)]
    assert abs(strangers.mean()) < 0.06
    assert strangers.max() < np.median(scores.diagonal())
