import itertools
import subprocess
import sys

import cv2
import numpy as np
import pytest

from streamasym.face.landmarks.finder import FaceFinder
from streamasym.identity.choices import DEFAULT_MATCHERS, MATCHERS, MAX_FMR, MIN_FMR, MatchSettings
from streamasym.identity.conditions import NAMES, Conditions
from streamasym.identity.fusion import RATES, load_calibration
from streamasym.identity.recogniser import Recogniser
from streamasym.identity.sample import flaw, take_sample
from streamasym.media.images import read_image
from tools.fitting.fusion import SAFETY, SETS, fit_thresholds, fit_weights
from tools.fitting.identity_corpus import grey
from tools.synthetic.lighting import lamp

every_set = pytest.mark.parametrize("names", SETS, ids=",".join)


def gallery_of(recogniser, people):
    templates = [recogniser.template(samples) for samples in people]
    return {name: np.array([template[name] for template in templates]) for name in templates[0]}


@pytest.fixture(scope="module")
def described(portrait, sample_of):
    """The portrait, and the same as a camera's next frame might show it."""
    moved = cv2.warpAffine(portrait, np.array([[1, 0.005, 1.4], [-0.005, 1, 0.7]]), portrait.shape[1::-1])
    noisy = np.clip(moved + np.random.default_rng(0).normal(0, 2, moved.shape), 0, 255).astype(np.uint8)
    return [Recogniser(MatchSettings(MATCHERS)).describe(sample_of(image)) for image in (portrait, noisy)]


def test_the_calibration_was_made_for_these_matchers():
    versions = {describer.name: describer.version for describer in Recogniser(MatchSettings(MATCHERS)).describers}
    assert load_calibration().versions == versions, "run python -m tools.fitting.fusion"


@every_set
def test_the_enrolled_photo_and_the_next_frame_match_or_the_set_says_that_it_is_weak(names, described, caplog):
    recogniser = Recogniser(MatchSettings.parse(names))
    gallery = gallery_of(recogniser, [described[:1], described])
    lowest = min(recogniser.scores(probe, gallery).min() for probe in described)
    is_weak = not {"asymmetry", "embedding"} & set(names)
    assert ("rejects most genuine faces" in caplog.text) == is_weak
    assert lowest > (0 if is_weak else recogniser.threshold())


def test_whether_a_set_is_weak_depends_on_the_rate(caplog):
    MatchSettings.parse("fisher", "10%")
    assert not caplog.text
    MatchSettings.parse("fisher", "0.01%")
    assert "fisher rejects most genuine faces at a false-match rate of 0.01 %" in caplog.text


def test_real_lamps_and_glasses_are_accepted_and_look_alikes_are_not(data, sample_of):
    """The descriptor alone puts these two people as near each other as each is to their own side-lit photos."""
    recogniser, views = Recogniser(MatchSettings()), ("normal", "leftlight", "glasses", "happy")
    people = [
        [recogniser.describe(sample_of(read_image(data / f"yale/subject{number}.{view}.gif"))) for view in views]
        for number in ("04", "06")
    ]
    gallery = gallery_of(recogniser, [person[:1] for person in people])
    for own, person in zip(np.eye(2, dtype=bool), people, strict=True):
        assert all(((recogniser.scores(probe, gallery) >= recogniser.threshold()) == own).all() for probe in person)


@every_set
def test_the_threshold_rises_with_strictness_and_with_the_gallery(names):
    rates = np.geomspace(MAX_FMR, MIN_FMR, 16)
    assert (np.diff([Recogniser(MatchSettings(names, rate)).threshold() for rate in rates]) > 0).all()
    strict = Recogniser(MatchSettings(names, 1e-5)).threshold()
    assert Recogniser(MatchSettings(names, 1e-3)).threshold(100) == pytest.approx(strict)


def test_a_score_does_not_depend_on_who_else_is_enrolled(described):
    recogniser = Recogniser(MatchSettings())
    alone = recogniser.scores(described[0], gallery_of(recogniser, [described[1:]]))
    among = recogniser.scores(described[0], gallery_of(recogniser, [described, described[1:], described[:1]]))
    assert among[1] == pytest.approx(alone[0], abs=0.01)


def test_constructing_loads_nothing_heavy():
    code = (
        "import sys; from streamasym.identity.recogniser import MatchSettings, Recogniser;"
        "Recogniser(MatchSettings()).threshold(); print(*(m for m, v in sys.modules.items() if v))"
    )
    loaded = set(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.decode().split())
    assert "streamasym.identity.fusion" in loaded
    # numba imports the bare scipy package to read its version.
    assert not loaded & {"dlib", "sklearn", "scipy.linalg", "scipy.special", "scipy.stats"}


def test_conditions_tell_grey_and_the_side_of_the_light(portrait, sample_of):
    def conditions(image):
        return dict(zip(NAMES, Conditions().features(sample_of(image)), strict=True))

    sepia = (grey(portrait, None) * [1, 0.85, 0.6]).astype(np.uint8)
    assert conditions(portrait)["grey"] < 0.2 < 0.8 < conditions(sepia)["grey"]
    lit = (portrait * np.linspace(0.1, 1, portrait.shape[1])[:, None] ** 2).astype(np.uint8)
    assert conditions(lit)["light"] > conditions(portrait)["light"] + 0.3
    assert conditions(cv2.flip(lit, 1))["light"] == pytest.approx(-conditions(lit)["light"], abs=0.02)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda image: cv2.resize(image, None, fx=0.22, fy=0.22, interpolation=cv2.INTER_AREA), "pixels high"),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 7), "blurred"),
        (lambda image: image // 12, "too dark"),
    ],
)
def test_a_poor_capture_is_refused_with_its_reason(portrait, sample_of, spoil, reason):
    sample = sample_of(spoil(portrait))
    assert reason in flaw(sample.face_px, sample.pose, sample.quality)


def test_the_fitted_weights_give_the_true_likelihood_ratio():
    """For unit normals two apart the log ratio is 2x - 2, and a matcher of pure noise deserves no weight."""
    rng = np.random.default_rng(0)
    weights, offset = fit_weights(rng.normal([[2], [0]], 1, (2, 20_000)), rng.normal(0, 1, (2, 50_000)), 0, [9, 9])
    assert [*weights, offset] == pytest.approx([2, 0, -2], abs=0.1)


def test_thresholds_follow_the_worst_kind_of_pair():
    rng = np.random.default_rng(0)
    thresholds, tail = fit_thresholds([rng.exponential(1, 200_000) + shift for shift in (0, 3, 0)], SAFETY)
    assert tail == pytest.approx(1, abs=0.1)
    assert np.exp(3 - thresholds) == pytest.approx(RATES / SAFETY, rel=0.4)


def test_strangers_under_one_lamp_do_not_match_but_people_match_themselves(data):
    finder, everything, people = FaceFinder(), Recogniser(MatchSettings(MATCHERS)), []
    for paths in zip(
        *(sorted((data / "london" / view).glob("*.jpg"))[:6] for view in ("neutral_front", "smiling_front")),
        strict=True,
    ):
        people.append([])
        for path in paths:
            image = cv2.resize(read_image(path), None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA)
            image = lamp(image, finder.find(image)[0].points, side=1, angle_deg=55, ambient=0.2)
            sample = take_sample(image, finder.find(image)[0].points)
            assert flaw(sample.face_px, sample.pose, sample.quality) is None
            people[-1].append(everything.describe(sample))
    for names, view in itertools.product(SETS, (0, 1)):
        recogniser = Recogniser(MatchSettings(names))
        gallery = gallery_of(recogniser, [person[:1] for person in people])
        matched = np.array([recogniser.scores(person[view], gallery) for person in people]) >= recogniser.threshold()
        assert not matched[~np.eye(len(people), dtype=bool)].any(), names
        assert names != DEFAULT_MATCHERS or matched.diagonal().all()
