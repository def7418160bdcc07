"""The WebSockets: pictures and state going out, and a browser's camera coming in.

A client's first message is its token. A refusal closes the socket with 4000 plus the HTTP status, and the reason.
"""

import asyncio
import contextlib
import secrets
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable

import msgspec
from starlette.exceptions import HTTPException
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from streamasym.errors import InputError
from streamasym.media.uploads import open_upload
from streamasym.web.access import RateLimit, Role, Tokens
from streamasym.web.feed import View
from streamasym.web.run_state import DoorReport, RunState

MAX_VIEWERS = 8
SILENCE_S = 10.0
POLL_S, REPORT_GAP_S = 0.02, 0.1
FRAMES_PER_S = 60


class Update(msgspec.Struct, frozen=True):
    """Nothing more is sent until `receipt` comes back, so at most one picture is ever on its way to a client."""

    receipt: str
    report: DoorReport


class Sockets:
    def __init__(self, run: RunState, tokens: Tokens) -> None:
        self._run, self._tokens = run, tokens
        self._viewers: Counter[View] = Counter()
        self.routes = [
            WebSocketRoute("/live/operator", self._operator),
            WebSocketRoute("/live/door", self._door),
            WebSocketRoute("/live/camera", self._camera),
        ]

    def mirror_route(self, name: str, report: Callable[[], DoorReport]) -> WebSocketRoute:
        """A further socket for the operator, with the plain mirror image and reports of its own."""

        async def endpoint(socket: WebSocket) -> None:
            async with _refusing(socket):
                await self._admit(socket, "operator")
                await self._show(socket, "mirror", report)

        return WebSocketRoute(f"/live/{name}", endpoint)

    async def _operator(self, socket: WebSocket) -> None:
        async with _refusing(socket):
            await self._admit(socket, "operator")
            if self._run.player:
                self._run.player.watch()
            await self._show(socket, "overlay", self._run.for_operator)

    async def _door(self, socket: WebSocket) -> None:
        async with _refusing(socket):
            await self._admit(socket, "operator", "door")
            await self._show(socket, "mirror", self._run.for_door)

    async def _camera(self, socket: WebSocket) -> None:
        async with _refusing(socket):
            await self._admit(socket, "operator", "door")
            if not self._run.takes_uploads:
                raise HTTPException(403, "this run's source is not a browser's camera")
            if self._run.has_sender:
                raise HTTPException(409, "another page is sending its camera")
            self._run.has_sender = True
            try:
                await self._take_frames(socket)
            finally:
                self._run.has_sender = False
                if self._run.enrolling:
                    self._run.enrolling.camera_stopped()

    async def _admit(self, socket: WebSocket, *roles: Role) -> None:
        await socket.accept()
        token = await _receive(socket)
        self._tokens.admit(token if isinstance(token, str) else "", *roles)

    async def _show(self, socket: WebSocket, view: View, report: Callable[[], DoorReport]) -> None:
        if self._viewers[view] >= MAX_VIEWERS:
            raise HTTPException(429, f"at most {MAX_VIEWERS} such pages may be open")
        self._viewers[view] += 1
        try:
            shown, due_s = None, 0.0
            while True:
                picture = self._run.feed.picture(view)
                if picture and picture is not shown:
                    await asyncio.wait_for(socket.send_bytes(picture.jpeg), SILENCE_S)
                    shown = picture
                elif time.monotonic() < due_s:
                    await asyncio.sleep(POLL_S)
                    continue
                update, due_s = Update(secrets.token_hex(4), report()), time.monotonic() + REPORT_GAP_S
                await asyncio.wait_for(socket.send_text(msgspec.json.encode(update).decode()), SILENCE_S)
                if await _receive(socket) != update.receipt:
                    raise HTTPException(400, "each update must be answered with its receipt")
        finally:
            self._viewers[view] -= 1

    async def _take_frames(self, socket: WebSocket) -> None:
        limit = RateLimit(FRAMES_PER_S, FRAMES_PER_S)
        while True:
            await asyncio.wait_for(socket.send_text("next"), SILENCE_S)
            message = await _receive(socket)
            if not limit.allows():
                raise HTTPException(429, f"at most {FRAMES_PER_S} frames a second")
            jpeg = message if isinstance(message, bytes) else b""
            _check_frame(jpeg)
            if self._run.uploader:
                self._run.uploader.send(jpeg)


def _check_frame(jpeg: bytes) -> None:
    """Decoding at an eighth of the size is enough to find a picture that was cut short."""
    try:
        image = open_upload(jpeg)
        image.draft("L", (1, 1))
        image.load()
    except InputError as error:
        raise HTTPException(400, str(error)) from error
    except OSError as error:
        raise HTTPException(400, "the frame is a damaged JPEG picture") from error


async def _receive(socket: WebSocket) -> str | bytes:
    message = await asyncio.wait_for(socket.receive(), SILENCE_S)
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return message.get("text") or message.get("bytes") or ""


@contextlib.asynccontextmanager
async def _refusing(socket: WebSocket) -> AsyncIterator[None]:
    with contextlib.suppress(WebSocketDisconnect):
        try:
            yield
        except HTTPException as refusal:
            await socket.close(4000 + refusal.status_code, refusal.detail)
        except TimeoutError:
            await socket.close(4408, f"no answer for {SILENCE_S:.0f} s")
