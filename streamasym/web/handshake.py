"""What every WebSocket shares.

A client's first message is its token. A refusal closes the socket with 4000 plus the HTTP status, and the reason.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from starlette.exceptions import HTTPException
from starlette.websockets import WebSocket, WebSocketDisconnect

from streamasym.web.access import Role, Tokens

MAX_VIEWERS = 8
SILENCE_S = 10.0


async def admit(socket: WebSocket, tokens: Tokens, *roles: Role) -> None:
    await socket.accept()
    token = await receive(socket)
    tokens.admit(token if isinstance(token, str) else "", *roles)


async def receive(socket: WebSocket) -> str | bytes:
    message = await asyncio.wait_for(socket.receive(), SILENCE_S)
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return message.get("text") or message.get("bytes") or ""


@contextlib.asynccontextmanager
async def refusing(socket: WebSocket) -> AsyncIterator[None]:
    with contextlib.suppress(WebSocketDisconnect):
        try:
            yield
        except HTTPException as refusal:
            await socket.close(4000 + refusal.status_code, refusal.detail)
        except TimeoutError:
            await socket.close(4408, f"no answer for {SILENCE_S:.0f} s")
