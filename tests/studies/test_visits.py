import numpy as np
import pytest
from scipy import stats

from streamasym.face.measurement.measure import Topic
from streamasym.face.measurement.metrics import Difference
from streamasym.face.measurement.scale import FaceSize, SizeSource
from streamasym.face.movement.results import Blink, Expression, Movement, MovementAnalysis, Side, SideMovement
from streamasym.studies.visits.change import trends_of, widening
from streamasym.studies.visits.measures import MEASURES, VisitReading
from streamasym.studies.visits.readings import Figures, face_figures, most_exact, with_sizes

AT_REST = [each for each in MEASURES.values() if each.topic in (Topic.DIFFERENCES, Topic.SIDES)]


@pytest.mark.parametrize("visits", [2, 4])
def test_an_unchanged_person_seldom_shows_any_change(visits):
    rng = np.random.default_rng(0)

    def visit():
        return {
            each.key: VisitReading(rng.normal(0, each.repeated(VisitReading(0, 1)).error / 1.96), 1) for each in AT_REST
        }

    alarms = [any(trend.changed for trend in trends_of([visit() for _ in range(visits)])) for _ in range(300)]
    assert 0.01 < np.mean(alarms) < 0.08


def test_one_test_needs_no_widening_and_fifty_need_bonferronis():
    assert widening(1) == pytest.approx(1)
    assert widening(50) == pytest.approx(stats.norm.isf(0.0005) / 1.96, rel=1e-3)


def test_a_visit_without_a_measure_is_stepped_over():
    visits = [
        {},
        *({"mouth_height_mm": VisitReading(value, 1)} for value in (0, 5)),
        {},
        {"mouth_height_mm": VisitReading(5.5, 1)},
    ]
    (trend,) = trends_of([{"chin_deviation_mm": VisitReading(1, 1)}, *visits[1:]])
    assert [(step.before, step.after, step.changed) for step in trend.steps] == [
        (2, 3, True),
        (2, 5, True),
        (3, 5, False),
    ]


def test_the_best_size_is_held_and_scales_only_lengths():
    guessed, known = FaceSize(80, 0.1, SizeSource.USUAL_IRIS), FaceSize(88, 0.025, SizeSource.KNOWN_EYE_DISTANCE)
    figures = Figures({"mouth_height_mm": VisitReading(10, 1), "canthal_tilt_deg": VisitReading(10, 1)}, guessed)
    assert most_exact([figures, Figures({}, known)]) == known
    assert [each.value for each in figures.at(known).readings.values()] == pytest.approx([11, 10])


def test_a_weak_left_side_has_a_negative_balance_and_a_low_ratio():
    left, right = (SideMovement(distance_mm=each, error_mm=0.5, outward_mm=0, up_mm=0) for each in (2, 10))
    smile = Movement(
        expression=Expression.SMILE, frame=0, left=left, right=right, ratio=0.2, ratio_error=0.1, smaller=Side.LEFT
    )
    blink = Blink(frame=0, time_s=0, duration_s=0.2, left_closure=0, right_closure=1)
    analysis = MovementAnalysis(movements={Expression.SMILE: smile}, blinks=[blink])
    values = with_sizes(face_figures(None, {"mouth_height_mm": Difference(-3, 1)}, {}, analysis).readings)
    keys = "smile_left_mm", "smile_balance", "smile_ratio", "blink_balance", "mouth_height_size_mm"
    assert [values[key] for key in keys] == pytest.approx([2, -0.8, 0.2, -1, 3])
