import pytest

from streamasym.errors import InputError
from streamasym.media import stream
from streamasym.media.sources import open_source
from tests.media.clips import noise, read_to_break, write_clip


def test_a_served_file_is_not_live(tmp_path, server):
    write_clip(tmp_path / "a.mp4", noise(), options={"movflags": "+faststart"})
    with open_source(f"http://me:secret@{server.host}/a.mp4?token=secret") as source:
        assert (source.live, source.name) == (False, f"http://{server.host}/a.mp4")
        assert len(list(source)) == 40


def test_an_error_holds_no_secret(server):
    with pytest.raises(InputError, match="404") as caught:
        open_source(f"http://me:secret@{server.host}/missing.mp4?token=secret")
    assert "secret" not in str(caught.value)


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


def test_a_stream_that_stalls_times_out(tmp_path, server, monkeypatch):
    monkeypatch.setattr(stream, "READ_TIMEOUT_S", 0.3)
    write_clip(tmp_path / "a.ts", noise(120))
    frames, message = read_to_break(f"http://{server.host}/stall/a.ts")
    assert len(frames) > 100
    assert "no answer in time" in message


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
