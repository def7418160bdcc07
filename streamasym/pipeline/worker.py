"""What every stage's process does before and after its own loop.

Nothing numeric is imported at the top, so that the libraries' threads are capped before they start.
"""

import contextlib
import importlib
import multiprocessing.util
import os
import shutil
from functools import partial
from pathlib import Path
from typing import Any

from streamasym.errors import ExitStatus, StreamasymError
from streamasym.pipeline.addresses import Addresses
from streamasym.pipeline.health import Pulse
from streamasym.pipeline.launcher import follow_parent, wake
from streamasym.pipeline.settings import Resumption, RunSettings
from streamasym.threads import use_one_thread

STAGES = ("capture", "tracker", "normalizer", "estimator", "verifier")


def work(
    stage: str, settings: RunSettings, resumption: Resumption | None, addresses: Addresses, memory: Any, vitals: Any
) -> None:
    """Run a stage until the supervisor ends it or dies."""
    with contextlib.suppress(OSError):
        Path("/proc/self/comm").write_text(stage)  # The name that top shows on Linux.
    watcher = follow_parent(partial(_clear_up, addresses, vitals))
    pulse = Pulse(vitals[STAGES.index(stage)])
    use_one_thread()

    from streamasym.pipeline.bus import Bus, report
    from streamasym.pipeline.messages import Failed
    from streamasym.pipeline.ring import Ring
    from streamasym.pipeline.stages.relay import StageContext

    try:
        ring = Ring(memory.buffer)
        context = StageContext(Bus(stage, addresses, len(ring)), ring, pulse, settings, resumption)
        importlib.import_module(f"streamasym.pipeline.stages.{stage}").run(context)
    except StreamasymError as error:
        report(Failed(stage, str(error), error.exit_status), addresses)
    except Exception as error:
        report(Failed(stage, f"the {stage} stage failed: {error!r}", ExitStatus.FAILED), addresses)
    # Leaving now would look like a death.
    watcher.join()


def _clear_up(addresses: Addresses, vitals: Any) -> None:
    """What the supervisor would have done, had it not been killed."""
    addresses.remove()
    # multiprocessing keeps the fork server's socket in a folder that only a living parent would remove.
    shutil.rmtree(multiprocessing.util.get_temp_dir(), ignore_errors=True)
    # A suspended stage or fork server could not notice that it is alone.
    for pid in (os.getppid(), *(stage.pid for stage in vitals)):
        wake(pid)
