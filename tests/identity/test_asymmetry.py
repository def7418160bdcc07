import msgspec
import numpy as np
import pytest

from streamasym.identity.matchers.asymmetry import AsymmetryMatcher
from tools.benchmark_impostors import pair_scores, side_lit, usable_samples
from tools.data import london

MATCHER = AsymmetryMatcher()


def score(first, second):
    return MATCHER.scores(MATCHER.features(first), MATCHER.features(second)[None])[0]


def test_exposure_does_not_matter_but_sides_do(portrait, stranger, sample_of):
    sample = sample_of(portrait)
    assert score(sample, sample) == pytest.approx(1, abs=1e-4)
    assert score(sample, sample_of(portrait // 2)) > 0.7
    assert score(sample, sample_of(stranger)) < 0.1


def test_a_blank_face_matches_nothing(portrait, sample_of):
    sample = sample_of(portrait)
    blank = msgspec.structs.replace(sample, pixels=np.full_like(sample.pixels, 200))
    assert abs(score(blank, blank)) < 0.05


def test_strangers_stay_below_the_threshold_even_under_the_same_side_light(data):
    photos = [item for view in ("neutral_front", "smiling_front") for item in list(london(view).items())[:10]]
    samples = usable_samples(photos)
    genuine, impostor = pair_scores(samples)
    assert impostor.max() < MATCHER.threshold(1) < np.median(genuine)
    _, lit = pair_scores([(person, side_lit(sample, 0.1)) for person, sample in samples])
    assert lit.max() < MATCHER.threshold(1)
