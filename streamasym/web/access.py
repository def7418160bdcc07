"""Who may use the console, from where, and how often."""

import hmac
import ipaddress
import re
import secrets
import socket
import time
from typing import Literal
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streamasym.checkpoint.settings import ConsoleSettings
from streamasym.errors import InputError

Role = Literal["operator", "door"]

SHORTEST_TOKEN = 16
REQUESTS_PER_S, REQUEST_BURST = 30, 100
RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
        "frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(self), microphone=()",
}


class RateLimit:
    """A token bucket."""

    def __init__(self, per_s: float, burst: int) -> None:
        self._per_s, self._burst = per_s, burst
        self._left, self._counted_s = float(burst), time.monotonic()

    def allows(self) -> bool:
        now_s = time.monotonic()
        self._left = min(self._left + (now_s - self._counted_s) * self._per_s, self._burst)
        self._counted_s = now_s
        if self._left < 1:
            return False
        self._left -= 1
        return True


class Tokens:
    """Each role has a rate limit of its own, as have strangers, so that none can shut another out."""

    def __init__(self, settings: ConsoleSettings) -> None:
        self.operator = _token("operator_token", settings.operator_token)
        self.door = _token("door_token", settings.door_token)
        if self.operator == self.door:
            raise InputError("the console's operator_token and door_token must differ")
        self._invitation: str | None = None
        self._limits = {role: RateLimit(REQUESTS_PER_S, REQUEST_BURST) for role in ("operator", "door", None)}

    def invite(self) -> str:
        """What stands for the operator's token once. A browser's command line can be read by every user."""
        self._invitation = f"once:{secrets.token_urlsafe(24)}"
        return self._invitation

    def redeem(self, given: str) -> str:
        """The operator's token, or HTTPException."""
        if self._invitation and hmac.compare_digest(given.encode(errors="replace"), self._invitation.encode()):
            self._invitation = None
        else:
            self.admit(given, "operator")
        return self.operator

    def admit(self, token: str, *roles: Role) -> None:
        """Raises HTTPException unless the token is that of one of the roles."""
        given = token.encode(errors="replace")
        is_operator = hmac.compare_digest(given, self.operator.encode())
        is_door = hmac.compare_digest(given, self.door.encode())
        role = "operator" if is_operator else "door" if is_door else None
        if not self._limits[role].allows():
            raise HTTPException(429, "too many requests; wait a moment")
        if role is None:
            raise HTTPException(401, "the token is wrong or missing")
        if role not in roles:
            raise HTTPException(403, "this needs the operator's token")


def _token(name: str, chosen: str | None) -> str:
    if chosen is None:
        return secrets.token_urlsafe(24)
    if len(chosen) < SHORTEST_TOKEN or not re.fullmatch(r"[!-~]+", chosen):
        raise InputError(f"the console's {name} needs at least {SHORTEST_TOKEN} ASCII characters, and no spaces")
    return chosen


class Guard:
    """Middleware that refuses another site's requests, and puts RESPONSE_HEADERS on every answer that lacks them."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app = app
        machine = socket.gethostname().lower()
        self._names = {"localhost", host.lower(), machine, f"{machine}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in RESPONSE_HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope)
        if refusal is None:
            await self._app(scope, receive, send_guarded)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await JSONResponse({"error": refusal}, 403)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._is_ours(host):
            return "the console does not answer to this name; use its address, or give the name as its host"
        if origin is None and scope.get("method") in ("GET", "HEAD"):
            return None
        scheme = "https" if scope["scheme"] in ("https", "wss") else "http"
        return None if origin == f"{scheme}://{host}" else "the request's Origin is not the console's own"

    def _is_ours(self, host: str) -> bool:
        """DNS rebinding needs a name, so any bare address will do."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False
