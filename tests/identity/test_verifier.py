import sqlite3
from contextlib import closing

import msgspec
import pytest

from streamasym.errors import InputError
from streamasym.face.estimator import observe_still
from streamasym.face.finder import FaceFinder
from streamasym.face.pose import Pose
from streamasym.identity import verifier as module
from streamasym.identity.gallery import Gallery
from streamasym.identity.verifier import TrackVerifier


@pytest.fixture(scope="module")
def views(portrait, stranger):
    finder = FaceFinder()
    images = {"grace": portrait, "other": stranger}
    return {who: (image, observe_still(image, finder.find(image)[0].points)) for who, image in images.items()}


@pytest.fixture
def gallery(path, portrait, sample_of):
    Gallery(path).add("Grace", [sample_of(portrait)])
    return Gallery(path)


def see(verifier, view, frame, **changes):
    image, face = view
    (verdict,) = verifier.step(frame, frame / 30, image, [msgspec.structs.replace(face, **changes)])
    return verdict.name or verdict.state


def test_a_new_track_is_judged_afresh(gallery, views):
    verifier = TrackVerifier(gallery.path, live=False)
    assert see(verifier, views["grace"], 0) == "Grace"
    assert see(verifier, views["other"], 1, track=1) == "unknown"
    assert see(verifier, views["grace"], 2, track=2, pose=Pose(50, 0, 0)) == "waiting"
    assert verifier.step(3, 0.1, views["grace"][0], []) == []


def test_a_match_lapses_when_the_track_shows_someone_else(gallery, views):
    verifier = TrackVerifier(gallery.path, live=False)
    assert see(verifier, views["grace"], 0) == "Grace"
    assert [see(verifier, views["other"], frame, is_best=False) for frame in range(1, 190)][-1] == "unknown"


def test_few_frames_are_sampled(gallery, views, monkeypatch):
    verifier, calls, take_sample = TrackVerifier(gallery.path, live=False), [], module.take_sample
    monkeypatch.setattr(module, "take_sample", lambda *args: calls.append(1) or take_sample(*args))
    assert {see(verifier, views["grace"], frame, is_best=True) for frame in range(55)} == {"Grace"}
    assert len(calls) == 4


@pytest.mark.parametrize("live", [False, True])
def test_erasure_acts_on_the_next_frame_and_enrolment_only_when_live(gallery, views, sample_of, live):
    verifier = TrackVerifier(gallery.path, live=live)
    assert see(verifier, views["grace"], 0) == "Grace"
    gallery.forget("Grace")
    assert see(verifier, views["grace"], 1) == "unknown"
    gallery.add("Hopper", [sample_of(views["grace"][0])])
    assert see(verifier, views["grace"], 2) == ("Hopper" if live else "unknown")


def test_nobody_matches_while_a_live_gallery_cannot_be_read(gallery, views, caplog):
    verifier = TrackVerifier(gallery.path, live=True)
    assert see(verifier, views["grace"], 0) == "Grace"
    with closing(sqlite3.connect(gallery.path, isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert see(verifier, views["grace"], 30) == "waiting"
    assert see(verifier, views["grace"], 31) == "Grace"
    gallery.path.unlink()
    assert [see(verifier, views["grace"], frame) for frame in (32, 33)] == ["waiting"] * 2
    assert caplog.text.count("no such gallery") == 1


def test_a_missing_gallery_stops_the_start(path):
    with pytest.raises(InputError, match="no such gallery"):
        TrackVerifier(path, live=True)
