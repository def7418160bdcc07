"""A checkpoint's settings. Nothing numeric is imported here."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from streamasym.checkpoint.zone import WHOLE_PICTURE, Zone
from streamasym.identity.choices import DEFAULT_FMR

Text = Annotated[str, Meta(min_length=1, max_length=4096)]
DEFAULT_RETENTION_DAYS = 90
SECRETS = ("password", "operator_token", "door_token")


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error."""

    def __repr__(self) -> str:
        shown = (f"{key}={value!r}" for key, value in msgspec.structs.asdict(self).items() if key not in SECRETS)
        return f"{type(self).__name__}({', '.join(shown)})"


class DoorSettings(Section, frozen=True):
    """With `claims` "optional", a face that makes no claim is identified, if the gallery is small enough."""

    claims: Literal["optional", "required"] = "optional"
    liveness: bool = True
    timeout_s: Annotated[float, Meta(ge=1, le=300)] = 20.0
    cool_down_s: Annotated[float, Meta(ge=0, le=300)] = 2.0
    lockout_after: Annotated[int, Meta(ge=1, le=100)] = 3
    lockout_s: Annotated[float, Meta(ge=1, le=86400)] = 60.0
    zone: Zone = WHOLE_PICTURE
    gestures: bool = True


class ConsoleSettings(Section, frozen=True):
    """Beyond loopback a certificate and its key are required. A token that is not set is made for the run."""

    host: Text = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8640
    certificate: Text | None = None
    key: Text | None = None
    operator_token: Text | None = None
    door_token: Text | None = None


class AuditSettings(Section, frozen=True):
    """Unless `retention_days` is set, it is the default or the period that the log already has, whichever is longer."""

    retention_days: Annotated[int, Meta(ge=1, le=36500)] | None = None
    pictures: bool = False


class MqttSettings(Section, frozen=True):
    """Unless `tls` is set, it is on for a broker beyond loopback, and wherever a certificate is named.

    Unless they are set, an unlock goes to `unlock` under `topic`, as JSON. `discovery` is for Home Assistant.
    """

    host: Text
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    topic: Text = "streamasym/door"
    username: Text | None = None
    password: Text | None = None
    tls: bool | None = None
    authority: Text | None = None
    certificate: Text | None = None
    key: Text | None = None
    unlock_topic: Text | None = None
    unlock_payload: Text | None = None
    discovery: bool = True
    discovery_prefix: Text = "homeassistant"
    event_names: bool = False


class OutSettings(Section, frozen=True):
    """Beyond `max_mb`, the oldest rows and tracks in the `--out` folder are erased."""

    max_mb: Annotated[int, Meta(ge=10)] = 2000


class MatchingSettings(Section, frozen=True):
    """As `--matchers` and `--fmr`, which take precedence."""

    matchers: list[str] | str | None = None
    fmr: float | str = DEFAULT_FMR


class CheckpointSettings(Section, frozen=True):
    """The whole file. Without an `mqtt` section, no broker is used."""

    door: DoorSettings = DoorSettings()
    matching: MatchingSettings = MatchingSettings()
    audit: AuditSettings = AuditSettings()
    console: ConsoleSettings = ConsoleSettings()
    out: OutSettings = OutSettings()
    mqtt: MqttSettings | None = None
