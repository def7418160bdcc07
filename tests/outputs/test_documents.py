import json
import shutil

import numpy as np
import pytest

import streamasym
from streamasym.demo.scan import synthetic_face
from streamasym.documents.base import Provenance
from streamasym.documents.faces import PhotoDocument, Portrait, TrackDocument
from streamasym.face.history import TrackHistory
from streamasym.jobs.scan import ScanJob
from streamasym.outputs.documents import load_document, render, save_report
from streamasym.outputs.scan_geometry import write_ply
from streamasym.scan.files import ScanOptions

SOURCE = Provenance(source="a.jpg", options={"mirrored": True}, ended_early="cut short")


@pytest.fixture(scope="module", params=[None, [(237, 190), (290, 188), (265, 262)]], ids=["found", "by hand"])
def face(portrait, request):
    return streamasym.measure(np.pad(portrait, ((0, 400), (0, 600), (0, 0))), points=request.param)


@pytest.fixture
def photo(face, tmp_path):
    save_report(tmp_path, "a.html", PhotoDocument(title="a", provenance=SOURCE, portrait=Portrait.of(face)))
    return tmp_path / "a.json"


def renders_as_saved(path):
    json.loads(path.read_text(), parse_constant=pytest.fail)
    return render(load_document(path)) == path.with_suffix(".html").read_text(encoding="utf-8")


def test_a_photo_opens_without_its_source_and_holds_only_the_face(photo, face):
    assert renders_as_saved(photo)
    opened = load_document(photo)
    assert opened.provenance == SOURCE and opened.portrait.face.differences == face.differences
    assert opened.portrait.face.image.size < face.image.size / 3
    np.testing.assert_allclose(opened.portrait.face.anatomy[:, :2] + opened.portrait.origin, face.anatomy[:, :2])


def test_a_track_opens(face, tmp_path):
    history = TrackHistory()
    for frame in range(9):
        history.add(frame, frame / 30, face)
    track = TrackDocument(
        title="t", provenance=SOURCE, portrait=Portrait.of(face), best_frame=0, series=history.course()
    )
    assert set(save_report(tmp_path, "t.html", track)) == {path.name for path in tmp_path.iterdir()}
    assert renders_as_saved(tmp_path / "t.json")


def test_a_scan_and_a_change_open(tmp_path):
    write_ply(tmp_path / "a.ply", synthetic_face())
    list(ScanJob(tmp_path, ScanOptions()).compared(*[str(tmp_path / "a.ply")] * 2))
    assert [renders_as_saved(path) for path in tmp_path.glob("reports/*.json")] == [True] * 3


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("[]"), "a.json: not a saved result"),
        (lambda path: path.write_text(path.read_text().replace('"pose"', '"x"')), "a.json: not a saved result"),
        (lambda path: path.write_text('{"format_version": 9}'), "needs a newer"),
        (lambda path: path.with_suffix(".npz").unlink(), "a.npz: no such file"),
        (lambda path: shutil.copy(path, path.with_suffix(".npz")), "damaged"),
        (lambda path: path.with_suffix(".1.png").unlink(), "a.1.png: no such file"),
    ],
)
def test_damage_is_named(photo, spoil, cause):
    spoil(photo)
    with pytest.raises(streamasym.InputError, match=cause):
        load_document(photo)
