"""The sentences on a face's movement claim only what was found."""

from statistics import median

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
from streamasym.views.report.exam import exam_page
from streamasym.views.wording.findings import findings, names_a_side

SMILE, BROWS, EYES = Expression.SMILE, Expression.BROW_RAISE, Expression.EYE_CLOSURE


def moved(expression, left_mm, right_mm, weaker=None):
    left, right = (SideMovement(distance_mm=mm, error_mm=0.5, outward_mm=mm, up_mm=0) for mm in (left_mm, right_mm))
    return {expression: Movement(expression=expression, frame=1, left=left, right=right, weaker=weaker)}


def blinking(*closures, error=None):
    """A blink for each pair of the left eye's closure and the right's."""
    errors = {"left_closure_error": error, "right_closure_error": error}
    blinks = [
        Blink(frame=n, time_s=n, duration_s=None, left_closure=left, right_closure=right, **errors)
        for n, (left, right) in enumerate(closures)
    ]
    left, right = (
        EyeBlinks(count=sum(each > 0.25 for each in own), complete=own.count(1), closure=median(own))
        for own in zip(*closures, strict=True)
    )
    return {"blinks": blinks, "left_blinks": left, "right_blinks": right}


def closing(left, right, weaker=None):
    """Each eye is its gap and the error of that."""
    left, right = (
        SideMovement(distance_mm=9 - gap, error_mm=error, outward_mm=0, up_mm=0, gap_mm=gap, gap_error_mm=error)
        for gap, error in (left, right)
    )
    return {"movements": {EYES: Movement(expression=EYES, frame=1, left=left, right=right, weaker=weaker)}}


HELD_LID = (0.04, 1)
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
    (blinking((0.8, 1)), "other than blinks. In the one blink the eyes close by about 90 %"),
    (blinking(HELD_LID), "a weak lid. The left eye does not close in the one blink"),
    (blinking((0.5, 1), (0.5, 1), error=0.1), "The left eye closes only partly in both blinks"),
    (closing((0.3, 0.8), (0.6, 0.8)), "both eyes shut."),
    (closing((0.3, 0.8), (0.6, 2.5)), "both eyes are shut or nearly so"),
    (closing((3.0, 0.8), (0.6, 2.5)), "both eyes narrow"),
    (closing((4.0, 0.8), (0.3, 0.8), Side.LEFT), "the left eye stays 4.0 ± 0.8 mm open and the right shuts."),
    (closing((8.0, 0.8), (0.3, 2.5), Side.LEFT), "and the right narrows to 0.3 ± 2.5 mm."),
    (
        {"movements": moved(SMILE, 8, 9), "synkinesis": {SMILE: WINKING}},
        "the left eye narrows by 4.0 mm and the right 1.0 mm.",
    ),
    (blinking((1, 1), (1, 1)), "Both eyes close fully in both blinks."),
    ({"movements": {SMILE: COVERED}}, "No movement is measured. Smile is not measured: the mouth is covered."),
    (blinking(HELD_LID) | {"withheld": Withheld.MOUTH_OCCLUDED}, "lid. No movement is measured: the mouth is covered."),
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
    first = findings(MovementAnalysis(movements=movements, **blinking(HELD_LID, (1, 1), HELD_LID)))[0]
    assert first.startswith("The left eye does not close in 2 of 3 blinks: it narrows by 4 % and the right by 100 %")


@pytest.mark.parametrize(
    "blinks",
    [
        blinking(HELD_LID),
        blinking((0.5, 1)),
        blinking(HELD_LID, (1, 1)),
        blinking(HELD_LID, HELD_LID[::-1]),
        blinking(HELD_LID, HELD_LID, (1, 1), (1, 1), (1, 1)),
        blinking((0.5, 1), (0.5, 1), error=0.4),
    ],
    ids=["a wink", "one uneven", "one of two", "each eye once", "two of five", "within the error"],
)
def test_blinks_that_name_no_side(blinks):
    analysis = MovementAnalysis(**blinks)
    assert not names_a_side(analysis)
    assert not {"left", "right"} & set(findings(analysis)[0].split())
