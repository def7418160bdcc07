"""The loop of the four stages after capture."""

from collections.abc import Callable
from typing import TypeVar

from streamasym.pipeline.bus import Bus
from streamasym.pipeline.messages import Ended, Message, Ready

Incoming = TypeVar("Incoming", bound=Message)


def relay(bus: Bus, handle: Callable[[Incoming], Message]) -> None:
    """Answer each frame's message with the next stage's; pass the handshake and the end along."""
    while not isinstance(message := bus.receive(), Ended):
        bus.send(message if isinstance(message, Ready) else handle(message))
    bus.send(message)
