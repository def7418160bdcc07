"""The console as a sink of a run."""

import time
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from streamasym.checkpoint.door import Door
from streamasym.checkpoint.settings import ConsoleSettings
from streamasym.pipeline.messages import Ready
from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.settings import BROWSER, RunSettings
from streamasym.pipeline.supervisor import Pipeline, Stop
from streamasym.recording.player import Player
from streamasym.views.exam_display import ExamDisplay, ExamResult
from streamasym.web.access import Guard, Tokens
from streamasym.web.api import Api
from streamasym.web.exam import ExamPart
from streamasym.web.feed import Feed
from streamasym.web.run_state import RunState
from streamasym.web.server import Server
from streamasym.web.sockets import Sockets

STATIC = Path(__file__).with_name("static")
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
PAGES = {"operator.html": "/", "door.html": "/door", "exam.html": "/exam"}


class Console(ExamDisplay):
    """The pages of a run, and of its door, exam or replay. It serves from the moment it is made until it is closed."""

    def __init__(
        self,
        run_settings: RunSettings,
        settings: ConsoleSettings,
        door: Door | None,
        player: Player | None,
        *,
        template: bool,
    ) -> None:
        is_camera = run_settings.source == BROWSER or str(run_settings.source).isdecimal()
        feed = Feed(mirror=is_camera and not player, template=template, can_pause=player is not None)
        run = self._run = RunState(run_settings, feed, door, player)
        self.tokens = Tokens(settings)
        files = [_file_route(path) for path in STATIC.iterdir() if path.suffix in MEDIA_TYPES]
        self.exam, sockets = ExamPart(self.tokens), Sockets(run, self.tokens)
        exam_socket = sockets.mirror_route("exam", lambda: run.for_exam(self.exam.view()))
        routes = [*files, *Api(run, self.tokens).routes, *sockets.routes, *self.exam.routes, exam_socket]
        app = Starlette(routes=routes, exception_handlers={HTTPException: _refuse})
        self._server = Server(Guard(app, settings.host), settings)
        self.url = self._server.url
        run.feed.start()

    def connect(self, pipeline: Pipeline | None, ready: Ready) -> None:
        self._run.pipeline, self._run.source_name = pipeline, ready.source_name
        if pipeline and self._run.takes_uploads:
            self._run.uploader = pipeline.uploader()

    def add(self, result: FrameResult) -> None:
        self._run.last_frame, self._run.last_frame_s = result.frame, time.monotonic()
        self._run.feed.add(result)
        if self._run.enrolling:
            self._run.enrolling.add(result)

    def present(self, result: ExamResult, stop: Stop) -> None:
        self.exam.present(result)
        self.exam.wait_until_fetched(stop)

    def close(self) -> None:
        self._server.close()
        self._run.feed.close()
        if self._run.enrolling:
            self._run.enrolling.close()


def _file_route(path: Path) -> Route:
    """The pages hold no data, and need no token."""
    content = path.read_bytes()

    async def endpoint(_: Request) -> Response:
        return Response(content, media_type=MEDIA_TYPES[path.suffix])

    return Route(PAGES.get(path.name, f"/static/{path.name}"), endpoint)


async def _refuse(_: Request, refusal: Exception) -> Response:
    assert isinstance(refusal, HTTPException)
    return JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)
