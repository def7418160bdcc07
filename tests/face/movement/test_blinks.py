import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamasym.face.measurement.metrics import Withheld
from streamasym.face.movement.blinks import BlinkFinder, BlinkLog, Lids, find_blinks
from streamasym.face.movement.closure import weaker_eye
from streamasym.face.movement.results import Side
from streamasym.views.wording.findings import findings, names_a_side
from tests.face.movement.test_measuring import face, series_of
from tools.benchmarks.blinks import one_sided
from tools.benchmarks.clip_labels import CLIPS
from tools.benchmarks.unguided import analysed, read_clip, within

OPEN_MM = 10.0


def dips(*starts_s, length_s=0.3, depth=1.0):
    """A lid gap over time. A dip is half as long at half its depth."""

    def gap_mm(time_s):
        phases = [(time_s - start_s) / length_s for start_s in starts_s]
        return OPEN_MM * (1 - depth * sum(math.sin(math.pi * phase) ** 2 for phase in phases if 0 < phase < 1))

    return gap_mm


def held(gap_mm, from_s, to_s):
    return lambda time_s: gap_mm if from_s <= time_s < to_s else OPEN_MM


def watched(right, left, seconds=3, fps=30, noise_mm=0.1, error_mm=0.6, pitch=lambda _: 0, seed=0, **options):
    log, rng = BlinkLog(**options), np.random.default_rng(seed)
    for frame in range(round(seconds * fps)):
        time_s = frame / fps
        gaps_mm = np.maximum(rng.normal([right(time_s), left(time_s)], noise_mm), 0).tolist()
        log.add(Lids(frame, time_s, *gaps_mm, error_mm, error_mm, pitch(time_s)))
    return log


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    pauses_s=st.lists(st.floats(0.3, 1.0), max_size=3),
    length_s=st.floats(0.25, 0.5),
    left_depth=st.sampled_from([0, 0.7, 1]),
    fps=st.sampled_from([15, 24, 30, 60, 120, 240]) | st.floats(15, 240),
    noise_mm=st.sampled_from([0, 0.3, 0.7]),
    seed=st.integers(0, 1000),
)
def test_the_blinks_are_the_same_at_any_frame_rate_and_in_grain(pauses_s, length_s, left_depth, fps, noise_mm, seed):
    starts_s = np.cumsum(np.add(pauses_s, length_s)).tolist()
    right, left = (dips(*starts_s, length_s=length_s, depth=depth) for depth in (1, left_depth))
    log = watched(right, left, max(starts_s, default=1) + 1, fps, noise_mm, seed=seed)
    blinks = log.blinks(None)
    assert [each.time_s - length_s / 2 for each in blinks] == pytest.approx(starts_s, abs=0.08)
    assert (log.eye(0, None).count, log.eye(1, None).count) == (len(blinks), len(blinks) * bool(left_depth))
    assert weaker_eye(blinks) is (Side.LEFT if len(blinks) > 1 and not left_depth else None)


@pytest.mark.parametrize("fps", [15, 30, 60, 240])
def test_heavy_grain_is_no_blink_even_if_the_lids_claim_no_error(fps):
    assert watched(dips(), dips(), 10, fps, noise_mm=1.5, error_mm=0).blinks(None) == []


@pytest.mark.parametrize(("error_mm", "complete"), [(0.6, 1), (3.0, 0)])
def test_a_blink_is_complete_only_beyond_the_error(error_mm, complete):
    eye = watched(dips(1), dips(1), error_mm=error_mm).eye(0, None)
    assert (eye.count, eye.complete) == (1, complete)


def test_lids_that_sink_and_rise_with_the_head_do_not_blink():
    lids = dips(1, length_s=0.4)
    assert watched(lids, lids, pitch=lambda time_s: 2 * lids(time_s)).blinks(None) == []
    assert len(watched(lids, lids, pitch=lambda time_s: -20 * min(max(time_s - 0.8, 0), 1)).blinks(None)) == 1


@pytest.mark.parametrize("fps", [25, 30, 60, 240])
@pytest.mark.parametrize("lag_ms", [-60, 0, 40])
def test_a_blink_has_its_time_length_closure_and_lag(fps, lag_ms):
    (blink,) = watched(dips(1), dips(1 + lag_ms / 1000, depth=0.6), fps=fps).blinks((OPEN_MM, OPEN_MM))
    assert blink.time_s == pytest.approx(1.15, abs=0.04)
    assert blink.duration_s == pytest.approx(0.15, abs=0.015)
    assert (blink.right_closure, blink.left_closure) == pytest.approx((1, 0.6), abs=0.04)
    assert blink.lag_ms == pytest.approx(lag_ms, abs=8)


def test_a_one_eyed_blink_counts_for_that_eye():
    log = watched(dips(), dips(1, 4, 7), seconds=10)
    right, left = log.eye(0, None), log.eye(1, None)
    assert (right.count, left.count, left.complete) == (0, 3, 3)
    assert (right.per_minute, left.per_minute) == pytest.approx((0, 18), abs=0.1)
    assert right.closure < 0.03 and left.closure > 0.97
    assert [blink.lag_ms for blink in log.blinks(None)] == [None] * 3


def test_closure_is_taken_from_rest():
    (blink,) = watched(dips(1, depth=0.5), dips(1)).blinks((20.0, 20.0))
    assert blink.right_closure == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize(("fps", "has_length"), [(10, False), (15, True)])
def test_figures_that_the_frame_rate_cannot_support_are_missing(fps, has_length):
    log = watched(dips(1, 4), dips(1, 4), seconds=8, fps=fps)
    assert [(blink.duration_s is not None, blink.lag_ms) for blink in log.blinks(None)] == [(has_length, None)] * 2
    assert (log.eye(0, None).per_minute is not None) == has_length


@pytest.mark.parametrize(
    ("right", "left"),
    [
        (held(0, 1, 2), held(0, 1, 2)),
        (held(4, 1, 1.4), held(4, 1, 1.4)),
        (held(5, 1, 9), held(5, 1, 9)),
        (dips(0.5, length_s=2), dips(0.5, length_s=2)),
        (held(0, 1, 1.02), dips()),
    ],
    ids=["held shut", "downward glance", "smile", "slow closure", "glitch"],
)
def test_other_narrowings_are_no_blinks(right, left):
    assert watched(right, left).blinks(None) == []


def test_blinks_in_quick_succession_and_at_a_clips_ends_are_each_found():
    gaps = dips(0, 0.3, 0.6, 2.7)
    assert [round(blink.time_s, 1) for blink in watched(gaps, gaps, fps=60).blinks(None)] == pytest.approx(
        [0.15, 0.45, 0.75, 2.85], abs=0.06
    )


@pytest.mark.parametrize(("unseen", "count"), [(Withheld.NO, 1), (Withheld.LEFT_EYE_OCCLUDED, None)])
def test_eyes_that_cannot_be_seen_have_no_count(unseen, count):
    faces = [face(gaps_mm=(dips(0.3)(row / 30),) * 2, unseen=(unseen,) * 3) for row in range(30)]
    eye = find_blinks(series_of(faces, timed=True)).eye(0, None)
    assert (eye and eye.count) == count


def test_a_blink_is_told_once_soon_after_it_ends():
    finder, gap_mm = BlinkFinder(), dips(1)
    (told,) = [frame for frame in range(90) if finder.add(Lids(frame, frame / 30, *[gap_mm(frame / 30)] * 2))]
    assert 1.2 < told / 30 < 1.45


def test_the_rate_counts_blinks_beyond_those_that_are_listed():
    gaps = dips(*range(1, 20))
    log = watched(gaps, gaps, seconds=20, limit=5)
    assert (len(log.blinks(None)), round(log.eye(1, None).per_minute)) == (5, 57)


def test_a_real_blink_with_one_lid_held_is_described_and_names_no_weaker_side(data):
    analysis = analysed(read_clip(data / "faults/smile-blink-left-eye-frozen.mp4"))
    (blink,) = analysis.blinks
    assert within(blink.frame, CLIPS["pyfeat/single_face.mp4"].blinks)
    assert blink.left_closure <= 0.1 and blink.right_closure >= 0.9
    assert "The left eye does not close" in " ".join(findings(analysis)) and not names_a_side(analysis)


@pytest.mark.parametrize(
    ("name", "time_s"),
    [
        ("doubled-60fps", 3.95),
        ("flicker-240fps", 0.9),
        *((name, 3.15) for name in ("grain-30fps", "grain-120fps", "heavy-grain-120fps")),
    ],
)
def test_a_fast_or_grainy_clip_has_its_one_full_blink(data, name, time_s):
    analysis = analysed(read_clip(data / f"faults/blinks/{name}.mp4"))
    assert [each.time_s for each in analysis.blinks] == pytest.approx([time_s], abs=0.1)
    assert analysis.left_blinks.count == analysis.right_blinks.count == 1
    # The eyes of the flickering clip shut too briefly for the lid network to see them meet.
    assert "flicker" in name or analysis.left_blinks.complete == analysis.right_blinks.complete == 1


@pytest.mark.parametrize("name", ["nod-4", "nod-5"])
def test_a_nod_is_no_movement(data, name):
    analysis = analysed(read_clip(data / f"faults/blinks/{name}.mp4"))
    assert (analysis.movements, one_sided(analysis)) == ({}, [])


@pytest.mark.parametrize("name", ["55_ds_1", "35_fs_2", "11_fs_1", "45_fs_4", "1_rs_1"])
@pytest.mark.parametrize("both_ways", [False, True], ids=["run", "exam"])
def test_two_narrow_eyes_are_not_told_apart(data, name, both_ways):
    analysis = analysed(read_clip(data / f"pedfe/{name}.avi", both_ways=both_ways))
    assert one_sided(analysis) == []
    assert name != "1_rs_1" or not any(within(each.frame, [(87, 89)]) for each in analysis.blinks)
