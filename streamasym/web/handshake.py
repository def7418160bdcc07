"""What every WebSocket shares.

A client's first message is its token. A refusal closes the socket with 4000 plus the HTTP status, and the reason.
"""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Iterable

import msgspec
from starlette.exceptions import HTTPException
from starlette.websockets import WebSocket, WebSocketDisconnect

from streamasym.web.access import Role, Tokens

MAX_VIEWERS = 8
SILENCE_S = 10.0
REPORT_GAP_S = 0.1


class Update(msgspec.Struct, frozen=True, kw_only=True):
    """Nothing more is sent until `receipt` comes back, so at most one update is ever on its way to a client."""

    receipt: str = msgspec.field(default_factory=lambda: secrets.token_hex(4))


async def admit(socket: WebSocket, tokens: Tokens, *roles: Role) -> None:
    await socket.accept()
    token = await receive(socket)
    tokens.admit(token if isinstance(token, str) else "", *roles)


async def receive(socket: WebSocket) -> str | bytes:
    message = await asyncio.wait_for(socket.receive(), SILENCE_S)
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return message.get("text") or message.get("bytes") or ""


async def exchange(socket: WebSocket, pictures: Iterable[bytes], update: Update) -> list[str]:
    """Send an update after its pictures, and wait for its receipt. The words after the receipt are returned."""
    async with asyncio.timeout(SILENCE_S):
        for jpeg in pictures:
            await socket.send_bytes(jpeg)
        await socket.send_text(msgspec.json.encode(update).decode())
    receipt, *wished = str(await receive(socket)).split(" ")
    if receipt != update.receipt:
        raise HTTPException(400, "each update must be answered with its receipt")
    return wished


@contextlib.asynccontextmanager
async def refusing(socket: WebSocket) -> AsyncIterator[None]:
    with contextlib.suppress(WebSocketDisconnect):
        try:
            yield
        except HTTPException as refusal:
            await socket.close(4000 + refusal.status_code, refusal.detail)
        except TimeoutError:
            await socket.close(4408, f"no answer for {SILENCE_S:.0f} s")
