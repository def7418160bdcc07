"""What every stage is given, and the loop of the four after capture."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from streamasym.pipeline.bus import Bus
from streamasym.pipeline.health import Pulse
from streamasym.pipeline.messages import Ended, Flush, Message, Ready
from streamasym.pipeline.ring import Ring
from streamasym.pipeline.settings import Resumption, RunSettings

Incoming = TypeVar("Incoming", bound=Message)


@dataclass(frozen=True)
class Post:
    """A stage's place in a run. `resumption` is set if it replaces a process of a live run."""

    bus: Bus
    ring: Ring
    pulse: Pulse
    settings: RunSettings
    resumption: Resumption | None


def relay(post: Post, handle: Callable[[Incoming], Message], flush: Callable[[Flush], None] | None = None) -> None:
    """Answer each frame's message with the next stage's, and pass every other along."""
    while True:
        message = post.bus.receive()
        with post.pulse:
            if flush and isinstance(message, Flush):
                flush(message)
            post.bus.send(message if isinstance(message, Ready | Flush | Ended) else handle(message))
