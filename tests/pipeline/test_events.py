import numpy as np
import pytest
from msgspec.structs import replace

from streamasym.face.observation import PointOrigin
from streamasym.identity.verdict import Verdict
from streamasym.pipeline.events import Identified, NewBestFrame, TrackEnded, TrackHidden, TrackLifeCycle, TrackStarted
from streamasym.pipeline.results import warm_up_result

FACE = replace(warm_up_result().faces[0], is_best=False)


def told(*frames):
    life_cycle = TrackLifeCycle()
    return [life_cycle.step(faces, [face.verdict for face in faces]) for faces in frames]


def test_a_track_starts_improves_is_named_once_for_each_person_and_ends():
    ada, bo = (replace(FACE, verdict=Verdict("match", name, 9.0, name.lower())) for name in ("Ada", "Bo"))
    assert told([replace(FACE, is_best=True)], [ada], [FACE], [ada], [bo], [replace(FACE, track=1)], []) == [
        (TrackStarted(0), NewBestFrame(0, FACE.quality.score)),
        (Identified(0, "ada", "Ada", 9.0),),
        (),
        (),
        (Identified(0, "bo", "Bo", 9.0),),
        (TrackEnded(0), TrackStarted(1)),
        (TrackEnded(1),),
    ]


def test_points_given_by_hand_are_hidden_and_come_back():
    face = replace(FACE, origin=PointOrigin.THREE_GIVEN)
    assert told([face], [], [], [face], []) == [(TrackStarted(0),), (TrackHidden(0),), (), (), (TrackHidden(0),)]


@pytest.mark.parametrize("origin", [PointOrigin.NETWORK, PointOrigin.THREE_GIVEN])
def test_the_events_alone_tell_which_tracks_are_open(origin):
    life_cycle, open_tracks = TrackLifeCycle(), set()
    for in_sight in np.random.default_rng(0).random((300, 4)) < 0.3:
        numbers = set(np.flatnonzero(in_sight).tolist())
        faces = [replace(FACE, track=number, origin=origin) for number in numbers]
        for event in life_cycle.step(faces, [None] * len(faces)):
            assert (event.track in open_tracks) != isinstance(event, TrackStarted)
            open_tracks ^= set() if isinstance(event, TrackHidden) else {event.track}
        assert open_tracks == numbers | set(life_cycle.hidden)
