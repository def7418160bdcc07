"""The door as Home Assistant's MQTT discovery reads it. No entity takes a command, so none can unlock."""

import hashlib
from importlib.metadata import version
from typing import Any

import msgspec

from streamasym.checkpoint.outlet import Notice
from streamasym.checkpoint.settings import MqttSettings

GRANTED, DENIED = "granted", "denied"


def entities(settings: MqttSettings) -> dict[str, bytes]:
    """Each entity's configuration, by the topic where it is to be retained."""
    topic = settings.topic
    # An id may hold only ASCII letters, digits, _ and -, and must differ for any two topics.
    door = f"streamasym_{hashlib.sha256(topic.encode()).hexdigest()[:12]}"
    device = {
        "identifiers": [door],
        "name": topic.replace("/", " "),
        "model": "streamasym checkpoint",
        "sw_version": version("streamasym"),
    }
    own: dict[str, dict[str, Any]] = {
        "sensor": {"name": "State", "state_topic": f"{topic}/state"},
        "event": {"name": "Decision", "state_topic": f"{topic}/event", "event_types": [GRANTED, DENIED]},
    }
    return {
        f"{settings.discovery_prefix}/{component}/{door}/config": msgspec.json.encode(
            entity
            | {"unique_id": f"{door}_{component}", "availability_topic": f"{topic}/availability", "device": device}
        )
        for component, entity in own.items()
    }


def event_of(notice: Notice, *, named: bool) -> bytes:
    """Home Assistant keeps every field in its history, where erasing a person does not reach."""
    event = {"event_type": GRANTED if notice.granted else DENIED, "reason": notice.reason}
    return msgspec.json.encode({**event, "name": notice.name} if named else event)
