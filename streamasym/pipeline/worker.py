"""What every stage's process does before and after its own loop.

Nothing numeric is imported at the top, so that the libraries' threads are capped before they start.
"""

import contextlib
import importlib
import multiprocessing
import multiprocessing.util
import os
import shutil
import signal
import threading
from pathlib import Path
from typing import Any

from streamasym.errors import ExitStatus, StreamasymError
from streamasym.pipeline.addresses import Addresses
from streamasym.pipeline.health import Pulse
from streamasym.pipeline.settings import Resumption, RunSettings
from streamasym.threads import use_one_thread

STAGES = ("capture", "tracker", "normalizer", "estimator", "verifier")


def work(
    stage: str, settings: RunSettings, resumption: Resumption | None, addresses: Addresses, memory: Any, vitals: Any
) -> None:
    """Run a stage until the supervisor ends it or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with contextlib.suppress(OSError):
        Path("/proc/self/comm").write_text(stage)  # The name that top shows on Linux.
    watcher = threading.Thread(target=_die_with_parent, args=(addresses,), daemon=True)
    watcher.start()
    pulse = Pulse(vitals[STAGES.index(stage)])
    use_one_thread()

    from streamasym.pipeline.bus import Bus
    from streamasym.pipeline.messages import Failed
    from streamasym.pipeline.ring import Ring
    from streamasym.pipeline.stages.relay import Post

    ring = Ring(memory)
    bus = Bus(stage, addresses, len(ring))
    try:
        importlib.import_module(f"streamasym.pipeline.stages.{stage}").run(Post(bus, ring, pulse, settings, resumption))
    except StreamasymError as error:
        bus.report(Failed(stage, str(error), error.exit_status))
    except Exception as error:
        bus.report(Failed(stage, f"the {stage} stage failed: {error!r}", ExitStatus.FAILED))
    # Leaving now could lose the report, and would look like a death.
    watcher.join()


def _die_with_parent(addresses: Addresses) -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    addresses.remove()
    # multiprocessing keeps the fork server's socket in a folder that only a living parent would remove.
    shutil.rmtree(multiprocessing.util.get_temp_dir(), ignore_errors=True)
    os._exit(ExitStatus.FAILED)
