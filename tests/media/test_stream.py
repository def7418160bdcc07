import pytest

from streamasym.errors import InputError
from streamasym.media import stream
from streamasym.media.sources import open_source
from streamasym.media.stream import ArrivalLag, StampLag
from tests.media.clips import noise, write_clip


def test_a_served_file_is_not_live(tmp_path, server):
    write_clip(tmp_path / "a.mp4", noise(), options={"movflags": "+faststart"})
    with open_source(f"http://me:secret@{server.host}/a.mp4?token=secret") as source:
        assert (source.live, source.name) == (False, f"http://{server.host}/a.mp4")
        assert len(list(source)) == 40


def test_an_error_holds_no_secret(server):
    with pytest.raises(InputError, match="404") as caught:
        open_source(f"http://me:secret@{server.host}/missing.mp4?token=secret")
    assert "secret" not in str(caught.value)
    assert caught.value.__context__ is None


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://me:secret@secret#/@camera/1",
        "rtsp://camera/user=me_password=secret_channel=1",
        "http://camera/v?user=me@secret&key=secret",
        "rtmp://camera/live/secret",
    ],
)
def test_a_name_holds_no_secret(url):
    assert "secret" not in stream.public_name(url)


def test_a_served_file_without_a_duration_is_read_once_and_whole(tmp_path, server):
    write_clip(tmp_path / "a.ts", noise())
    with open_source(f"http://{server.host}/a.ts") as source:
        assert (source.live, source.fps) == (False, 10)
        assert len(list(source)) == 40


def test_the_url_may_come_from_the_environment(tmp_path, server, monkeypatch):
    write_clip(tmp_path / "a.ts", noise(5))
    monkeypatch.setenv("DOOR", f"http://me:secret@{server.host}/a.ts\n")
    with open_source("env:DOOR") as source:
        assert (source.name, len(list(source))) == (f"http://{server.host}/a.ts", 5)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("env:UNSET_DOOR", "env:UNSET_DOOR: .* not set"),
        ("env:DOOR", "env:DOOR: .* not hold a URL"),
        ("env:rtsp://me:secret@camera/1", "not by its value"),
        ("rtsp:/me:secret@camera/1", "neither a file nor a URL"),
        ("me:secret@camera/1", "neither a file nor a URL"),
        ("rtsp://127.0.0.1:secret/x@127.0.0.1/1", "%2F"),
        ("rtsp://127.0.0.1:secret", "not a valid URL"),
    ],
)
def test_a_mistyped_source_is_not_quoted(spec, cause, monkeypatch):
    monkeypatch.setenv("DOOR", "me:secret@camera")
    with pytest.raises(InputError, match=cause) as caught:
        open_source(spec)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("drift", [-0.001, 0.001])
def test_a_day_of_drift_is_no_lag_but_a_second_of_delay_is(drift):
    lag = StampLag()
    assert not any(lag.is_late(t, 7 + t * (1 + drift) + 0.2 * (t % 3 == 0)) for t in range(0, 86400, 10))
    assert lag.is_late(86400, 8 + 86400 * (1 + drift))


def test_a_slow_camera_without_stamps_is_not_late():
    lag = ArrivalLag(0)
    assert not any(lag.is_late(arrival_s) for arrival_s in (3, 3, 3, 4, 5, 6))
    assert lag.is_late(10)
    assert lag.is_late(10.01)


def test_a_silent_server_times_out(tmp_path, server, monkeypatch):
    monkeypatch.setattr(stream, "OPEN_TIMEOUT_S", 0.3)
    (tmp_path / "nothing").touch()
    with pytest.raises(InputError, match="no answer in time"):
        open_source(f"http://{server.host}/stall/nothing")


def test_a_served_playlist_reads_no_local_file(tmp_path, server):
    clip = write_clip(tmp_path / "a.ts", noise(5))
    hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
    (tmp_path / "good.m3u8").write_text(hls.format("a.ts"))
    (tmp_path / "bad.m3u8").write_text(hls.format(f"file:{clip}"))
    with open_source(f"http://{server.host}/good.m3u8") as source:
        assert len(list(source)) == 5
    with pytest.raises(InputError):
        open_source(f"http://{server.host}/bad.m3u8")
