import itertools
from unittest.mock import Mock

import msgspec
import pytest

from streamasym.checkpoint.door import Door
from streamasym.checkpoint.events import Claim, Decision
from streamasym.checkpoint.outlet import Outlet
from streamasym.face.estimator import observe_still
from streamasym.face.normalizer import normalise_face
from streamasym.pipeline.results import FrameResult, face_results
from streamasym.recording.player import Moment, Player
from tests.support.commands import wait_until


@pytest.fixture
def seen(portrait, portrait_points):
    faces = face_results(
        [observe_still(portrait, portrait_points)], [normalise_face(portrait, portrait_points)], [None]
    )
    return FrameResult(0, 0.0, portrait, faces, 1.0, 0)


def enrol(client, name, seen):
    """The last status, and every message on the way."""
    assert client.ask("/api/enrolment", {"name": name}).status == 200
    enrolling, messages, numbers = client.console._run.enrolling, set(), itertools.count()

    def step():
        client.console.add(msgspec.structs.replace(seen, time_s=next(numbers) / 4))
        messages.add(enrolling.status.message)
        return not enrolling.status.under_way

    wait_until(step)
    return client.ask("/api/state").json["enrolment"], messages


def test_a_person_is_guided_and_enrolled_once(serve, empty_gallery, seen):
    client = serve(gallery=empty_gallery.path)
    status, messages = enrol(client, "Grace", seen)
    assert status["phase"] == "done"
    assert {"look at the camera", "smile"} <= messages
    status, _ = enrol(client, "Someone else", seen)
    assert status["message"] == 'Not enrolled: Someone else: this face is already enrolled as "Grace".'
    assert [person["name"] for person in client.ask("/api/gallery").json] == ["Grace"]


def test_a_cancelled_or_crowded_enrolment_stores_nothing(serve, empty_gallery, seen, monkeypatch):
    client = serve(gallery=empty_gallery.path)
    client.ask("/api/enrolment", {"name": "Grace"})
    assert "under way" in client.ask("/api/enrolment", {"name": "Ada"}).json["error"]
    client.ask("/api/enrolment/cancel", {})
    wait_until(lambda: client.ask("/api/state").json["enrolment"]["phase"] == "idle")
    monkeypatch.setattr("streamasym.jobs.live_enrolment.LONGEST_S", 1.0)
    status, _ = enrol(client, "Grace", msgspec.structs.replace(seen, faces=seen.faces * 2))
    assert "one person at a time" in status["message"]
    assert (status["phase"], empty_gallery.people()) == ("failed", [])


def test_a_claim_reaches_the_door_and_erasure_reaches_its_log(serve, empty_gallery, sample, seen):
    person, events = empty_gallery.add("=Zoë", [sample]), []
    door = Door(empty_gallery.path, outlets=[Mock(Outlet, note=events.append)])
    client = serve(gallery=empty_gallery.path, door=door)
    client.ask("/api/claim", {"text": "=zoë"})
    door.add(seen)
    assert Claim(person.id, "console") in events

    for _ in range(26):
        door.audit.append(Decision(0, 0.0, True, "verified", person.id, True, 0.9), b"picture")
    newest, oldest = client.ask("/api/audit").json, client.ask("/api/audit?before=2").json
    assert [(len(page["entries"]), page["has_older"]) for page in (newest, oldest)] == [(25, True), (1, False)]
    assert client.ask("/api/audit?before=soon").status == 400
    assert client.ask("/api/audit/picture?id=1").body == b"picture"
    assert "'=Zoë" in client.ask("/api/audit.csv").body.decode()

    assert "recordings" in client.ask("/api/gallery/erase", {"name": "=Zoë"}).json
    assert client.ask("/api/audit/picture?id=1").status == 404
    assert "Zoë" not in client.ask("/api/audit.csv").body.decode()


def test_a_replay_is_steered_and_changes_no_gallery(serve, empty_gallery, sample):
    empty_gallery.add("Ada", [sample])
    client = serve(gallery=empty_gallery.path, player=Player([Moment(n, n / 30, 42) for n in range(100)]))
    for action, order, field, value in [
        ("pause", {"paused": True}, "paused", True),
        ("seek", {"frame": 60}, "frame", 60),
        ("step", {"frames": -1}, "frame", 59),
        ("speed", {"speed": 2}, "speed", 2),
        ("best", {}, "frame", 42),
    ]:
        client.ask(f"/api/replay/{action}", order)
        assert client.ask("/api/state").json["replay"][field] == value
    assert client.ask("/api/gallery/erase", {"name": "Ada"}).status == 404
    assert client.ask("/api/enrolment", {"name": "Bo"}).status == 404
