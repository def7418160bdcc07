"""What every stage is given, and the loop of the four after capture."""

import contextlib
import gc
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from streamasym.pipeline.bus import Bus
from streamasym.pipeline.health import Pulse
from streamasym.pipeline.messages import Ended, Flush, Message, Ready
from streamasym.pipeline.ring import Ring
from streamasym.pipeline.settings import Resumption, RunSettings

Incoming = TypeVar("Incoming", bound=Message)


@dataclass(frozen=True)
class StageContext:
    """A stage's place in a run. `resumption` is set if it replaces a process of a live run."""

    bus: Bus
    ring: Ring
    pulse: Pulse
    settings: RunSettings
    resumption: Resumption | None


def announce(context: StageContext, ready: Ready) -> None:
    """Tell the next stage that this one is ready.

    On a file only throughput counts. So frames go on in batches, and a stage that wakes pushes no other off its core.
    """
    context.bus.send(ready)
    if ready.live:
        return
    context.bus.send_in_batches()
    if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
        with contextlib.suppress(OSError):
            for thread in Path("/proc/self/task").iterdir():  # ZeroMQ's too.
                os.sched_setscheduler(int(thread.name), os.SCHED_BATCH, os.sched_param(0))


def relay(
    context: StageContext, handle: Callable[[Incoming], Message], flush: Callable[[Flush], None] | None = None
) -> None:
    """Answer each frame's message with the next stage's, and pass every other along."""
    # A collection that walks all that was loaded takes three frames' time.
    gc.freeze()
    while True:
        message = context.bus.receive()
        with context.pulse:
            if flush and isinstance(message, Flush):
                flush(message)
            if isinstance(message, Ready):
                announce(context, message)
            else:
                context.bus.send(message if isinstance(message, (Flush, Ended)) else handle(message))
