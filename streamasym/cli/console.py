"""What commands say. Results go to standard output; everything else goes to standard error."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TextIO

import typer

from streamasym.errors import ExitStatus
from streamasym.jobs.reporting import Reporter
from streamasym.media.files import printable
from streamasym.result import Result, Value


def say(message: str) -> None:
    _write_line(printable(message), sys.stderr)


def print_result(text: str) -> None:
    _write_line(text, sys.stdout)


def _write_line(text: str, stream: TextIO) -> None:
    """On the terminal that shows a bar, the line goes above the bar."""
    if _has_bars() and os.path.sameopenfile(stream.fileno(), sys.stderr.fileno()):
        _bars().console.out(text, highlight=False)
    else:
        typer.echo(text, err=stream is sys.stderr)


def complain(error: Exception | str) -> None:
    say(f"error: {error}")


def print_json(content: Any) -> None:
    """One object on one line."""
    from streamasym.outputs.tables import plain

    print_result(json.dumps(plain(content)))


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, and nothing elsewhere. Yields a function that takes the count done so far."""
    if not (_has_bars() or sys.stderr.isatty()):
        yield lambda _: None
        return

    bars = _bars()
    task = bars.add_task(printable(label), total=total)
    bars.start()
    try:
        yield lambda done: bars.update(task, completed=done)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


def _has_bars() -> bool:
    return bool(_bars.cache_info().currsize and _bars().tasks)


@cache
def _bars() -> Any:
    """One display for all, since a job may begin while another has a bar."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=5, redirect_stdout=False)


class _Lines(Reporter):
    say = staticmethod(say)
    complain = staticmethod(complain)


class _Terminal(_Lines):
    progress = staticmethod(progress)


TERMINAL: Reporter = _Terminal()


def run_reporter(*, prints_events: bool) -> Reporter:
    """Events and decisions are written straight to standard output, so on a terminal they would run into a bar."""
    return _Lines() if prints_events and sys.stdout.isatty() else TERMINAL


def show_each(results: Iterable[Result[Value]], show: Callable[[Result[Value]], None]) -> ExitStatus:
    """Print each result as it comes, and return the highest exit status."""
    status = ExitStatus.OK
    for result in results:
        show(result)
        status = max(status, result.status.exit_status)
    return status
