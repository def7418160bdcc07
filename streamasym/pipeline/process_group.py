"""The five processes: spawning them, noticing that one is dead or frozen, and ending them."""

import contextlib
import os
import signal
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from typing import Any

from streamasym.pipeline import health, launcher
from streamasym.pipeline.addresses import Addresses
from streamasym.pipeline.health import StageHealth
from streamasym.pipeline.settings import Resumption, RunSettings
from streamasym.pipeline.worker import STAGES, work

# Loading libraries and compiling kernels hold a process's lock for seconds, so a loading stage gets this long.
LOADING_SILENCE_S = 20.0


@dataclass
class _Member:
    process: BaseProcess
    restarts: int
    messages_before: int
    beats: int = -1
    silent_s: float = 0.0


class ProcessGroup:
    def __init__(self, settings: RunSettings, addresses: Addresses, memory: Any) -> None:
        self._settings, self._addresses, self._memory = settings, addresses, memory
        self._vitals = health.allocate(len(STAGES))
        self._members: dict[str, _Member] = {}

    def spawn(self, stage: str, resumption: Resumption | None = None) -> None:
        """Start a stage, in place of its earlier process if it had one."""
        if earlier := self._members.get(stage):
            _kill(earlier.process)
            earlier.process.join(5)
        messages = self._vitals[STAGES.index(stage)].messages
        arguments = stage, self._settings, resumption, self._addresses, self._memory, self._vitals
        process = launcher.launch(stage, work, *arguments)
        self._members[stage] = _Member(process, earlier.restarts + 1 if earlier else 0, messages)

    def failed_stage(self, waited_s: float, patience_s: float) -> tuple[str, str] | None:
        """A stage that is dead, or whose pulse has stopped, and what befell it.

        Silence is counted in the caller's own waits, so a laptop's sleep is not taken for a freeze.
        """
        for (stage, member), vitals in zip(self._members.items(), self._vitals, strict=False):
            if (code := member.process.exitcode) is not None:
                return stage, f"died (signal {-code})" if code < 0 else f"died (status {code})"
            member.silent_s = member.silent_s + waited_s if vitals.beats == member.beats else 0.0
            member.beats = vitals.beats
            if member.silent_s > (patience_s if vitals.messages > member.messages_before else LOADING_SILENCE_S):
                return stage, "stopped answering"
        return None

    def health(self) -> list[StageHealth]:
        """Safe to call from any thread."""
        report = []
        for (stage, member), vitals in zip(list(self._members.items()), self._vitals, strict=False):
            loading = "restarting" if member.restarts else "starting"
            state = "running" if vitals.messages > member.messages_before else loading
            report.append(StageHealth(stage, state, member.restarts, vitals.messages, vitals.busy_s))
        return report

    def end(self) -> None:
        """Stages hold nothing that must be saved, and a kill ends a frozen one too."""
        for member in self._members.values():
            _kill(member.process)
        for member in self._members.values():
            member.process.join(5)


def _kill(process: BaseProcess) -> None:
    process.kill()
    launcher.wake_server()
    # When the fork server is killed, its children are reported dead with this status while they still run.
    if process.exitcode == 255 and process.pid and hasattr(signal, "SIGKILL"):
        with contextlib.suppress(OSError):
            os.kill(process.pid, signal.SIGKILL)
