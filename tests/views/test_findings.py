"""The sentences on a face's movement claim only what was found."""

import pytest

from streamasym.documents.base import Provenance
from streamasym.documents.exam import ExamDocument
from streamasym.face.measurement.metrics import Withheld
from streamasym.face.movement.results import (
    Blink,
    Companion,
    Expression,
    EyeBlinks,
    Movement,
    MovementAnalysis,
    Side,
    SideMovement,
    Synkinesis,
)
from streamasym.views.findings import findings
from streamasym.views.report.exam import exam_page

SMILE, BROWS = Expression.SMILE, Expression.BROW_RAISE


def moved(expression, left_mm, right_mm, weaker=None):
    left, right = (SideMovement(distance_mm=mm, error_mm=0.5, outward_mm=mm, up_mm=0) for mm in (left_mm, right_mm))
    return {expression: Movement(expression=expression, frame=1, left=left, right=right, weaker=weaker)}


HELD_LID = {
    "blinks": [Blink(frame=1, time_s=0.1, duration_s=None, left_closure=0.04, right_closure=1)],
    "left_blinks": EyeBlinks(count=0, complete=0, closure=0.04),
    "right_blinks": EyeBlinks(count=1, complete=1, closure=1),
}
SHUT_TWICE = {
    "blinks": [Blink(frame=n, time_s=n, duration_s=None, left_closure=1, right_closure=1) for n in (1, 2)],
    **dict.fromkeys(("left_blinks", "right_blinks"), EyeBlinks(count=2, complete=2, closure=1)),
}
WINKING = Synkinesis(expression=SMILE, companion=Companion.EYE_NARROWING, left_mm=4, right_mm=1, greater=Side.LEFT)
COVERED = Movement(expression=SMILE, frame=1, withheld=Withheld.MOUTH_OCCLUDED)
CASES = [
    (
        {"movements": moved(SMILE, 3.1, 11.4, Side.LEFT)},
        "The left side moves less than the right in a smile. "
        "The difference is 8.3 ± 0.7 mm, which is beyond the error. "
        "In a smile the left corner moves 3.1 ± 0.5 mm and the right 11.4 ± 0.5 mm.",
    ),
    (
        {"movements": moved(SMILE, 1, 9, Side.LEFT) | moved(BROWS, 6, 1, Side.RIGHT)},
        "The left side moves less than the right in a smile. The right side moves less than the left in a brow raise.",
    ),
    ({"movements": moved(SMILE, 8, 9)}, "Neither side moves clearly less than the other in a smile."),
    (HELD_LID | {"left_blinks": EyeBlinks(count=1, complete=0, closure=0.8)}, "other than blinks. In the one blink"),
    (
        {"movements": moved(SMILE, 8, 9), "synkinesis": {SMILE: WINKING}},
        "the left eye narrows by 4.0 mm and the right 1.0 mm.",
    ),
    (SHUT_TWICE, "Both eyes shut fully in both blinks."),
    ({"movements": {SMILE: COVERED}}, "No movement is measured. Smile is not measured: the mouth is covered."),
    ({"withheld": Withheld.NEVER_AT_REST}, "No movement is measured: the face is never at rest."),
]


@pytest.mark.parametrize(("fields", "expected"), CASES)
def test_the_terminal_and_the_report_say_the_same(fields, expected):
    analysis = MovementAnalysis(**fields)
    sentences = findings(analysis)
    assert expected in " ".join(sentences)
    page = exam_page(ExamDocument(title="a", provenance=Provenance(source="a"), analysis=analysis)).replace("\xa0", " ")
    assert [each for each in sentences if each not in page] == []


@pytest.mark.parametrize("movements", [{}, moved(SMILE, 8, 9)])
def test_an_eye_that_does_not_blink_leads(movements):
    first = findings(MovementAnalysis(movements=movements, **HELD_LID))[0]
    assert first.startswith("The left eye does not close in the one blink: it narrows by 4 % and the right by 100 %")
