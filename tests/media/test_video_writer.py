import av
import pytest

from streamasym.errors import InputError
from streamasym.media.video_writer import VideoWriter
from tests.media.clips import colour_error, quadrants, read_all


def test_round_trip_keeps_time_and_colour_in_a_form_that_browsers_play(tmp_path):
    path, times_s = tmp_path / "a.mp4", [0, 0.01, 0.5, 0.533, 2]
    with VideoWriter(path, 29.97) as writer:
        for time_s in times_s:
            writer.write(quadrants(97, 65), 7 + time_s)
    frames = read_all(path)
    assert [f.time_s for f in frames] == pytest.approx(times_s, abs=1e-4)
    assert frames[0].pixels.shape == (66, 98, 3)
    assert colour_error(frames[-1].pixels) <= 5
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    with av.open(str(path)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")


def test_another_size_is_letterboxed_and_a_repeated_time_is_kept(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 30) as writer:
        writer.write(quadrants(128, 64), 0)
        writer.write(quadrants(200, 200), 0)
    pixels = read_all(tmp_path / "a.mp4")[1].pixels
    assert pixels[:, :24].max() < 20
    assert colour_error(pixels[:, 32:96]) <= 8


def test_no_frame_leaves_no_file(tmp_path):
    VideoWriter(tmp_path / "a.mp4", 30).close()
    assert not list(tmp_path.iterdir())


def test_unwritable_path(tmp_path):
    with (
        pytest.raises(InputError, match="cannot write"),
        VideoWriter(tmp_path / "no" / "a.mp4", 30) as writer,
    ):
        writer.write(quadrants(), 0)
