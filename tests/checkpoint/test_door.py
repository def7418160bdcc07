import sqlite3
from contextlib import closing
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from streamasym.checkpoint import door as doors
from streamasym.checkpoint.audit import forget_person
from streamasym.checkpoint.events import Challenge, Claim, Decision, Veto
from streamasym.checkpoint.outlet import Outlet
from streamasym.checkpoint.settings import AuditSettings, DoorSettings
from streamasym.face.estimator import observe_still
from streamasym.face.finder import FaceFinder
from streamasym.identity.verdict import Verdict
from streamasym.pipeline.results import FrameResult, face_results
from tests.support.galleries import enrol_names


@pytest.fixture(scope="module")
def seen(people):
    pixels = people[0][0]
    return pixels, observe_still(pixels, FaceFinder().find(pixels)[0].points)


class Porch(Outlet):
    """A door with the real policy, at which Ada is recognised on sight. It is its own outlet."""

    def __init__(self, folder, seen, *, liveness=False, pictures=False):
        self.gallery, self._seen, self._frame = folder / "people.db", seen, 0
        self.ada, self.badge, self.bo, self.big_bo = enrol_names(self.gallery, "Ada", "0042", "Bo", "BO")
        self.events, self.notices, self.logged, self.states = [], [], [], []
        settings = DoorSettings(liveness=liveness), AuditSettings(pictures=pictures)
        self.door = doors.Door(self.gallery, *settings, journal=self.events.append, outlets=[self])

    def announce(self, notice):
        self.notices.append(notice)
        self.logged.append(self.door.audit.entries(9) if notice.entry else None)

    def show(self, status):
        self.states.append(status and status.state)

    def look(self, frames=1):
        pixels, face = self._seen
        for _ in range(frames):
            self._frame += 1
            time_s = self._frame / 10
            verdict = Verdict("match", "Ada", 9.0, self.ada, (self.ada,), 0.0, time_s, 4)
            self.door.add(FrameResult(self._frame, time_s, pixels, face_results([face], [None], [verdict]), 20.0, 0))

    def outcomes(self):
        return [(notice.granted, notice.reason) for notice in self.notices]


def test_a_grant_is_in_the_log_before_anyone_hears_of_it(tmp_path, seen):
    porch = Porch(tmp_path, seen)
    porch.door.claim(" ada\n", "badge")
    porch.look(3)
    (notice,), ((entry,),) = porch.notices, porch.logged
    assert (notice.granted, notice.name, notice.claimed, notice.entry) == (True, "Ada", True, entry.id)
    assert (entry.granted, entry.person, entry.has_picture) == (True, porch.ada, False)
    assert [type(event) for event in porch.events] == [Claim, Decision]
    assert porch.states == ["granted"]


@pytest.mark.parametrize("fault", ["held", "removed", "full"])
def test_no_grant_without_its_entry(tmp_path, seen, fault, caplog):
    porch = Porch(tmp_path, seen)
    with closing(sqlite3.connect(porch.door.audit.path)) as db:
        if fault == "held":
            db.execute("BEGIN EXCLUSIVE")
        elif fault == "removed":
            porch.door.audit.path.unlink()
        else:
            db.execute("CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT RAISE(ABORT, 'disk is full'); END")
        porch.look()
    assert porch.outcomes() == [(False, "audit write failed")] and porch.states == ["denied"]
    assert [type(event) for event in porch.events] == [Veto, Decision] and not porch.events[1].granted
    assert "nobody is let in" in caplog.text


def test_a_slow_write_withdraws_the_grant(tmp_path, seen, monkeypatch):
    monkeypatch.setattr(doors, "LATEST_UNLOCK_S", -1)
    porch = Porch(tmp_path, seen)
    porch.look()
    assert porch.outcomes() == [(False, "audit write too slow")]
    assert [entry.granted for entry in porch.door.audit.entries(9)] == [False, True]


@pytest.mark.parametrize("during_the_write", [False, True])
def test_someone_erased_meanwhile_is_neither_let_in_nor_pictured(tmp_path, seen, during_the_write):
    porch = Porch(tmp_path, seen, pictures=True)
    append = porch.door.audit.append

    def forget_then_append(decision, jpeg):
        porch.door.audit.append = append
        forget_person(porch.gallery, "Ada")
        return append(decision, jpeg)

    if during_the_write:
        porch.door.audit.append = forget_then_append
    else:
        forget_person(porch.gallery, "Ada")
    porch.look()
    assert porch.outcomes() == [(False, "no longer enrolled")] and porch.notices[0].name is None
    entries = porch.door.audit.entries(9)
    assert not entries[0].granted and not any(entry.has_picture for entry in entries)


def test_a_picture_is_kept_if_asked(tmp_path, seen):
    porch = Porch(tmp_path, seen, pictures=True)
    porch.look()
    picture = cv2.imdecode(np.frombuffer(porch.door.audit.picture(1), np.uint8), cv2.IMREAD_COLOR_RGB)
    assert max(picture.shape) <= doors.PICTURE_SIDE_PX and FaceFinder().find(picture)


def test_claims_become_ids_and_their_text_is_not_kept(tmp_path, seen):
    porch = Porch(tmp_path, seen, liveness=True)
    for text in ("0042", porch.ada, "Bo", "bo", "hunter2", "Ada" + " " * 999, "\ud800", " "):
        porch.door.claim(text, "console")
    porch.look(40)
    claimed = [event.person for event in porch.events if isinstance(event, Claim)]
    assert claimed == [porch.badge, porch.ada, porch.bo, None, None, None, None]
    assert porch.outcomes() == [(False, "not recognised")]
    assert b"hunter2" not in porch.door.audit.path.read_bytes()


def test_claims_wait_in_bounded_number_and_not_for_long(tmp_path, seen, monkeypatch):
    porch = Porch(tmp_path, seen, liveness=True)
    for _ in range(30):
        porch.door.claim("Bo", "mqtt")
    porch.look()
    monkeypatch.setattr(doors, "CLAIM_WAIT_S", -1)
    porch.door.claim("Bo", "mqtt")
    porch.look()
    assert len(porch.events) == doors.MOST_WAITING_CLAIMS


def test_silence_ends_the_passage_once(tmp_path, seen, monkeypatch):
    porch = Porch(tmp_path, seen, liveness=True)
    porch.look(6)
    monkeypatch.setattr(doors, "SILENCE_S", 999)
    porch.door.idle()
    assert porch.door.status.state == "challenge"
    monkeypatch.setattr(doors, "SILENCE_S", -1)
    porch.door.idle()
    porch.door.idle()
    assert [type(event) for event in porch.events] == [Challenge, type(doors.NO_FRAMES), Decision]
    assert porch.outcomes() == [(False, "no frames")] and porch.states[-1] is None


def test_a_door_that_is_held_for_an_enrolment_decides_nothing(tmp_path, seen):
    porch = Porch(tmp_path, seen)
    porch.door.is_held = lambda: True
    porch.look()
    assert porch.events == [doors.HELD] and not porch.notices


def test_a_frame_that_waited_for_this_process_is_stale(tmp_path, seen):
    porch = Porch(tmp_path, seen)
    porch.door.connect(SimpleNamespace(age_ms=lambda: 600), None)
    porch.look()
    assert porch.events == [doors.STALE_FRAME] and not porch.notices
