"""A checkpoint's settings, from one TOML file. Nothing numeric is imported here."""

from typing import Literal

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error."""


class DoorSettings(Section, frozen=True):
    """With `claims` "optional", a face that makes no claim is identified, if the gallery is small enough."""

    claims: Literal["optional", "required"] = "optional"
    liveness: bool = True
    timeout_s: float = 20.0
    cool_down_s: float = 2.0
    lockout_after: int = 3
    lockout_s: float = 60.0


class ConsoleSettings(Section, frozen=True):
    """Beyond loopback a certificate and its key are required. A token that is not set is made for the run."""

    host: str = "127.0.0.1"
    port: int = 8640
    certificate: str | None = None
    key: str | None = None
    operator_token: str | None = None
    door_token: str | None = None
