"""The laws of mirror, symmetry and frame rate, on courses that are made of the demo's head."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from streamasym.demo.rendering import FRONTAL
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.points import OUTWARD, PARTNERS, Point
from streamasym.face.model.head import PLACES, activations
from streamasym.face.movement.actions import ACTIONS, COLUMNS, distances_mm
from streamasym.face.movement.analysis import analyse
from streamasym.face.movement.episodes import find_episodes
from streamasym.face.movement.follower import Follower
from streamasym.face.movement.rest import find_rest
from streamasym.face.movement.results import Expression
from streamasym.face.movement.series import FaceSeries, sample_of
from streamasym.face.quality.pose import Pose, rigid_pose, rotation_of
from tests.support.faces import between, face, series_of

law = settings(max_examples=15, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
NAMES = st.sampled_from([Expression.SMILE, Expression.BROW_RAISE, Expression.EYE_CLOSURE, Expression.PUCKER])
SIDES = st.sampled_from([(1, 1), (1, 0), (0, 1)])
SEEDS, STARTS_S, HOLDS_S = st.integers(0, 2**16), st.floats(0.6, 1.5), st.floats(1.0, 2.0)
POSES = st.builds(Pose, *[st.floats(-20, 20)] * 3)
RISE_S = 0.3


def placed(seen, points, anatomy):
    points, anatomy = points.astype(np.float32), anatomy.astype(np.float32)
    return replace(seen, points=points, anatomy=anatomy, rigid=rigid_pose(points)[0])


def mirrored(seen):
    flipped = placed(seen, seen.points[mesh.mirror_partners()] * (-1, 1, 1), seen.anatomy[PARTNERS] * (-1, 1, 1))
    return replace(flipped, lid_doubts_mm=seen.lid_doubts_mm[::-1])


def jostled(seen, seed, pose=FRONTAL):
    """Turned, and with every point a little astray."""
    random, turn = np.random.default_rng(seed), rotation_of(pose).T
    return placed(seen, *(random.normal(each, 0.7) @ turn for each in (seen.points, seen.anatomy)))


def swapped(places_mm):
    """On the midline, outward is toward the left."""
    other = places_mm[..., np.r_[PARTNERS, np.arange(len(Point), PLACES).reshape(-1, 2)[:, ::-1].ravel()], :]
    other[..., np.flatnonzero(OUTWARD == 0), 0] *= -1
    return other


def course(name, sides, start_s, hold_s, fps=30):
    """Rest, one expression, and a second of rest."""
    corners_s = np.cumsum([start_s, RISE_S, hold_s, RISE_S])
    shares = np.interp(np.arange(0, corners_s[-1] + 1, 1 / fps), corners_s, (0, 1, 1, 0)).tolist()
    looks = {share: between(face(), face(**{name: sides}), share) for share in set(shares)}
    return [looks[share] for share in shares]


def distances(movement):
    return movement.right.distance_mm, movement.left.distance_mm


@law
@given(NAMES, SIDES, SEEDS, POSES)
def test_a_mirror_swaps_the_places_and_leaves_the_rest(name, sides, seed, pose):
    faces = [jostled(each, seed, pose) for each in (face(), face(**{name: sides}))]
    one, other = series_of(faces), series_of(map(mirrored, faces))
    np.testing.assert_allclose(other.places_mm, swapped(one.places_mm), atol=0.01)
    np.testing.assert_allclose(other.expressiveness, one.expressiveness, atol=0.01)
    np.testing.assert_allclose(*(activations(each.places_mm, each.places_mm[0]) for each in (one, other)), atol=0.02)


@law
@given(NAMES, SIDES, STARTS_S, HOLDS_S)
def test_a_mirror_swaps_the_sides_of_a_movement(name, sides, start_s, hold_s):
    faces = course(name, sides, start_s, hold_s)
    one, other = (analyse(series_of(each)) for each in (faces, map(mirrored, faces)))
    assert one.rest.frames == other.rest.frames and list(one.movements) == list(other.movements) == [name]
    one, other = one.movements[name], other.movements[name]
    assert distances(other) == pytest.approx(distances(one)[::-1], abs=0.01)
    assert other.left.error_mm == pytest.approx(one.right.error_mm, abs=0.01)
    assert other.weaker is (one.weaker and one.weaker.other)


@law
@given(NAMES, SEEDS, st.floats(-20, 20))
def test_a_symmetric_face_measures_even(name, seed, pitch_deg):
    faces = [jostled(face(), seed), jostled(face(**{name: (1, 1)}), seed + 1, Pose(0, pitch_deg, 0))]
    centred = [placed(each, each.points - each.points[1], each.anatomy - each.points[1]) for each in faces]
    places_mm = series_of([between(each, mirrored(each), 0.5) for each in centred]).places_mm
    np.testing.assert_allclose(places_mm, swapped(places_mm), atol=0.01)
    right, left = distances_mm(np.diff(places_mm, axis=0))[0, COLUMNS[name]]
    assert right == pytest.approx(left, abs=0.01) and right > 1.5


@law
@given(NAMES.filter(lambda name: name is not Expression.PUCKER), st.sampled_from([0, 1]), st.floats(0.5, 1))
def test_a_move_of_one_side_is_not_pulled_toward_symmetry(name, side, share):
    looks = [between(face(), face(**{name: sides}), share) for sides in ((1, 1), (1 - side, side))]
    places_mm = series_of([face(), *looks]).places_mm
    both, alone = distances_mm(places_mm[1:] - places_mm[0])[:, COLUMNS[name]]
    assert alone[side] == pytest.approx(both[side], rel=0.15, abs=0.5)
    assert alone[1 - side] < max(0.15 * alone[side], 0.6)


@law
@given(NAMES, SIDES, STARTS_S, HOLDS_S, st.sampled_from([10, 240]) | st.floats(10, 240))
def test_the_frame_rate_changes_nothing(name, sides, start_s, hold_s, fps):
    both = [series_of(course(name, sides, start_s, hold_s, each), each) for each in (30, fps)]
    np.testing.assert_allclose(*(each.rest_mm(find_rest(each).rows) for each in both), atol=0.05)
    usual, found = map(analyse, both)
    assert list(found.movements) == list(usual.movements) == [name]
    movement = found.movements[name]
    assert distances(movement) == pytest.approx(distances(usual.movements[name]), abs=0.1)
    assert movement.weaker is usual.movements[name].weaker
    assert len(movement.repeats) == 1 and start_s < movement.time_s < start_s + hold_s + 2 * RISE_S


@law
@given(NAMES, SIDES, STARTS_S, HOLDS_S, st.floats(10, 120))
def test_following_frame_by_frame_agrees_with_the_search_of_a_whole_clip(name, sides, start_s, hold_s, fps):
    faces, follower = course(name, sides, start_s, hold_s, fps), Follower()
    samples = [sample_of(each, frame, frame / fps) for frame, each in enumerate(faces)]
    series, motions = FaceSeries.of(samples), [follower.step(sample) for sample in samples]
    (episode,) = find_episodes(series, find_rest(series).rows)
    made = {each: [row for row, now in enumerate(motions) if now and now.made_mm(each)] for each in COLUMNS}
    assert [each for each, rows in made.items() if len(rows) / fps >= ACTIONS[each].hold_s] == [episode.expression]
    assert set(made[name]) <= set(episode.rows) and np.isin(episode.peak_rows, made[name]).mean() > 0.7
    live = motions[round((start_s + RISE_S + hold_s / 2) * fps)].sides_mm(name)
    assert live == pytest.approx(distances(analyse(series).movements[name]), abs=0.5)
