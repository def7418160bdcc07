"""Results that 0.3.0 saved, beside newer ones."""

import numpy as np
import pytest
from msgspec.structs import replace

import streamasym
from streamasym.documents.faces import PhotoDocument
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.metrics import Difference
from streamasym.jobs.library.correction import correct
from streamasym.outputs.documents import load_document, render
from tests.support.stored import released_documents


def saved_by(document, version):
    return replace(document, provenance=replace(document.provenance, made_by=f"streamasym {version}"))


def compared(*visits):
    return streamasym.as_dict(streamasym.compare(visits, same_person=True))


def test_a_photo_is_measured_again_with_the_points_that_a_person_placed(portrait):
    found = saved_by(PhotoDocument.of(streamasym.measure(portrait), "photo"), "0.4.0")
    corner = found.portrait.face.anatomy[Point.MOUTH_LEFT, :2] + np.array([0, 4])
    for new in (found, correct(found, 0, {Point.MOUTH_LEFT: tuple(corner)})):
        face = new.portrait.face
        misread = replace(face, differences=face.differences | {"mouth_height_mm": Difference(9.0, 1.0)})
        old = replace(new, portrait=replace(new.portrait, face=misread))
        assert compared(old, new)["changed"] == ["mouth_height_mm"]
        result = compared(saved_by(old, "0.3.0"), new)
        before, after = result["measures"]["mouth_height_mm"]["values"]
        assert (result["changed"], before) == ([], pytest.approx(after, abs=0.02))
        assert [each["earlier_method"] for each in result["visits"]] == ["measured_again", None]
        assert any("measured again" in each for each in result["cautions"])
        assert compared(*[saved_by(old, "0.3.0")] * 2)["measures"]["mouth_height_mm"]["values"] == [9, 9]


def test_only_the_steps_from_a_released_clip_to_a_newer_one_are_widened(tmp_path):
    old = load_document(released_documents(tmp_path) / "exam.json")
    comparison = streamasym.compare([old, old, saved_by(old, "0.4.0")], same_person=True)
    steps = next(each.steps for each in comparison.trends if each.measure.key == "smile_left_mm")
    errors = {(step.before, step.after): step.error for step in steps}
    assert errors[1, 3] == errors[2, 3] > 1.4 * errors[1, 2]
    assert "errors against newer visits are wider" in render(comparison)


@pytest.mark.parametrize("name", ["photo", "stills", "track"])
def test_every_released_visit_can_be_set_against_a_newer_one(name, tmp_path):
    old = load_document(released_documents(tmp_path) / f"{name}.json")
    assert compared(old, saved_by(old, "0.4.0"))["visits"][0]["earlier_method"]
