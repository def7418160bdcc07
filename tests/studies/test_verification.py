from pathlib import Path

import numpy as np

from streamasym.studies.photos import Photo
from streamasym.studies.verification import all_pairs, one_photo_pairs, ranks, score_pairs


def photos(*labels):
    return [Photo(Path(), label[0], session=label[1:]) for label in labels]


def genuine(pairs):
    return list(zip(pairs.enrolled[pairs.genuine], pairs.probes[pairs.genuine], strict=True))


def test_with_sessions_genuine_pairs_cross_them():
    listed, usable = photos("a1", "a1", "a2", "b1", "b1"), np.arange(5)
    assert genuine(all_pairs(listed, usable)) == [(0, 2), (1, 2)]
    assert (~all_pairs(listed, usable).genuine).sum() == 6
    assert genuine(one_photo_pairs(listed, usable)) == [(0, 2)]
    assert len(genuine(all_pairs(photos(*"aaabb"), usable))) == 4


def test_the_first_usable_photo_is_enrolled_and_a_tie_is_a_miss():
    listed, usable = photos(*"aaaabb"), np.arange(1, 6)
    pairs = one_photo_pairs(listed, usable)
    assert genuine(pairs) == [(1, 2), (1, 3), (4, 5)]
    assert genuine(one_photo_pairs(listed, usable, one_probe=True)) == [(1, 2), (4, 5)]
    assert ranks(pairs, np.array([2, 1, 1, 1, 5, 0])).tolist() == [1, 2, 2]


def test_each_score_belongs_to_its_pair():
    class Digits:
        def template(self, described):
            return described[0]

        def scores(self, probe, templates):
            return 10 * templates["place"][:, 0] + probe["place"]

    listed, features = photos("a1", "b1", "a1", "c1", "a2", "b2"), [{"place": np.array([n])} for n in range(6)]
    for make in (all_pairs, one_photo_pairs):
        pairs = make(listed, np.array([0, 1, 2, 4, 5]))
        assert (score_pairs(Digits(), features, pairs) == 10 * pairs.enrolled + pairs.probes).all()
