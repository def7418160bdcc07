"""Loads the libraries once in the fork server, so that every stage starts with them.

Nothing here may start a thread or open a device.
"""

import atexit
import gc
import importlib
import os

from streamasym.pipeline.worker import STAGES
from streamasym.threads import use_one_thread


def _preload() -> None:
    use_one_thread()
    gc.disable()
    for stage in STAGES:
        importlib.import_module(f"streamasym.pipeline.stages.{stage}")
    importlib.import_module("streamasym.media.container")
    importlib.import_module("streamasym.core.jit").skip_blas_probe()
    importlib.import_module("streamasym.media.yuv").warm_up()
    # What is frozen is never walked, and so stays shared between the stages.
    gc.freeze()
    gc.enable()
    # The server holds nothing to save, and tearing these libraries down would keep it alive after the run.
    atexit.register(os._exit, 0)


_preload()
