"""The one page and its routes: as a sink of a command's run, or as the app with a camera of its own."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from streamasym.checkpoint.door import Door
from streamasym.checkpoint.settings import ConsoleSettings
from streamasym.documents.exam import ExamDocument
from streamasym.exam.protocol import Protocol
from streamasym.jobs.camera import Camera
from streamasym.jobs.exam import has_numbers
from streamasym.jobs.guided_document import sentences_of
from streamasym.pipeline.events import Ending, RunEnded
from streamasym.pipeline.messages import Ready
from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.settings import BROWSER, RunSettings
from streamasym.pipeline.sink import Sink
from streamasym.pipeline.supervisor import Pipeline, Stop
from streamasym.recording.player import Player
from streamasym.views.exam_display import ExamDisplay, ExamResult
from streamasym.web.access import Guard, Tokens
from streamasym.web.api import Api
from streamasym.web.correct import Correction
from streamasym.web.exam import ExamPart
from streamasym.web.feed import Feed
from streamasym.web.files import Files
from streamasym.web.page import CameraView, PageReport, PageSocket, Tab
from streamasym.web.results import Results
from streamasym.web.routing import ApiRequest, operator_route, token_of
from streamasym.web.run_state import RunState
from streamasym.web.server import Server
from streamasym.web.sockets import Sockets

STATIC = Path(__file__).with_name("static")
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
PAGES = {"operator.html": "/", "door.html": "/door"}
# A page that is loaded again is back within this time.
UNWATCHED_S = 10.0


class Console(ExamDisplay):
    """The pages of a run, and of its door, exam or replay. It serves from the moment it is made until the run ends.

    `on_started` is called once, when the run is known to have started.
    """

    def __init__(
        self,
        run_settings: RunSettings,
        settings: ConsoleSettings,
        door: Door | None,
        player: Player | None,
        *,
        template: bool,
        tabs: tuple[Tab, ...] = (Tab.LIVE,),
    ) -> None:
        is_camera = run_settings.source == BROWSER or str(run_settings.source).isdecimal()
        feed = Feed(
            mirror=is_camera and not player,
            template=template,
            can_pause=player is not None,
            flipped=run_settings.mirrored,
        )
        run = self._run = RunState(run_settings, feed, door, player)
        self.on_started: Callable[[], None] = lambda: None
        self._tabs, self._has_begun = tabs, False
        self._ended: RunEnded | None = None
        self.tokens = Tokens(settings)
        files = [_file_route(path) for path in STATIC.iterdir() if path.suffix in MEDIA_TYPES]
        self.exam, sockets = ExamPart(self.tokens), Sockets(run, self.tokens)
        self._page = PageSocket(self.tokens, self._report)
        routes = [*files, *Api(run, self.tokens).routes, *sockets.routes, *self.exam.routes, *self._page.routes]
        app = Starlette(routes=[*routes, *self._own_routes()], exception_handlers={HTTPException: _refuse})
        self._server = Server(Guard(app, settings.host), settings)
        self.url = self._server.url
        run.feed.start()

    def connect(self, pipeline: Pipeline | None, ready: Ready) -> None:
        self._run.pipeline, self._run.source_name = pipeline, ready.source_name
        if pipeline and self._run.takes_uploads:
            self._run.uploader = pipeline.uploader()
            self._tell_of_start()

    def begin(self, folder: Path | None) -> None:
        self._has_begun = True

    def add(self, result: FrameResult) -> None:
        self._run.last_frame_s = time.monotonic()
        self._run.feed.add(result)
        if self._run.enrolling:
            self._run.enrolling.add(result)
        self._tell_of_start()

    def present(self, result: ExamResult, stop: Stop) -> None:
        self.exam.present(result)
        self.exam.wait_until_fetched(stop)

    def close(self) -> None:
        """A run that began is served until `end`, so that the pages learn how it ended."""
        if self._run.enrolling:
            self._run.enrolling.close()
        if not self._has_begun:
            self.end(RunEnded(Ending.STOPPED))

    def end(self, ended: RunEnded) -> None:
        self._ended = ended
        self._page.wait_until_told()
        self._server.close()
        self._run.feed.close()

    def _tell_of_start(self) -> None:
        tell, self.on_started = self.on_started, lambda: None
        tell()

    def _own_routes(self) -> Sequence[BaseRoute]:
        return ()

    def _report(self) -> PageReport:
        report = PageReport(self._tabs, self._run.for_operator(), self.exam.view())
        return replace(report, ended=self._ended.how, error=self._ended.error) if self._ended else report


class CameraChoice(ApiRequest, frozen=True):
    """The browser's camera, or the index of one of this machine's. A page can name no file and no stream."""

    source: Literal["browser"] | Annotated[int, msgspec.Meta(ge=0, le=9)]


class App(Console):
    """All the tabs. The user starts and stops the camera, and what they save goes into `folder`."""

    def __init__(self, folder: Path, settings: ConsoleSettings) -> None:
        self.folder, self.camera = folder, Camera(self._take_exam)
        super().__init__(RunSettings(0), settings, None, None, template=False, tabs=tuple(Tab))

    def close(self) -> None:
        self.camera.stop()
        self.files.close()
        super().close()

    def _own_routes(self) -> Sequence[BaseRoute]:
        camera, tokens = self.camera, self.tokens
        self.results = Results(tokens, self.folder)
        self.files = Files(tokens, self.results)
        return [
            Route("/api/token", self._redeem, methods=["POST"]),
            *self.results.routes,
            *self.files.routes,
            *Correction(tokens, self.results).routes,
            operator_route(tokens, "POST", "camera/start", CameraChoice, self._start_camera),
            operator_route(tokens, "POST", "camera/stop", ApiRequest, lambda _: camera.stop()),
            operator_route(
                tokens, "POST", "exam/begin", ApiRequest, lambda _: camera.begin_exam(Protocol(), self.exam.begin)
            ),
        ]

    def _report(self) -> PageReport:
        return replace(super()._report(), camera=CameraView(self.camera.state, self.camera.problem))

    async def _redeem(self, request: Request) -> Response:
        return JSONResponse(self.tokens.redeem(token_of(request)))

    def _start_camera(self, choice: CameraChoice) -> None:
        def open_viewer(stop: Stop) -> Sink:
            self._run.takes_uploads = choice.source == BROWSER
            return _CameraViewer(self, self._run, self._page, stop)

        self.camera.start(RunSettings(choice.source), open_viewer)

    def _take_exam(self, document: ExamDocument) -> None:
        result_id = self.results.add(document) if has_numbers(document.analysis) else None
        self.exam.present(ExamResult(sentences_of(document), "", ""), result_id)


class _CameraViewer(Sink):
    """Shows one run of the app's camera, stops it when no page is left, and keeps no picture of it afterwards."""

    def __init__(self, console: Console, run: RunState, page: PageSocket, stop: Stop) -> None:
        self._console, self._run, self._page, self._stop = console, run, page, stop
        self._started_s = time.monotonic()

    def connect(self, pipeline: Pipeline | None, ready: Ready) -> None:
        self._console.connect(pipeline, ready)

    def add(self, result: FrameResult) -> None:
        self._console.add(result)
        self.idle()

    def idle(self) -> None:
        if min(self._page.unwatched_s, time.monotonic() - self._started_s) > UNWATCHED_S:
            self._stop.ask()

    def close(self) -> None:
        run = self._run
        run.takes_uploads, run.pipeline, run.uploader = False, None, None
        run.source_name, run.last_frame_s = "", -math.inf
        run.feed.forget()


def _file_route(path: Path) -> Route:
    """The pages hold no data, and need no token."""
    content = path.read_bytes()

    async def endpoint(_: Request) -> Response:
        return Response(content, media_type=MEDIA_TYPES[path.suffix])

    return Route(PAGES.get(path.name, f"/static/{path.name}"), endpoint)


async def _refuse(_: Request, refusal: Exception) -> Response:
    assert isinstance(refusal, HTTPException)
    return JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)
