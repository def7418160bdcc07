"""The sentences on a face's movement claim only what was found."""

from statistics import median

import pytest

from streamasym.documents.base import Provenance
from streamasym.documents.exam import ExamDocument, Still
from streamasym.face.measurement.metrics import METRICS, Difference, Withheld
from streamasym.face.movement.results import (
    Blink,
    Companion,
    Expression,
    EyeBlinks,
    Movement,
    MovementAnalysis,
    RestingFace,
    Side,
    SideMovement,
    Synkinesis,
)
from streamasym.views.report.exam import exam_page
from streamasym.views.wording.face_findings import exam_findings
from streamasym.views.wording.findings import NOT_SEEN, findings, names_a_side

SMILE, BROWS, EYES = Expression.SMILE, Expression.BROW_RAISE, Expression.EYE_CLOSURE


def moved(expression, left_mm, right_mm, weaker=None, share=None, up_mm=(0, 0), error_mm=0.6):
    """With no `error_mm`, it is as version 0.3.0 saved it."""
    left, right = (
        SideMovement(distance_mm=mm, error_mm=0.5, outward_mm=mm, up_mm=up)
        for mm, up in zip((left_mm, right_mm), up_mm, strict=True)
    )
    found = {"weaker": weaker, "ordinary_share": share, "difference_error_mm": error_mm}
    return {expression: Movement(expression=expression, frame=1, left=left, right=right, **found)}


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
        {"movements": moved(SMILE, 5, 10, Side.LEFT, 0.01)},
        "The left corner moves half as far as the right in a smile: a difference of 5.0 ± 0.6 mm. "
        "That is beyond the range of ordinary faces: among ",
    ),
    ({"movements": moved(SMILE, 5, 10, Side.LEFT, 0.0)}, "reference adults, fewer than 1 in 20 are as uneven."),
    ({"movements": moved(SMILE, 6, 9, Side.LEFT, up_mm=(2, 6))}, "in a smile, and rises a third as far:"),
    ({"movements": moved(SMILE, 9, 0.2, Side.RIGHT)}, "The right corner hardly moves in a smile"),
    ({"movements": moved(SMILE, 8, 10, share=0.21)}, "0.6 mm. That is within the range of ordinary faces: among"),
    ({"movements": moved(SMILE, 8, 10, share=0.21)}, "about 1 in 5 are as uneven."),
    ({"movements": moved(SMILE, 8, 10, error_mm=None)}, "2.0 ± 0.7 mm. That is within the range of ordinary faces."),
    (
        {"movements": moved(Expression.PUCKER, 1, 9)},
        "differ by 8.0 ± 0.6 mm in a pucker, but neither is found weak: the mouth",
    ),
    ({"movements": moved(SMILE, 8.5, 9)}, "No difference between the sides is beyond the error in a smile."),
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


def exam_of(movements, droop_mm=0.0, **more):
    differences = {each.name: Difference(0.0, 1.5) for each in METRICS} | {
        "mouth_height_mm": Difference(-droop_mm, 1.5)
    }
    analysis = MovementAnalysis(movements=movements, rest=RestingFace([0]))
    return ExamDocument(
        title="a", provenance=Provenance(source="a"), analysis=analysis, differences=differences, **more
    )


@pytest.mark.parametrize(
    ("movements", "droop_mm", "order"),
    [
        (moved(SMILE, 9, 9), 7, ["At rest, the left mouth corner is 7.0 ± 1.5 mm lower", "No difference between"]),
        (moved(BROWS, 1, 5, Side.LEFT), 7, ["At rest", "The left brow"]),
        (moved(SMILE, 1, 10, Side.LEFT), 7, ["The left corner", "At rest"]),
        (moved(BROWS, 1, 3.5, Side.LEFT) | moved(SMILE, 14, 11), 2, ["The left brow", "The right corner", "At rest"]),
    ],
)
def test_the_largest_finding_leads_and_the_others_follow(movements, droop_mm, order):
    said = exam_findings(exam_of(movements, droop_mm))
    assert [each[: len(start)] for each, start in zip(said, order, strict=False)] == order


@pytest.mark.parametrize("asked", [{"remarks": [f"pucker {NOT_SEEN}"]}, {"stills": [Still(Expression.PUCKER, None)]}])
def test_what_was_asked_for_and_not_seen_is_in_the_opening(asked):
    assert exam_findings(exam_of(moved(SMILE, 9, 9), **asked))[0].endswith("Asked for and not seen: pucker.")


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
