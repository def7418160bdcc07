"""Starts the five processes, hands out their results, and leaves nothing behind."""

import contextlib
import multiprocessing
import signal
import time
from collections.abc import Iterator
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess
from typing import Any, Self

from streamasym.errors import InputError, PipelineError, StreamasymError
from streamasym.face import models
from streamasym.identity.gallery import Gallery
from streamasym.pipeline import ring
from streamasym.pipeline.addresses import Addresses
from streamasym.pipeline.bus import Bus
from streamasym.pipeline.messages import Ended, Failed, FreeSlot, Ready, Verified
from streamasym.pipeline.results import FrameResult, face_results
from streamasym.pipeline.settings import RunSettings
from streamasym.pipeline.stop import Stop
from streamasym.pipeline.worker import STAGES, work

# Any more frames under way, and a live one would grow stale in a queue.
LIVE_SLOTS = 3
POLL_S = 0.05


class Pipeline:
    """A context manager. Call `launch` and `wait_until_ready`, then iterate; `stop.ask()` ends either from anywhere."""

    def __init__(self, settings: RunSettings, stop: Stop | None = None) -> None:
        self.stop = stop or Stop()
        self._settings = settings
        self._processes: list[BaseProcess] = []
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def launch(self) -> None:
        """Spawn the stages."""
        models.fetch_mediapipe_models(models.models_folder())
        if self._settings.gallery:
            Gallery(self._settings.gallery).revision()
            self._settings.matching.require_models()
        memory = ring.allocate()
        self._ring = ring.Ring(memory)
        addresses = Addresses.create([*STAGES, "supervisor"])
        self._cleanup.callback(addresses.remove)
        self._bus = self._cleanup.enter_context(contextlib.closing(Bus("supervisor", addresses)))
        self._cleanup.callback(self._end_processes)
        spawner = multiprocessing.get_context("spawn")
        with _interrupts_held():
            for stage in STAGES:
                process = spawner.Process(target=work, name=stage, args=(stage, self._settings, addresses, memory))
                process.start()
                self._processes.append(process)

    def wait_until_ready(self) -> Ready | None:
        """What capture says of the source, once every stage is ready; None if stopped before that."""
        ready: Ready | None = self._receive()
        self._slots = min(LIVE_SLOTS, len(self._ring)) if ready and ready.live else len(self._ring)
        return ready

    def __iter__(self) -> Iterator[FrameResult]:
        """The results in order. A result's pixels and normalised faces are good until the next is asked for."""
        for slot in range(self._slots):
            self._bus.send(FreeSlot(slot))
        delivered = 0
        while isinstance(message := self._receive(), Verified):
            header = message.header
            faces = face_results(message.faces, self._ring.faces(header), message.verdicts)
            dropped = header.frame - delivered
            yield FrameResult(
                header.frame, header.time_s, self._ring.pixels(header), faces, message.latency_ms, dropped
            )
            delivered += 1
            self._bus.send(FreeSlot(header.slot))
        if isinstance(message, Ended) and message.error:
            raise InputError(message.error)

    def _receive(self) -> Any:
        """The next message, or None once stopped. Raises if a stage has failed or died."""
        while not self.stop.asked:
            message = self._bus.receive(POLL_S)
            if isinstance(message, Failed):
                raise StreamasymError(message.error, exit_status=message.exit_status)
            if message is not None:
                return message
            self._check_processes()
        return None

    def _check_processes(self) -> None:
        for process in self._processes:
            if process.exitcode is not None:
                # A signal to the whole process group may reach a stage a moment before it reaches us.
                time.sleep(POLL_S)
                if self.stop.asked:
                    return
                cause = f"signal {-process.exitcode}" if process.exitcode < 0 else f"status {process.exitcode}"
                raise PipelineError(f"the {process.name} stage died ({cause})")

    def _end_processes(self) -> None:
        """Stages hold nothing that must be saved, and a kill ends a frozen one too."""
        for process in self._processes:
            process.kill()
        deadline = time.monotonic() + 5
        for process in self._processes:
            process.join(max(deadline - time.monotonic(), 0))


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """Children inherit the block, so that an early Ctrl-C cannot break into their imports. We get it afterwards."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    # Starting the tracker of multiprocessing's resources would lift the block.
    resource_tracker.ensure_running()
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)
