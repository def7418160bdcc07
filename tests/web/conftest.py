import contextlib
import http.client
import json
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest
from websockets.sync.client import connect

from streamasym.checkpoint.settings import ConsoleSettings
from streamasym.cli.serving import make_gallery_if_new, open_console
from streamasym.identity.gallery import Gallery
from streamasym.identity.sample import take_sample
from streamasym.pipeline.settings import RunSettings
from tests.exam.conftest import looks  # noqa: F401
from tests.support.browser import app, app_page, browser, page  # noqa: F401
from tests.views.conftest import face_at  # noqa: F401


@dataclass
class Answer:
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Client:
    """Speaks to one console as its own pages do, unless told otherwise."""

    def __init__(self, console):
        self.console, self.tokens, self.address = console, console.tokens, urlsplit(console.url).netloc

    def ask(self, path, order=None, *, token=None, **headers):
        token = self.tokens.operator if token is None else token
        headers = {"Authorization": f"Bearer {token}", "Origin": self.console.url} | headers
        body = json.dumps(order) if isinstance(order, dict) else order
        with contextlib.closing(http.client.HTTPConnection(self.address, timeout=60)) as link:
            link.request("GET" if order is None else "POST", path, body, {k: v for k, v in headers.items() if v})
            response = link.getresponse()
            return Answer(response.status, dict(response.headers), response.read())

    @contextlib.contextmanager
    def socket(self, name, token=None, origin=None):
        origin = origin or self.console.url
        with connect(f"ws://{self.address}/live/{name}", origin=origin, proxy=None, close_timeout=0.2) as socket:
            socket.send(token or self.tokens.operator)
            yield socket


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:

        def opened(source="clip.mp4", gallery=None, **parts):
            console = open_console(RunSettings(source, gallery=gallery), ConsoleSettings(port=0), **parts)
            stack.callback(console.close)
            return Client(console)

        yield opened


@pytest.fixture
def empty_gallery(tmp_path):
    make_gallery_if_new(tmp_path / "people.db")
    return Gallery(tmp_path / "people.db")


@pytest.fixture(scope="session")
def sample(portrait, portrait_points):
    return take_sample(portrait, portrait_points)
