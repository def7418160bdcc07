"""The request to end a run early."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Stop:
    """A plain flag with no lock, so that a signal handler or another thread may set it at any moment."""

    asked: bool = False
    signal_number: int = 0

    def ask(self, signal_number: int = 0) -> None:
        self.signal_number = signal_number or self.signal_number
        self.asked = True


@contextmanager
def stop_on_signals() -> Iterator[Stop]:
    """Ctrl-C, SIGTERM and a closed terminal ask for a stop instead of ending the process."""
    stop = Stop()
    numbers = [signal.SIGINT, signal.SIGTERM]
    # Under nohup, a hang-up stays ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, lambda number, _: stop.ask(number)) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
