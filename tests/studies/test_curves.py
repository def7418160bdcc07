import numpy as np
import pytest
from pyeer.eer_stats import calculate_roc, get_eer_values
from scipy import stats

from streamasym.studies.curves import Comparisons
from streamasym.studies.rates import error_rate


def comparisons(people, each, apart, *, seed=0, decimals=9, noise="normal"):
    owners = np.repeat(np.arange(people), each)
    first, second = (owners[side] for side in np.triu_indices(len(owners), 1))
    scores = getattr(np.random.default_rng(seed), noise)(size=len(first)) + apart * (first == second)
    return Comparisons(scores.round(decimals), first, second)


@pytest.mark.parametrize(("apart", "decimals"), [(0, 9), (2, 9), (2, 1), (3, 0), (20, 9)])
def test_error_rates_equal_pyeers(apart, decimals):
    pairs = comparisons(25, 4, apart, decimals=decimals)
    thresholds, fmr, fnmr = calculate_roc(pairs.genuine, pairs.impostor)
    eer, [point] = pairs.trade_off([0.01])
    assert eer.rate == pytest.approx(get_eer_values(fmr, fnmr)[3])
    assert eer.interval.low <= eer.rate <= eer.interval.high
    assert point.fnmr.rate == pytest.approx(fnmr[fmr <= 0.01].min())
    assert point.fmr.rate <= 0.01
    assert point.tail_model is None
    middle = len(thresholds) // 2
    there = pairs.at(thresholds[middle])
    assert (there.fmr.rate, there.fnmr.rate) == pytest.approx((fmr[middle], fnmr[middle]))
    det = pairs.det()
    assert set(zip(det.fmr, det.fnmr, strict=True)) <= {*zip(fmr, fnmr, strict=True), (0, 1)}


def test_a_large_set_recovers_the_true_eer():
    eer, _ = comparisons(200, 4, 2).trade_off()
    assert eer.interval.low < stats.norm.sf(1) < eer.interval.high < eer.interval.low + 0.04


def test_a_rate_beyond_the_data_names_its_tail_model():
    pairs = comparisons(30, 2, 12, noise="exponential")
    _, [shown, beyond] = pairs.trade_off([0.01, 1e-5])
    assert (shown.tail_model, beyond.tail_model) == (None, "exponential")
    assert beyond.threshold == pytest.approx(-np.log(1e-5), rel=0.15)
    assert pairs.at_shipped(11, 0.001).tail_model == "exponential"
    assert pairs.at_shipped(2, 0.001).tail_model is None
    assert comparisons(3, 2, 12).trade_off([0.001])[1] == []


def test_no_errors_are_bounded_by_the_number_of_people():
    rate = error_rate(np.zeros(3000, bool), np.repeat(np.arange(30), 100))
    assert (rate.errors, rate.trials) == (0, 3000)
    assert rate.upper == pytest.approx(1 - 0.05 ** (1 / 30))


def test_errors_of_few_people_widen_the_interval():
    people = np.repeat(np.arange(20), 50)
    spread, bunched = error_rate(np.arange(1000) % 10 == 0, people), error_rate(people < 2, people)
    assert spread.rate == bunched.rate == 0.1
    assert spread.interval.high == pytest.approx(0.1)
    assert bunched.interval.high >= 0.2


def test_the_bound_on_false_matches_holds_when_some_people_match_many():
    random, (first, second) = np.random.default_rng(0), np.triu_indices(60, 1)
    truth, held = stats.norm.sf(2.5 / np.sqrt(1.5)), 0
    for _ in range(100):
        own = random.normal(0, 0.5, 60)
        held += error_rate(own[first] + own[second] + random.normal(size=len(first)) > 2.5, first, second).upper > truth
    assert held >= 88


def test_the_tail_model_never_contradicts_a_false_match_that_was_counted():
    pairs = comparisons(30, 2, 12, noise="exponential")
    pairs.impostor[-1] = 40
    point = pairs.at_shipped(30, 0.001)
    assert (point.fmr.errors, point.modelled_fmr) == (1, None)
