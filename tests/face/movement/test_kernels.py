"""The kernels of the head model and of movement, each against its numpy twin."""

import numpy as np
import pytest

from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.scale import face_width_px
from streamasym.face.model import head
from streamasym.face.model.fit import shipped_fit
from streamasym.face.movement import rest, segmenter
from streamasym.face.movement.actions import ACTIONS, COLUMNS, REGIONS, distances_mm
from streamasym.face.movement.segmenter import MotionPhase
from streamasym.face.movement.series import EYES, MOUTH
from streamasym.face.quality.pose import rotation_of
from tests.support.faces import between, face, series_of


@pytest.fixture(scope="module")
def course():
    """Uneven times and the places of a smile, a wink and a brow raise, after which the lips open and close."""
    shares = np.interp(range(40), (8, 14, 28, 34), (0, 1, 1, 0)).tolist()
    peaks = face(smile=(1, 0)), face(eye_closure=(0, 1)), face(brow_raise=1), face()
    places_mm, random = (
        series_of([between(face(), peak, share) for peak in peaks for share in shares]).places_mm,
        np.random.default_rng(0),
    )
    places_mm += random.normal(0, 0.1, places_mm.shape)
    places_mm[120:, Point.LOWER_LIP_INNER_MIDDLE, head.UP] -= 4 - 4 * np.cos(0.8 * np.arange(40))
    return np.cumsum(random.uniform(0.02, 0.05, len(places_mm))), places_mm


def affine(values, matrix):
    return values @ matrix[:-1] + matrix[-1]


def perceptron(values, hidden, output):
    return affine(np.maximum(affine(values, hidden), 0), output)


def departures(moves):
    corners = np.linalg.norm(moves[:, Point.MOUTH_RIGHT :][:, :2], axis=2)
    brows, upper, lower = (
        moves[:, point : point + 2, head.UP]
        for point in (Point.BROW_RIGHT, Point.UPPER_LIP_OUTER_RIGHT, Point.LOWER_LIP_OUTER_RIGHT)
    )
    return np.abs(np.c_[corners, brows, upper, lower / 2, np.diff(head.lid_gaps_mm(moves)) / 2]).max(axis=1)


def smoothed(times_s, values, constant_s, first_step_s=np.inf):
    """From 0, which an endless first step forgets."""
    means = [0.0]
    for step_s, value in zip(np.r_[first_step_s, np.diff(times_s)], values, strict=True):
        means.append(value + (means[-1] - value) * np.exp(-step_s / constant_s))
    return np.array(means[1:])


def beliefs(times_s, rates, states, cues):
    found = [np.eye(len(rates))[0]]
    for step_s, cue in zip(np.r_[1 / segmenter.FITTED_FPS, np.diff(times_s)], cues, strict=True):
        ticks = int(step_s * segmenter.FITTED_FPS) + 1
        prior = found[-1] @ np.linalg.matrix_power(np.eye(len(rates)) + rates * step_s / ticks, ticks)
        surprise = (np.minimum(((cue - states[:, 0]) / states[:, 1]) ** 2 / 2, 12) + np.log(states[:, 1])).sum(axis=1)
        belief = np.maximum(prior, 1e-9) * np.exp(-surprise * step_s * segmenter.FITTED_FPS)
        found.append(belief / belief.sum())
    return np.array(found[1:])


def test_the_head_shape_equals_numpy():
    seen, fit = face(14, smile=1), shipped_fit()
    points, anatomy, turn = seen.points.astype(np.float32), seen.anatomy.astype(np.float32), rotation_of(seen.rigid)
    width_px = face_width_px(points, anatomy)
    scale, shape = head.NOMINAL_WIDTH_MM / width_px, np.r_[anatomy, points[fit.shape_points]]
    shape[Point.UPPER_LIP_OUTER_MIDDLE : len(Point)] = points[list(head._LIP_MIDDLES)]
    shape = (shape - np.average(anatomy[:4], axis=0, weights=(1, 1, 3, 3))) @ turn * scale
    components, (yaw, pitch) = affine(shape.ravel(), fit.shape_basis), 5 * turn[2, :2]
    posed = np.outer(components[: head.POSED_COMPONENTS], (yaw, pitch)).ravel()
    off_by = affine(np.r_[components, posed, yaw, pitch, yaw * pitch, yaw**2, pitch**2], fit.correction)
    places_mm = fit.gains * (head.SIGNS * shape[: head.PLACES, :2] + off_by[:-1].reshape(-1, 2))
    upper = np.array([Point.LID_UPPER_RIGHT, Point.LID_UPPER_LEFT])
    gaps_mm = scale * np.linalg.norm(anatomy[upper, :2] - anatomy[upper + 2, :2], axis=1)
    places_mm[upper, head.UP] = places_mm[upper + 2, head.UP] + gaps_mm

    found = head.head_shape(points, anatomy, seen.rigid)
    np.testing.assert_allclose(found.places_mm, places_mm, atol=0.005)
    assert found.width_px == pytest.approx(width_px / np.exp(off_by[-1]), rel=1e-4)
    expressiveness = perceptron(places_mm.ravel(), fit.neutrality_hidden, fit.neutrality_output)[0]
    assert found.expressiveness == pytest.approx(expressiveness, abs=0.01)


def test_the_activations_equal_numpy(course):
    fit, flat = shipped_fit(), course[1].reshape(len(course[1]), -1)
    twin = perceptron(np.c_[flat, np.broadcast_to(flat[0], flat.shape)], fit.activation_hidden, fit.activation_output)
    np.testing.assert_allclose(head.activations(course[1], course[1][0]), twin, atol=0.01)


def test_the_distances_and_departures_equal_numpy():
    moves = np.random.default_rng(0).normal(0, 4, (50, head.PLACES, 2)).astype(np.float32)
    for name, column in COLUMNS.items():
        action = ACTIONS[name]
        own = moves[:, action.point : action.point + 2].copy()
        if action.region == EYES:
            own[..., head.UP] = head.lid_gaps_mm(moves)
        ways = np.radians(action.heading_deg + action.spread_deg * np.linspace(-1, 1, 181))
        twin = (own @ [np.cos(ways), np.sin(ways)]).max(axis=2, initial=0)
        np.testing.assert_allclose(distances_mm(moves)[:, column], twin, atol=0.001)
    np.testing.assert_allclose(rest.departures_mm(moves, moves[0]), departures(moves - moves[0]), atol=0.001)


def test_the_costs_of_rest_equal_numpy_however_the_frames_are_handed_in(course):
    times_s, places_mm = course
    expressiveness, turn_deg = np.random.default_rng(0).uniform(0, 9, (2, len(times_s)))
    smooth = smoothed(times_s, places_mm, rest.SMOOTHING_S)
    moved = np.minimum(np.maximum.accumulate(departures(smooth - places_mm[0])) / rest.MOVED_MM, 1) ** 2
    twin = np.maximum(smoothed(times_s, expressiveness, rest.SMOOTHING_S), expressiveness)
    twin += rest.AFTER_MOVEMENT_COST * moved + rest.TURN_COST_PER_DEG * turn_deg
    twin += rest.SPEED_COST_PER_MM * np.maximum(departures(places_mm - smooth) - rest.STILL_WITHIN_MM, 0)
    costs, given = rest.RestCosts(), (times_s, places_mm, expressiveness, turn_deg)
    found = np.concatenate([costs.of(*(each[part] for each in given)) for part in (np.s_[:11], np.s_[11:])])
    np.testing.assert_allclose(found, np.c_[twin, moved], atol=0.001)


def test_the_segmenter_equals_numpy(course):
    (times_s, places_mm), fit, needed = course, shipped_fit(), segmenter.UNASKED_ODDS
    odds, distances = head.activations(places_mm, places_mm[0]), distances_mm(places_mm - places_mm[0])
    found = segmenter.Segmenter()
    phases = found.phases(times_s, places_mm, places_mm[0], distances, np.ones((len(times_s), 3), bool))

    gaps_mm = places_mm[:, Point.UPPER_LIP_INNER_MIDDLE, head.UP] - places_mm[:, Point.LOWER_LIP_INNER_MIDDLE, head.UP]
    values = np.c_[distances.max(axis=2), gaps_mm]
    quick, slow = (smoothed(times_s, values, each) for each in (segmenter.QUICK_S, segmenter.SLOW_S))
    swings = np.maximum((quick - slow)[:, -1:] * (1, -1), 0)
    rhythm = np.log(0.05 + smoothed(times_s, swings, segmenter.RHYTHM_S, 1 / segmenter.FITTED_FPS).min(axis=1))
    speaking = beliefs(times_s, fit.speech_rates, fit.speech_cues, rhythm)[:, 1]
    for column, region in enumerate(REGIONS):
        rivals = (region == REGIONS) & (np.arange(len(REGIONS)) != column)
        lead = odds[:, column] - odds[:, rivals].max(axis=1, initial=needed[column])
        lead -= segmenter.SPEAKING_ODDS * speaking * (region != EYES)
        # The belief in a hold feeds the next frame's cue, so it is taken from the cues that are then checked.
        believed = beliefs(times_s, fit.phase_rates, fit.phase_cues, found.cues[:, column])
        lead += needed[column] * np.r_[0, believed[:-1, MotionPhase.HOLD]]
        cues = np.c_[np.tanh(lead / 2), ((quick - slow) / (slow + 3))[:, column]]
        np.testing.assert_allclose(found.cues[:, column], cues, atol=0.001)
        twin = believed.argmax(axis=1)
        twin[(twin == MotionPhase.ONSET) & (lead <= 0)] = MotionPhase.REST
        twin[(twin == MotionPhase.REST) & (speaking > 0.5) & (region == MOUTH)] = MotionPhase.SPEECH
        np.testing.assert_array_equal(phases[:, column], twin)
    assert set(phases.ravel()) == set(MotionPhase)
