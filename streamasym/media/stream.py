"""A network stream as a source: fresh frames only, across lost connections, under a name that holds no secret."""

import contextlib
import logging
import math
import re
import ssl
import threading
import time
from collections.abc import Generator
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from streamasym.errors import InputError
from streamasym.media.container import ContainerSource, describe
from streamasym.media.files import printable
from streamasym.media.frame import Frame
from streamasym.media.live import LatestFrame
from streamasym.media.source import Source

OPEN_TIMEOUT_S = 8.0
READ_TIMEOUT_S = 5.0
MAX_LAG_S = 0.5
MAX_DRIFT = 0.002
"""How much slower than ours a camera's clock may run: twice the error of taking 29.97 frames a second for 30."""
CATCH_UP_S = 2.0
"""How long frames may all be late before a new connection is made, which empties every buffer on the way."""
FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 4.0
GONE_S = 3.0
"""How long a server that ended its stream has to come back."""
MAX_REFUSALS = 3
"""More than one, for a camera that is still starting; few, as cameras lock an account after wrong passwords."""
SCHEMES = ("http", "https", "rtsp", "rtsps", "rtmp", "rtmps", "rtp", "tcp", "udp")
_ENDED_BY_CLOSING = ("http", "https", "tcp")
_OPTIONS = {
    # Without "file", so that a remote playlist cannot read the user's disk.
    "protocol_whitelist": ",".join((*SCHEMES, "tls", "crypto", "httpproxy")),
    "tls_verify": "1",
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    # FFmpeg holds back the frames that it probes. "nobuffer" would discard them, the first key frame too.
    "analyzeduration": "100000",  # microseconds
}
_ENDLESS_BYTES = 2**31 - 1  # Some cameras declare the largest length they can.

_log = logging.getLogger(__name__)


class _RefusedError(InputError):
    """The server does not accept the user and password."""


def public_name(url: str) -> str:
    """The URL less its user, password and query, and less any part of its path that may be a secret."""
    scheme, _, rest = url.partition("://")
    login, _, rest = rest.rpartition("@")
    address = re.split(r"[?#;&]", rest)[0]
    # The "@" may lie inside a query, or be missing: then what follows is no host.
    if re.search(r"[?=]", login) or not re.match(r"(\[[^]]*]|[^:/]*)(:\d{0,5})?(/|$)", address):
        return f"{scheme}://..."
    # Some cameras take "password=..." in the path, and an RTMP path ends in its stream key.
    if "=" in address or scheme.lower().startswith("rtmp"):
        address = address.partition("/")[0]
    return printable(f"{scheme}://{address}")


def open_stream(url: str, *, keep_trying: bool = False) -> Source:
    """Video from a URL. It is live unless it is a file of known length served over HTTP."""
    name = public_name(url)
    scheme, _, rest = url.partition("://")
    scheme = scheme.lower()
    if scheme not in SCHEMES:
        raise InputError(f"{name}: not a kind of stream that can be read ({', '.join(SCHEMES)})")
    if not _is_well_formed(url):
        raise InputError(f"{name}: not a valid URL; in a password, write / ? # [ ] as %2F %3F %23 %5B %5D")
    url = f"{scheme}://{rest}"
    first = _Connection(url, name)
    return _LiveStream(_Reconnecting(url, first, keep_trying)) if first.live else first


def _is_well_formed(url: str) -> bool:
    try:
        return urlsplit(url).port != -1
    except ValueError:
        return False


def _open_container(url: str, name: str) -> InputContainer:
    av.logging.set_level(None)  # FFmpeg's log quotes URLs and request headers.
    options = dict(_OPTIONS)
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    try:
        timeout = (OPEN_TIMEOUT_S, READ_TIMEOUT_S)
        return av.open(url, container_options=options, timeout=timeout, metadata_errors="replace")
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        failure: InputError = _RefusedError(f"{name}: access is denied; check the user name and password")
    except av.InvalidDataError:
        failure = InputError(f"{name}: not a video, or damaged or cut short")
    except av.FFmpegError as error:
        failure = InputError(f"{name}: cannot open the stream: {describe(error)}")
    raise failure  # Out here it does not carry FFmpeg's error, which holds the URL.


class StampLag:
    """Finds late frames by their stamps: the quickest delivery so far counts as no lag."""

    def __init__(self) -> None:
        self._least_s = math.inf

    def is_late(self, time_s: float, arrival_s: float) -> bool:
        delay_s = arrival_s - time_s * (1 + MAX_DRIFT)
        self._least_s = min(self._least_s, delay_s)
        return delay_s - self._least_s > MAX_LAG_S


class ArrivalLag:
    """Finds late frames that have no stamps. After an unusual silence, all that follow count as late."""

    def __init__(self, asked_s: float) -> None:
        self._asked_s = self._last_s = asked_s
        self._count = 0
        self._late = False

    def is_late(self, arrival_s: float) -> bool:
        if self._count:
            period_s = (self._last_s - self._asked_s) / self._count
            self._late = self._late or arrival_s - self._last_s > MAX_LAG_S + 2 * period_s
        self._last_s = arrival_s
        self._count += 1
        return self._late


class _Connection(ContainerSource):
    def __init__(self, url: str, name: str) -> None:
        self.asked_s = time.perf_counter()
        container = _open_container(url, name)
        self.has_length = (container.duration or 0) > 0
        is_file = url.startswith("http") and (
            self.has_length or (container.format.name != "hls" and 0 < (container.size or 0) < _ENDLESS_BYTES)
        )
        super().__init__(container, name, live=not is_file)


class _Reconnecting(Source):
    """The frames that are not late, from one connection after another. A late frame leaves its number unused."""

    may_flash = False  # Each connection has seen to it.

    def __init__(self, url: str, first: _Connection, keep_trying: bool) -> None:
        self._url, self._connection, self._keep_trying = url, first, keep_trying
        self._closing = threading.Event()
        self._count = 0
        self._last_s, self._last_arrival_s = 0.0, 0.0
        super().__init__(first.name, live=True, fps=first.fps, frame_count=None)

    def close(self) -> None:
        self._closing.set()
        super().close()

    def _release(self) -> None:
        super()._release()
        self._connection.close()

    def _read(self) -> Generator[Frame, None, None]:
        hung_up: bool | None = yield from self._fresh_frames()
        if not self._count:
            raise InputError(f"{self.name}: sends no picture that can be decoded")
        while not self._closing.is_set():
            may_be_over = hung_up and not self._keep_trying
            if may_be_over and self._connection.has_length:  # A recording, which would only start again.
                return
            brief = may_be_over and self._url.partition(":")[0] in _ENDED_BY_CLOSING
            if not brief:
                _log.warning("%s: the stream is lost or lags; reconnecting", self.name)
            hung_up = yield from self._reconnect(time.perf_counter() + GONE_S if brief else None)
            if hung_up is None:
                return

    def _reconnect(self, deadline_s: float | None) -> Generator[Frame, None, bool | None]:
        """Try until a connection gives frames, and end as `_fresh_frames` does; or give up, with None."""
        wait_s, refusals, count = FIRST_RETRY_S, 0, self._count
        while not self._closing.wait(wait_s):
            try:
                self._connection = _Connection(self._url, self.name)
            except InputError as error:
                refusals += isinstance(error, _RefusedError)
                if refusals == MAX_REFUSALS:
                    raise
            else:
                hung_up = yield from self._fresh_frames()
                if self._count > count:
                    return hung_up
            wait_s = min(2 * wait_s, LONGEST_RETRY_S)
            if deadline_s is not None:
                wait_s = min(wait_s, deadline_s - time.perf_counter())
                if wait_s <= 0:
                    break
        return None

    def _fresh_frames(self) -> Generator[Frame, None, bool]:
        """Read the connection out. Returns whether the server closed it, as against a stall or lag."""
        stamps, arrivals = StampLag(), ArrivalLag(self._connection.asked_s)
        start_s, late_since_s, fresh_s = None, None, time.perf_counter()
        with self._connection as connection, contextlib.suppress(InputError):
            # A file in the place of a camera shows nothing that is happening now.
            for frame in connection if connection.live else ():
                now_s = time.perf_counter()
                if start_s is None:
                    start_s = self._last_s + now_s - self._last_arrival_s if self._count else 0.0
                    if self._count:
                        _log.warning("%s: the stream is back after %.1f s", self.name, start_s - self._last_s)
                self._count += 1
                if self._closing.is_set() or (connection.timed_by_arrival and arrivals.is_late(now_s)):
                    return False
                if stamps.is_late(frame.time_s, now_s):
                    late_since_s = late_since_s or now_s
                    if now_s - late_since_s > CATCH_UP_S:
                        return False
                    continue
                late_since_s, fresh_s = None, now_s
                self._last_s, self._last_arrival_s = start_s + frame.time_s, now_s
                yield Frame(self._count - 1, self._last_s, frame.pixels)
        # Some demuxers report a time-out as the end of the data, so the clock decides.
        return time.perf_counter() - fresh_s < READ_TIMEOUT_S


class _LiveStream(Source):
    """Drains the network from the moment it is opened, so that nothing piles up before or between reads."""

    may_flash = False

    def __init__(self, feed: _Reconnecting) -> None:
        super().__init__(feed.name, live=True, fps=feed.fps, frame_count=None)
        self._latest = LatestFrame(feed, paced=False)

    def close(self) -> None:
        self._latest.close()
        super().close()

    def _read(self) -> Generator[Frame, None, None]:
        origin: tuple[int, float] | None = None
        with contextlib.suppress(EOFError):
            while True:
                newest = self._latest.take(timeout_s=1)
                if newest and time.perf_counter() - newest.read_at_s <= MAX_LAG_S:
                    frame = newest.frame
                    first_index, first_s = origin = origin or (frame.index, frame.time_s)
                    yield Frame(frame.index - first_index, frame.time_s - first_s, frame.pixels)
