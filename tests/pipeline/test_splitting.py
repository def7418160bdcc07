"""A track splits where the verifier sees another person."""

from contextlib import closing

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

import streamasym
from streamasym.face.measurement.scale import ScaleKeeper
from streamasym.face.model.head import head_shape
from streamasym.face.tracking.continuity import Continuity
from streamasym.identity.verdict import Verdict
from streamasym.media.images import read_image, write_image
from streamasym.pipeline.events import Identified, TrackEnded
from streamasym.pipeline.processor import FrameProcessor
from streamasym.pipeline.results import ResultBuilder, observations, warm_up_result
from streamasym.pipeline.settings import RunSettings
from tests.support import commands
from tests.support.commands import read_rows, read_summary
from tests.support.scenes import write_clip


@pytest.fixture(scope="module")
def pair(data, tmp_path_factory):
    """A gallery, and a picture of each of the two people in it."""
    folder, pictures = tmp_path_factory.mktemp("pair"), []
    for name, person in (("Al", "103"), ("Bo", "101")):
        photo = read_image(data / f"london/neutral_front/{person}_03.jpg")
        pictures.append(cv2.resize(photo, (400, 400), interpolation=cv2.INTER_AREA))
        write_image(folder / f"{name}.png", pictures[-1])
        streamasym.enroll(name, folder / f"{name}.png", gallery=folder / "gallery.db")
    return folder / "gallery.db", *pictures


def test_a_cut_that_the_tracker_misses_splits_on_its_frame_and_the_newcomer_has_his_own_size(pair, monkeypatch):
    gallery, al, bo = pair
    monkeypatch.setattr(Continuity, "continues", lambda *_: True)
    with closing(FrameProcessor(RunSettings("", gallery=gallery))) as processor:
        results = [processor.process(picture, index / 30) for index, picture in enumerate([al] * 12 + [bo] * 8)]
        processor.start_afresh(7)
        (alone,) = processor.process(bo, 1.0).faces
    faces = [face for result in results for face in result.faces]
    assert [(face.track, face.verdict.name) for face in faces] == [(0, "Al")] * 12 + [(1, "Bo")] * 8
    assert results[12].events[0] == TrackEnded(0, face_changed=True) and faces[12].is_best
    assert [(event.track, event.name) for event in results[12].events if isinstance(event, Identified)] == [(1, "Bo")]
    assert alone.track == 7
    own = ScaleKeeper()
    for face in faces[12:]:
        width_px = head_shape(face.points, face.anatomy, face.rigid).width_px
        assert face.size == own.step(face.points, face.anatomy, face.pose.yaw_deg, width_px=width_px).size


def test_a_dissolve_leaves_nothing_under_the_wrong_name_in_a_run_or_its_replay(pair, tmp_path):
    gallery, al, bo = pair
    shares = np.clip((np.arange(70) - 10) / 20, 0, 1)
    clip = write_clip(tmp_path / "clip.mp4", [cv2.addWeighted(al, 1 - share, bo, share, 0) for share in shares], 25)
    run, again = tmp_path / "run", tmp_path / "again"
    assert commands.streamasym("run", clip, "--gallery", gallery, "--out", run, "--record").returncode == 0
    rows, tracks = read_rows(run / "frames.csv"), read_summary(run)["tracks"]
    assert [int(row["frame"]) for row in rows] == list(range(70))
    assert {row["name"] for row in rows[30:]} <= {"", "Bo"} and (rows[0]["name"], rows[-1]["name"]) == ("Al", "Bo")
    assert [(track["verdict"]["name"], track["best_frame"] < 20) for track in tracks] == [("Al", True), ("Bo", False)]
    assert commands.streamasym("replay", run, "--out", again, "--headless").returncode == 0
    assert read_rows(again / "frames.csv") == rows and not read_rows(again / "changes.csv")


def test_no_number_is_used_twice():
    seen, builder, rng = warm_up_result(), ResultBuilder(), np.random.default_rng(0)
    (face,), tracked, last, ended = observations(seen.faces), [0, 1], {}, set()
    for frame in range(60):
        if rng.random() < 0.3:
            tracked = [tracked[rng.integers(2)], tracked[1] + 1]
        verdicts = [Verdict("unknown", is_new_face=number in last and rng.random() < 0.2) for number in tracked]
        faces, pictures = [replace(face, track=number) for number in tracked], [seen.faces[0].normalised] * 2
        result = builder.build(frame, frame / 30, seen.pixels, faces, pictures, verdicts)
        ended |= {event.track for event in result.events if isinstance(event, TrackEnded)}
        assert len(set(result.open_tracks) - ended) == 2
        for number, now in zip(tracked, result.faces, strict=True):
            assert (now.track == last.get(number)) == (number in last and not now.verdict.is_new_face)
        last = dict(zip(tracked, result.open_tracks, strict=True))
