"""Each side's move, from real clips to the rows, the live sentence and the exam's opening."""

import math
import re
from contextlib import closing
from types import SimpleNamespace

import pytest

import streamasym
from streamasym.jobs.exam.examine import exam_fields
from streamasym.outputs.exam_rows import EXAM_COLUMNS, exam_row
from streamasym.outputs.rows import MOVE_COLUMNS
from streamasym.pipeline.results import detached
from streamasym.recording.history import History
from streamasym.views.live.reading import LiveReading
from streamasym.views.wording.live_words import bar_pairs, sentence


@pytest.fixture(scope="module")
def frozen(data):
    return list(map(detached, streamasym.analyze(data / "faults" / "smile-blink-left-half-frozen.mp4")))


def test_rows_carry_each_side_once_a_rest_is_known(frozen):
    rows = list(streamasym.rows(frozen))
    assert all(math.isnan(rows[0][column]) for column in MOVE_COLUMNS)
    assert rows[50]["smile_left_mm"] < 1.5 and 10 < rows[50]["smile_right_mm"] < 16


def test_a_replay_that_goes_back_has_the_moves(frozen, tmp_path):
    recording = SimpleNamespace(take=frozen.__getitem__)
    with closing(History(recording, tmp_path)) as history:
        for result in frozen:
            history.add(result)
        assert history.result(50).faces[0].motion == frozen[50].faces[0].motion is not None


def test_the_live_view_names_the_frozen_side_as_the_other_moves(frozen):
    reading, moved_s = LiveReading(), None
    for result in frozen:
        reading.update(face := result.faces[0], result.time_s)
        if not moved_s and face.motion and max(face.motion.sides_mm("smile")) > 6:
            moved_s = result.time_s
        if sentence(reading).tone == "uneven":
            break
    assert sentence(reading).text == "Your left mouth corner hardly moves" and result.time_s - moved_s < 1 / 3
    assert [bar.side for bar in bar_pairs(reading, mirror=False)[0].bars if bar.marked] == ["left"]


def test_an_exam_opens_with_a_droop_at_rest(data):
    fields = exam_fields(streamasym.examine(data / "faults" / "droop-smile.mp4"))
    assert re.match(r"At rest, the left mouth corner is [67]\.\d ± \S+ mm lower", fields["summary"][0])
    assert "smile_ordinary_share" in EXAM_COLUMNS and exam_row(fields)["smile_ordinary_share"] > 0.2
