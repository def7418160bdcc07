import msgspec
import numpy as np
import pytest

from streamasym.identity.matchers.asymmetry import AsymmetryMatcher
from streamasym.identity.matchers.fisher import FisherMatcher
from streamasym.media.images import read_image
from tools.data import london
from tools.synthetic.lighting import relit

MATCHER = FisherMatcher()


def score(first, second):
    return MATCHER.scores(MATCHER.features(first), MATCHER.template(MATCHER.features(second)[None])[None])[0]


def test_exposure_and_colour_do_not_matter(portrait, sample_of):
    sample = sample_of(portrait)
    assert score(sample, sample) == pytest.approx(1, abs=0.1)
    assert score(sample, sample_of(portrait // 2)) > 0.8
    assert score(sample, sample_of(np.repeat(portrait[..., 1:2], 3, axis=2))) > 0.8


def test_harsh_side_light_weakens_the_evidence(portrait, sample_of):
    lit = relit(sample_of(portrait), bearing_deg=0, angle_deg=80, ambient=0.04)
    assert 0.3 < score(lit, lit) < 0.75


@pytest.mark.parametrize("matcher", [MATCHER, AsymmetryMatcher()], ids=lambda matcher: matcher.name)
def test_features_are_a_finite_float32_vector_even_for_a_black_picture(matcher, portrait, sample_of):
    sample = sample_of(portrait)
    features = matcher.features(msgspec.structs.replace(sample, pixels=np.zeros_like(sample.pixels)))
    assert features.dtype == np.float32
    assert features.shape == matcher.features(sample).shape == (features.size,)
    assert np.isfinite(features).all()


def test_a_smile_is_nearer_to_its_owner_than_to_any_stranger(data, sample_of):
    neutral, smiling = (
        [sample_of(read_image(path)) for path in list(london(view).values())[:6]]
        for view in ("neutral_front", "smiling_front")
    )
    scores = np.array([[score(probe, enrolled) for enrolled in neutral] for probe in smiling])
    assert scores[~np.eye(6, dtype=bool)].max() < scores.diagonal().min()
