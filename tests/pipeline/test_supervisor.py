import time

import pytest

import streamasym
from streamasym.outputs.rows import frame_rows
from streamasym.pipeline.settings import RunSettings
from streamasym.pipeline.supervisor import Pipeline
from tests.support.scenes import drifting, write_clip


@pytest.fixture(scope="module")
def clip(portrait, tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", drifting(portrait, 45))


def test_five_processes_lose_no_frame_of_a_file_and_agree_with_one_process(clip):
    expected = list(streamasym.analyze(clip))
    with Pipeline(RunSettings(clip)) as pipeline:
        pipeline.launch()
        assert not pipeline.wait_until_ready().live
        for result, twin in zip(pipeline, expected, strict=True):
            # A slow reader lets capture run ahead as far as it may; it must not overwrite this slot.
            time.sleep(0.01)
            assert frame_rows(result) == frame_rows(twin)
            assert (result.pixels == twin.pixels).all()
            assert (result.faces[0].normalised == twin.faces[0].normalised).all()
    assert len(expected) == 45


def test_a_live_source_drops_stale_frames_and_counts_them(clip):
    frames = []
    with Pipeline(RunSettings(clip, realtime=True)) as pipeline:
        pipeline.launch()
        assert pipeline.wait_until_ready().live
        for result in pipeline:
            frames.append(result.frame)
            time.sleep(0.15)
    assert frames == sorted(set(frames))
    assert frames[-1] == 44
    assert result.frames_dropped == 45 - len(frames) > 15
