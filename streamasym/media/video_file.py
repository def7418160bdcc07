"""A video file as a source."""

import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import av

from streamasym.errors import InputError
from streamasym.media.container import ContainerSource
from streamasym.media.files import printable, require_content

# Only formats that hold their own pictures. Playlists would have FFmpeg open other files or hosts,
# and it would render plain text as a video.
_FORMATS = (
    "mov,matroska,avi,flv,live_flv,gif,apng,mpegts,mpeg,mpegvideo,asf,ogg,mxf,dv,nut,ivf,"
    "yuv4mpegpipe,h264,hevc,m4v,mjpeg,mpjpeg,jpeg_pipe,wav,mp3,flac,aac"
)
_GIF_TRAILER = b"\x00;"


class VideoFile(ContainerSource):
    """A local video. Reading it opens no other file and no connection."""

    def __init__(self, path: Path) -> None:
        require_content(path)
        try:
            container = av.open(
                f"file:{path}",
                container_options={"format_whitelist": _FORMATS, "protocol_whitelist": "file"},
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            raise InputError(f"{printable(path)}: not a video, or damaged or cut short") from error
        self._is_cut_gif = container.format.name == "gif" and not _has_gif_trailer(path)
        super().__init__(container, printable(path), live=False)

    def _pictures(self) -> Iterator[av.VideoFrame]:
        if self._is_cut_gif:  # The decoder passes off the half-drawn last picture as whole.
            return (picture for picture, _ in pairwise(super()._pictures()))
        return super()._pictures()

    def _is_cut_short(self, end_s: float) -> bool:
        return self._is_cut_gif or super()._is_cut_short(end_s)


def _has_gif_trailer(path: Path) -> bool:
    """A GIF states no length, but closes with a trailer, which padding may follow."""
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1024))
        return file.read().rstrip(b"\0\r\n ").endswith(_GIF_TRAILER)
