"""The pipeline must still give what it gave when the kept recording was made."""

import numpy as np
import pytest

from streamasym.outputs.changes import decision_changes
from streamasym.outputs.rows import DIFFERENCE_COLUMNS, face_fields
from streamasym.recording.reader import Recording
from streamasym.recording.replay import replay
from streamasym.recording.setup import Overrides, set_up

# Processors round the networks' sums differently.
POINTS_PX = 0.05
TOLERANCES = {"yaw_deg": 0.2, "pitch_deg": 0.2, "roll_deg": 0.1, "d_mean": 0.2, "s_mean": 0.01, "quality": 0.01}
TOLERANCES |= {"d_even_mean": 0.2, "side_light": 0.005, "mm_per_px": 0.005}
TOLERANCES |= dict.fromkeys(DIFFERENCE_COLUMNS, 0.05)


def test_the_baseline_replays_to_its_recorded_numbers(kept):
    assert kept.stat().st_size < 400_000
    with Recording(kept) as recording:
        assert recording.flaw is None
        setup = set_up(recording, Overrides())
        steps = list(replay(recording, setup.settings, setup.door))
    assert [step.result.frame for step in steps] == [0, 1, 2, 4, 5, 9, 10, 11, 12]
    assert [face.track for step in steps for face in step.result.faces] == [0] * 5 + [101] * 3
    assert sum(len(step.decisions) for step in steps) == 1
    recorded = [face_fields(face) for step in steps for face in step.recorded.faces]
    unchecked = [name for name in DIFFERENCE_COLUMNS if all(fields[name] is None for fields in recorded)]
    assert not unchecked
    for step in steps:
        assert not list(decision_changes(step.recorded_decisions, step.decisions))
        for then, now in zip(step.recorded.faces, step.result.faces, strict=True):
            np.testing.assert_allclose(now.points, then.points, atol=POINTS_PX)
            np.testing.assert_allclose(now.anatomy, then.anatomy, atol=POINTS_PX)
            for field, tolerance in TOLERANCES.items():
                assert face_fields(now)[field] == pytest.approx(face_fields(then)[field], abs=tolerance), field
