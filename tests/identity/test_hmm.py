from dataclasses import replace
from itertools import product

import msgspec
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from streamasym.core.coding import CODINGS, FEATURES
from streamasym.face.estimator import observe_still
from streamasym.identity.matchers import hmm
from streamasym.identity.matchers.hmm import HmmMatcher, face_template
from streamasym.identity.matchers.hmm_chain import axis_bins, emission_shares
from tests.support.hmm import FIRST_SYMBOL, baum_welch, person_model, sequence
from tools.fitting.hmm import fit_background

KINDS = list(product(CODINGS, (1, 2)))
USUAL = np.array([20] * 11 + [27] * 4, np.float32)


def vectors(rng, count, missing=0.25):
    symbols = rng.integers(1, np.diff(FIRST_SYMBOL) + 1, (count, len(FEATURES)))
    return (symbols * (rng.random(symbols.shape) >= missing)).astype(np.float32)


def gallery(matcher, *people):
    return np.array([matcher.template(np.atleast_2d(features)) for features in people])


@pytest.mark.parametrize(("coding", "variant"), KINDS)
def test_the_batched_forward_pass_equals_hmmlearn(coding, variant):
    rng, matcher = np.random.default_rng(0), HmmMatcher(coding, variant)
    people = [vectors(rng, count) for count in (1, 2, 7)]
    templates = gallery(matcher, *people)
    models, background = [person_model(matcher, row) for row in templates], person_model(matcher, 0 * templates[0])
    for probe in [people[0][0], *vectors(rng, 1, 0), *vectors(rng, 2), *vectors(rng, 1, 0.7)]:
        observed = sequence(probe, variant)
        expected = np.array([model.score(observed) for model in models]) - background.score(observed)
        assert matcher.scores(probe, templates) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("coding", "variant"), KINDS)
def test_the_sequence_is_the_papers_observation_vector(coding, variant, portrait, sample_of):
    sample = sample_of(portrait)
    features = HmmMatcher(coding, variant).features(sample)
    observed = sequence(features, variant)[:, 0]
    symbols = observed - FIRST_SYMBOL[np.searchsorted(FIRST_SYMBOL, observed, "right") - 1] + 1
    assert features.dtype == np.float32
    assert len(symbols) >= 11
    assert symbols.tolist() == CODINGS[coding].observation_vector(face_template(sample), variant)


def test_one_photo_tells_a_face_from_its_mirror_image(portrait, sample_of):
    matcher = HmmMatcher()
    templates = gallery(
        matcher, *(matcher.features(sample_of(image)) for image in (portrait, portrait[:, ::-1].copy()))
    )
    own, other = matcher.scores(matcher.features(sample_of(portrait[7:, 5:] // 4 * 3)), templates)
    assert own > max(other, 0)


def test_the_template_is_that_of_the_face_turned_to_the_camera(portrait, sample_of, monkeypatch):
    sample = sample_of(portrait)
    face, expected = observe_still(sample.pixels, sample.points), face_template(sample)
    turn, middle = Rotation.from_euler("yx", [15, 8], degrees=True), sample.points.mean(axis=0)
    moved = {name: turn.apply(getattr(face, name) - middle) + middle for name in ("points", "anatomy")}
    monkeypatch.setattr(hmm, "observe_still", lambda *_: msgspec.structs.replace(face, **moved))
    assert face_template(sample).x == pytest.approx(expected.x, rel=1e-3)


def test_no_symbols_give_no_evidence():
    matcher, empty = HmmMatcher(), np.zeros_like(USUAL)
    assert matcher.scores(empty, gallery(matcher, USUAL)).tolist() == [0]
    assert matcher.scores(USUAL, gallery(matcher, empty)) == pytest.approx([0], abs=1e-5)
    assert np.array_equal(*gallery(matcher, USUAL, [empty, USUAL]))
    assert matcher.scores(USUAL, gallery(matcher, USUAL)[:0]).shape == (0,)


def test_a_near_symbol_scores_above_a_far_one():
    matcher = HmmMatcher()
    probe, *others = [USUAL + step * (np.arange(len(USUAL)) == 8) for step in (12, 9, 0, -12)]
    assert (np.diff(matcher.scores(probe, gallery(matcher, probe, *others))) < 0).all()


def test_training_uses_every_sample_in_any_order():
    matcher, features = HmmMatcher(), vectors(np.random.default_rng(1), 9)
    means = [shares @ np.arange(len(shares)) for shares in emission_shares(features)]
    assert means == pytest.approx(np.nanmean(axis_bins(features), axis=0))
    forward, backward, fewer = gallery(matcher, features, features[::-1], features[:-1])
    assert np.array_equal(forward, backward)
    assert not np.array_equal(forward, fewer)


def test_the_fit_recovers_known_spreads():
    rng = np.random.default_rng(2)
    people = [np.round(20 + rng.normal(0, 4, 19) + rng.normal(0, 2, (4, 19))) for _ in range(300)]
    background = fit_background(people, [np.arange(4)] * 300, 1)
    assert np.diag(background.between).mean() == pytest.approx(16, rel=0.1)
    assert np.diag(background.within).mean() == pytest.approx(4, rel=0.1)


def test_the_version_follows_coding_variant_and_background():
    shipped = HmmMatcher()
    other = HmmMatcher(background=replace(shipped.background, mean=shipped.background.mean + 1))
    assert len({other.version, *(HmmMatcher(*kind).version for kind in KINDS)}) == 5
    assert HmmMatcher().version == shipped.version


@pytest.mark.parametrize("variant", [1, 2])
@pytest.mark.parametrize(("count", "copies"), [(1, 1), (1, 3), (2, 1), (9, 2)])
def test_counting_gives_what_hmmlearn_trains(variant, count, copies):
    features = np.tile(vectors(np.random.default_rng(count), count), (copies, 1))
    for ours, trained in zip(emission_shares(features), baum_welch(features, variant), strict=True):
        np.testing.assert_allclose(ours, trained, atol=1e-12)
