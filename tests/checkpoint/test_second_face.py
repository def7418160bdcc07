"""A second face in real pixels: how small it may be, and the zone that leaves it out."""

from contextlib import closing

import cv2
import numpy as np
import pytest

from streamasym.checkpoint.challenge import draw_challenge
from streamasym.checkpoint.policy import RECHECK_S, DoorPolicy
from streamasym.checkpoint.settings import DoorSettings
from streamasym.checkpoint.zone import Zone
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.tracking.tracker import Tracker
from streamasym.identity.choices import MatchSettings
from streamasym.identity.gallery import Gallery
from streamasym.identity.sample import face_size_px, take_sample
from streamasym.pipeline.processor import FrameProcessor
from streamasym.pipeline.settings import RunSettings


def test_a_poster_blocks_on_the_record_until_the_zone_leaves_it_out(data, people, tmp_path):
    gallery, photo = Gallery(tmp_path / "people.db"), people[0][0]
    person = gallery.add("001", [take_sample(photo, FaceFinder().find(photo)[0].points)])
    pixels = cv2.VideoCapture(str(data / "faults" / "poster-beside.mp4")).read()[1][..., ::-1].copy()
    whole = DoorPolicy(DoorSettings(), draw_challenge)
    zoned = DoorPolicy(DoorSettings(liveness=False, zone=Zone(right=0.7)), draw_challenge)
    run = RunSettings(
        "poster",
        gallery=gallery.path,
        matching=MatchSettings.parse("embedding", 0.001),
        recheck_s=RECHECK_S,
        at_door=True,
    )
    with closing(FrameProcessor(run)) as processor:
        results = [processor.process(pixels, frame / 2) for frame in range(8)]
    assert not any(map(whole.see, results))
    assert [aside.reason for aside in whole.take_asides()] == ["more than one face"]
    (grant,) = filter(None, map(zoned.see, results))
    assert (grant.granted, grant.person) == (True, person.id)
    visitor, poster = ({result.faces[at].verdict.last_sample_s for result in results[1:]} for at in (0, 1))
    assert len(visitor) > 2 * len(poster), "the poster takes few of the visitor's samples"
    assert results[-1].faces[0].verdict.scores == {person.id: results[-1].faces[0].verdict.score}


@pytest.mark.parametrize("size_px", [70, 50])
def test_a_door_sees_a_small_second_face(people, size_px):
    (visitor, _), (other, _), _ = people
    side_px = round(450 * size_px / face_size_px(FaceFinder().find(other)[0].points))
    pixels = np.full((720, 1280, 3), 190, np.uint8)
    pixels[150:600, 200:650] = visitor
    pixels[60 : 60 + side_px, 980 : 980 + side_px] = cv2.resize(other, (side_px, side_px), interpolation=cv2.INTER_AREA)
    tracker = Tracker(small_faces=True)
    assert [len(tracker.step(pixels, time_s)) for time_s in (0.0, 0.5)][-1] == 2
