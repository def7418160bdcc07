"""Ctrl-C asks before it drops unsaved results."""

import signal
from types import SimpleNamespace

import pytest

from streamasym.cli import app
from streamasym.pipeline.supervisor import Stop

INT, TERM = signal.SIGINT, signal.SIGTERM


@pytest.mark.parametrize(
    ("presses", "questions"),
    [
        ([(INT, "")], 0),
        ([(INT, "ab"), (INT, "ab")], 1),
        ([(INT, "ab"), (INT, "b")], 1),
        ([(INT, "a"), (INT, "b"), (INT, "b")], 2),
        ([(TERM, "a")], 0),
        ([(INT, "a"), (TERM, "ab")], 1),
    ],
)
def test_it_asks_once_for_each_result(monkeypatch, presses, questions):
    """Each press is a signal, and the results that are unsaved by then."""
    stop, said, waiting, results = Stop(), [], list(presses), SimpleNamespace()

    def press(_):
        number, unsaved = waiting.pop(0)
        results.all = lambda: dict.fromkeys(unsaved)
        stop.ask(number)

    monkeypatch.setattr(app, "time", SimpleNamespace(sleep=press))
    monkeypatch.setattr(app, "say", said.append)
    app._wait_for_end(stop, SimpleNamespace(results=results))
    assert not waiting and ["Ctrl-C again" in line for line in said] == [True] * questions
