import dataclasses
import math

import numpy as np
import pytest

from streamasym.core.coding import CODINGS, PAPER, REPAIRED, Grid, paper_positions, signed_measures
from streamasym.core.template import TemplatePoints, build_template
from tools.benchmarks.template import from_hand_placed
from tools.data import hand_placed_points

# The subject's left side, in pixels of a tenth of a Muld; A is at the origin.
LEFT = np.array([[39.0, -2], [14, 0], [27, -1], [17, 26], [22.5, 58]])
SYMMETRIC = np.stack([LEFT * [-1, 1], LEFT], axis=1)


def template_of(pairs, irises=(10.0, 10.0)):
    return build_template(TemplatePoints(*pairs, np.array(irises)))


def lopsided(seed):
    return SYMMETRIC + np.random.default_rng(seed).normal(0, 0.5, SYMMETRIC.shape)


def test_a_symmetric_face_by_hand():
    template = template_of(SYMMETRIC)
    sides = [
        1,
        math.hypot(2.5, 0.2),
        math.hypot(1.65, 6),
        math.hypot(2.2, 2.8),
        math.hypot(0.55, 3.2),
        math.hypot(0.85, 5.8),
    ]
    np.testing.assert_allclose(template.x, [*np.repeat(sides, 2), 4.5, 2.8, *[math.hypot(1.3, 0.1)] * 2])
    np.testing.assert_allclose(template.signed_deg, [math.degrees(math.atan(2 / 25))] * 2 + [0, 0], atol=1e-9)
    np.testing.assert_allclose(template.crossings["W"], [0, -0.2 + 6 * 39 / 16.5], atol=1e-9)
    np.testing.assert_allclose(signed_measures(template), 0, atol=1e-9)
    # D7 is 4.5 / 2.8. W is in row 6 and Y in row 3, both in the column left of the axis; X and Z miss their grids.
    assert PAPER.observation_vector(template, 1) == [21] * 6 + [33] + [21] * 4 + [34, 22]
    assert PAPER.observation_vector(template, 2)[11:] == [34] * 5 + [22] * 5
    assert [len(REPAIRED.observation_vector(template, variant)) for variant in (1, 2)] == [15, 31]


@pytest.mark.parametrize("seed", range(5))
def test_moving_changes_nothing_and_a_mirror_swaps_sides(seed):
    pairs, angle = lopsided(seed), seed - 2.2
    template = template_of(pairs)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    moved = template_of(7 * pairs @ turn + [300, 40], (70.0, 70.0))
    for coding in CODINGS.values():
        assert coding.symbols(moved) == coding.symbols(template)
    np.testing.assert_allclose(
        signed_measures(template_of(pairs[:, ::-1] * [-1, 1])), -signed_measures(template), atol=1e-9
    )
    assert template.ratios[9:].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("ratio", "symbol"), [(0.1, 1), (0.5, 1), (0.53, 2), (0.99, 20), (1, 21), (1.06, 22), (2, 40), (np.inf, 40)]
)
def test_the_papers_bands(ratio, symbol):
    template = dataclasses.replace(template_of(SYMMETRIC), ratios=np.full(11, ratio))
    assert PAPER.symbols(template)["D1"] == symbol
    assert len(paper_positions(template)) == 11


@pytest.mark.parametrize(
    ("point", "symbol"), [((-1.4, 11.1), 1), ((1.4, 15.9), 60), ((1.6, 12), None), ((0, 10.9), None)]
)
def test_a_grids_corners(point, symbol):
    assert Grid(11, 0.5, 0.5).symbol(np.array(point)) == symbol


def test_a_hidden_point_drops_only_what_depends_on_it():
    pairs = lopsided(0)
    whole = REPAIRED.symbols(template_of(pairs))
    pairs[3, 1] = np.nan
    assert REPAIRED.symbols(template_of(pairs)) == {
        name: whole[name] for name in ("D1", "D2", "D3", "D6", "D8", "D9", "D10", "W", "Z")
    }


def test_the_repaired_grids_hold_real_faces_and_the_papers_miss_x(data):
    templates = [from_hand_placed(hand_placed_points(path)) for path in (data / "london/neutral_front").glob("*.jpg")]
    for name in "WXYZ":
        assert np.mean([name in REPAIRED.symbols(template) for template in templates]) > 0.85
    assert not any("X" in PAPER.symbols(template) for template in templates)
