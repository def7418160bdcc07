"""A network stream as a source."""

import re
import ssl

import av

from streamasym.errors import InputError
from streamasym.media.container import ContainerSource, describe
from streamasym.media.files import printable

OPEN_TIMEOUT_S = 8.0
READ_TIMEOUT_S = 8.0
SCHEMES = ("http", "https", "rtsp", "rtsps", "rtmp", "rtmps", "rtp", "tcp", "udp")
# Without "file", so that a remote playlist cannot read the user's disk.
_PROTOCOLS = ",".join((*SCHEMES, "tls", "crypto", "httpproxy"))


def public_name(url: str) -> str:
    """The URL less its user, password and query, and less any part of its path that may be a secret."""
    scheme, _, rest = url.partition("://")
    login, _, rest = rest.rpartition("@")
    if re.search(r"[?=]", login):  # The "@" may lie inside a query: then what follows is no host.
        return f"{scheme}://..."
    address = re.split(r"[?#;&]", rest)[0]
    # Some cameras take "password=..." in the path, and an RTMP path ends in its stream key.
    if "=" in address or scheme.lower().startswith("rtmp"):
        address = address.partition("/")[0]
    return printable(f"{scheme}://{address}")


class Stream(ContainerSource):
    """Video from a URL. It is live unless it is a file of known length served over HTTP."""

    def __init__(self, url: str) -> None:
        name = public_name(url)
        scheme, _, rest = url.partition("://")
        scheme = scheme.lower()
        if scheme not in SCHEMES:
            raise InputError(f"{name}: not a kind of stream that can be read ({', '.join(SCHEMES)})")
        options = {"protocol_whitelist": _PROTOCOLS, "rtsp_flags": "prefer_tcp", "tls_verify": "1"}
        if authorities := ssl.get_default_verify_paths().cafile:
            options["ca_file"] = authorities
        try:
            container = av.open(
                f"{scheme}://{rest}",
                container_options=options,
                timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S),
                metadata_errors="replace",
            )
        except av.InvalidDataError:
            raise InputError(f"{name}: not a video, or damaged or cut short") from None
        except av.FFmpegError as error:
            raise InputError(f"{name}: cannot open the stream: {describe(error)}") from None
        finite = scheme in ("http", "https") and (container.duration or 0) > 0
        super().__init__(container, name, live=not finite)
