import wave
from fractions import Fraction

import av
import numpy as np
import pytest
from av.codec.context import Flags
from av.stream import Disposition

from streamasym.errors import InputError
from streamasym.media.interpretation import Interpretation
from streamasym.media.sources import open_source
from tests.media.clips import COLOURS, colour_error, noise, quadrants, read_all, read_to_break, write_clip

FORMATS = {
    "a.mp4": {"options": {"movflags": "+faststart"}},
    "a.mov": {"options": {"movflags": "+faststart"}},
    "a.flv": {"codec": "flv"},
    "a.gif": {"codec": "gif", "pix_fmt": "rgb8"},
    "a.mkv": {},
    "a.webm": {"codec": "libvpx"},
    "h264.avi": {},
    "mpeg4.avi": {"codec": "mpeg4"},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
}


@pytest.mark.parametrize("name", FORMATS)
def test_whole_file_is_timed_and_cut_file_keeps_its_start(tmp_path, name, capfd):
    path = write_clip(tmp_path / name, noise(), **FORMATS[name])
    whole, content = read_all(path), path.read_bytes()
    assert [f.index for f in whole] == list(range(40))
    assert [f.time_s for f in whole] == pytest.approx(np.arange(40) / 10)
    with av.open(str(path)) as container:
        between_packets = [p.pos for p in container.demux()][20]
    originals = {f.pixels.tobytes() for f in whole}
    for size in (between_packets, len(content) // 2, len(content) * 4 // 5):
        path.write_bytes(content[:size])
        frames, message = read_to_break(path)
        assert 8 <= len(frames) < 40
        assert name in message and "cut short" in message
        assert all(f.pixels.tobytes() in originals for f in frames)
    assert capfd.readouterr().err == ""


def test_sound_that_outlasts_the_pictures_is_no_break(tmp_path):
    def add_sound(stream):
        sound = stream.container.add_stream("pcm_s16le", 8000, layout="mono")
        samples = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.int16), "s16", "mono")
        samples.sample_rate, samples.pts = 8000, 0
        stream.container.mux(sound.encode(samples))

    assert len(read_all(write_clip(tmp_path / "a.mkv", noise(5), prepare=add_sound))) == 5


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("flip", [False, True])
def test_display_matrix(tmp_path, turns, flip):
    path = write_clip(
        tmp_path / "a.mp4",
        [quadrants()] * 2,
        prepare=lambda s: s.set_display_rotation(90 * turns, hflip=flip),
    )
    shown = np.rot90(COLOURS, turns)[:, :: -1 if flip else 1]
    for option, mirrored in ((None, flip), (True, True), (False, False)):
        with open_source(path, mirrored=option) as source:
            assert source.interpretation() == Interpretation(mirrored, flip)
            first, _ = source
        assert first.pixels.shape == np.rot90(quadrants(), turns).shape
        assert colour_error(first.pixels, shown[:, :: -1 if mirrored else 1]) <= 5


@pytest.mark.parametrize(("matrix", "code"), [("ITU601", 6), ("ITU709", 1)])
@pytest.mark.parametrize("colour_range", [1, 2])
@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv420p10le"])
def test_colour_matrix_and_range(tmp_path, matrix, code, colour_range, pix_fmt):
    def tag(stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = code, colour_range

    colour = {"dst_colorspace": matrix, "dst_color_range": colour_range}
    path = write_clip(tmp_path / "a.mkv", [quadrants()], "ffv1", pix_fmt, tag, **colour)
    assert colour_error(read_all(path)[0].pixels) <= 3


def test_odd_size_and_mirror(tmp_path):
    (frame,) = read_all(write_clip(tmp_path / "a.webm", [quadrants(97, 65)], "libvpx"), mirrored=True)
    assert frame.pixels.shape == (65, 97, 3)
    assert colour_error(frame.pixels, COLOURS[:, ::-1]) <= 6


def test_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    (frame,) = read_all(write_clip(tmp_path / "a.mp4", [quadrants()], prepare=widen))
    assert frame.pixels.shape == (64, 128, 3)


def test_size_changes_midway(tmp_path):
    parts = [write_clip(tmp_path / "p.ts", [quadrants(w, 64)] * 5).read_bytes() for w in (96, 160)]
    (tmp_path / "a.h264").write_bytes(
        b"".join(write_clip(tmp_path / "p.h264", [quadrants(w, 64)] * 5).read_bytes() for w in (96, 160))
    )
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    for name in ("a.h264", "a.ts"):
        frames = read_all(tmp_path / name)
        assert [f.pixels.shape[1] for f in frames] == [96] * 5 + [160] * 5
        assert np.diff([f.time_s for f in frames]).min() > 0


def test_unusable_files_get_one_line(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("some words\n" * 500)
    (tmp_path / "unindexed.mp4").write_bytes(write_clip(tmp_path / "a.mp4", noise(9)).read_bytes()[:3000])
    with wave.open(str(tmp_path / "sound.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    causes = {
        "missing.mp4": "no such file",
        "empty.mp4": "empty",
        "notes.txt": "not a video",
        "unindexed.mp4": "cut short",
        "sound.wav": "no video",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            open_source(tmp_path / name)


def test_a_local_playlist_opens_nothing(tmp_path, server):
    write_clip(tmp_path / "a.ts", noise(5))
    hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
    playlists = {
        "remote.m3u8": hls.format(f"http://{server.host}/a.ts"),
        "local.m3u8": hls.format("a.ts"),
        "concat.mp4": "ffconcat version 1.0\nfile a.ts\n",
    }
    for name, text in playlists.items():
        (tmp_path / name).write_text(text)
        with pytest.raises(InputError, match="not a video"):
            open_source(tmp_path / name)
    assert server.requests == []


def test_no_real_clip_is_taken_for_broken(data):
    clips = [p for p in data.glob("videos/*/*") if p.suffix in (".mp4", ".mov", ".flv", ".gif")]
    assert clips
    for path in clips:
        with open_source(path) as source:
            assert sum(1 for _ in source) == pytest.approx(source.frame_count, abs=2)


@pytest.mark.parametrize("name", ["hlg.mp4", "pq.mp4"])
def test_hdr_gives_the_colours_of_sdr(data, name):
    hdr, sdr = (np.array([f.pixels for f in read_all(data / "faults" / one)], int) for one in (name, "sdr.mp4"))
    assert np.abs(hdr - sdr).mean() < 3


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "libx264"), ("a.mov", "libx264"), ("a.mpg", "mpeg2video")])
def test_interlaced_video_is_not_combed_and_keeps_its_frames_and_times(tmp_path, name, codec):
    def interlace(stream):
        stream.codec_context.flags |= Flags.interlaced_dct | Flags.interlaced_me

    pictures = np.zeros((6, 64, 96, 3), np.uint8)
    for field in range(12):
        pictures[field // 2, field % 2 :: 2, 6 * field : 6 * field + 16] = 200
    frames = read_all(write_clip(tmp_path / name, pictures, codec, prepare=interlace))
    assert [f.time_s for f in frames] == pytest.approx(np.arange(6) / 10)
    woven = np.abs(np.diff(pictures[0].astype(int), axis=0)).mean()
    assert max(np.abs(np.diff(f.pixels.astype(int), axis=0)).mean() for f in frames[1:-1]) < woven / 8


@pytest.mark.parametrize(("name", "codec"), [("a.h264", "libx264"), ("a.hevc", "libx265"), ("a.m2v", "mpeg2video")])
def test_a_bare_stream_keeps_its_own_rate(tmp_path, name, codec):
    with open_source(write_clip(tmp_path / name, [quadrants()] * 6, codec)) as source:
        assert source.fps == 10
        assert [f.time_s for f in source] == pytest.approx(np.arange(6) / 10)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
@pytest.mark.parametrize("default", range(2))
def test_the_default_stream_is_read(tmp_path, name, default):
    with av.open(str(tmp_path / name), "w") as container:
        streams = [container.add_stream("mpeg4", 10, width=width, height=64) for width in (96, 160)]
        streams[default].disposition = Disposition.default
        for stream in streams:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(quadrants(stream.width), "rgb24")) + stream.encode())
    assert [f.pixels.shape[1] for f in read_all(tmp_path / name)] == [(96, 160)[default]]


def test_a_phones_large_upright_hdr_video_is_turned_shrunk_and_as_bright_as_sdr(tmp_path):
    def tag(stream):
        codec = stream.codec_context
        codec.color_trc, codec.color_primaries, codec.colorspace = 18, 9, 9
        stream.set_display_rotation(90)
        stream.options = {"preset": "ultrafast"}

    # HLG puts white paper at 75 % of its range.
    paper = np.full((1440, 2560, 3), 191, np.uint8)
    (frame,) = read_all(write_clip(tmp_path / "a.mov", [paper], pix_fmt="yuv420p10le", prepare=tag))
    assert frame.pixels.shape == (1920, 1080, 3)
    assert frame.pixels.min() > 245
