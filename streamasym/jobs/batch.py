"""One job over many inputs: spread over cores or a cluster, with progress, and resumed after an interruption."""

import contextlib
import os
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from streamasym.errors import Status
from streamasym.jobs.reporting import SILENT, Reporter
from streamasym.outputs.folder import OutputFolder
from streamasym.outputs.journal import Journal, Stamps, input_stamps
from streamasym.outputs.tables import Table
from streamasym.pipeline.pool import Pool, cluster_pool, local_pool, usable_cores
from streamasym.result import Result, Value

# A scan can take a gigabyte, so a large machine is not filled unasked.
MAX_WORKERS_UNASKED = 8


@dataclass(frozen=True)
class Spread:
    """What `--jobs` and `--scheduler` say."""

    jobs: int | None = None
    scheduler: str | None = None


@dataclass(frozen=True)
class Layout(Generic[Value]):
    """What a kind of batch saves: a table with some `rows` for each input, and the files that match `patterns`."""

    table: str
    columns: Sequence[str]
    rows: Callable[[Result[Value]], Iterable[Mapping[str, Any]]]
    patterns: Sequence[str]


@dataclass(frozen=True)
class ByPath(Generic[Value]):
    """Makes a job of a function that needs no input's number."""

    function: Callable[[Path], Result[Value]]

    def __call__(self, number: int, path: str) -> Result[Value]:
        return self.function(Path(path))


@dataclass(frozen=True)
class _Task:
    """`read` stamps the input as it was before the work began. It is None for a result that is not to be noted."""

    number: int
    read: Stamps | None


def unless_mistyped(out: Path | None, paths: Sequence[str], *, overwrite: bool, needs_all: bool = False) -> Path | None:
    """`out`, or None where `--overwrite` would erase earlier results for inputs that are not there."""
    found = (all if needs_all else any)(map(os.path.isfile, paths))
    return None if overwrite and not found else out


class Batch(Generic[Value]):
    """`job` takes an input's number, from 1, and its path. It can be pickled, and its repr holds all its settings.

    Starting a worker pays once it has `worth_a_worker` inputs to do.
    """

    def __init__(
        self,
        job: Callable[[int, str], Result[Value]],
        paths: Sequence[str | Path],
        out: Path | None,
        spread: Spread,
        *,
        worth_a_worker: int,
        reporter: Reporter = SILENT,
    ) -> None:
        self._job, self._paths, self._spread = job, list(map(str, paths)), spread
        self._out, self._worth_a_worker, self._reporter = out, worth_a_worker, reporter
        command = repr((job, self._paths, list(map(os.path.abspath, self._paths))))
        self._journal = Journal(out, command) if out else None
        self.is_resuming = self._journal is not None and self._journal.is_resuming

    def tabulated(
        self,
        layout: Layout[Value],
        results: Generator[Result[Value], None, None],
        *,
        overwrite: bool,
        inputs: Sequence[str] = (),
    ) -> Generator[Result[Value], None, None]:
        """Make room in the output folder, if there is one, and pass on each result once its rows are in the table."""
        with contextlib.ExitStack() as stack:
            table = None
            if self._out:
                # The files of an interrupted batch are kept; only its table is written again.
                patterns = [re.escape(layout.table)] if self.is_resuming else layout.patterns
                room = OutputFolder(self._out, patterns, overwrite=overwrite or self.is_resuming, inputs=inputs)
                table = stack.enter_context(contextlib.closing(Table(room.prepare() / layout.table, layout.columns)))
            for result in stack.enter_context(contextlib.closing(results)):
                if table:
                    table.add(layout.rows(result))
                if result.error:
                    self._reporter.complain(result.error)
                yield result
        self.finish()
        if self._out:
            self._reporter.say(f"the results are in {self._out}")

    def results(self, label: str) -> Generator[Result[Value], None, None]:
        """In the inputs' order. Each is noted in the journal as soon as it is done."""
        journal = self._journal if len(self._paths) > 1 else None
        if journal:
            journal.begin()
        if self.is_resuming:
            self._reporter.say("going on from where this command was interrupted")
        waiting = deque(enumerate(self._paths, start=1))
        under_way: dict[Future[Result[Value]], _Task] = {}
        done: dict[int, Result[Value]] = {}
        with self._pool() as pool, self._reporter.progress(label, len(self._paths)) as advance:
            for number in range(1, len(self._paths) + 1):
                while number not in done:
                    while waiting and len(under_way) < (pool.depth if pool else 1):
                        future, task = self._start(pool, journal, *waiting.popleft())
                        under_way[future] = task
                    for future in wait(under_way, return_when=FIRST_COMPLETED).done:
                        task, result = under_way.pop(future), future.result()
                        done[task.number] = result
                        # The cause may lie outside the file, as with a share that one worker lacks.
                        if journal and task.read is not None and result.status != Status.UNREADABLE:
                            journal.write(task.number, task.read, result.files, result)
                    advance(len(self._paths) - len(waiting) - len(under_way))
                yield done.pop(number)

    def finish(self) -> None:
        """Everything is saved, so nothing is left to resume."""
        if self._journal:
            self._journal.remove()

    def _start(
        self, pool: Pool | None, journal: Journal | None, number: int, path: str
    ) -> tuple[Future[Result[Value]], _Task]:
        read = input_stamps(Path(path)) if journal else {}
        future: Future[Result[Value]] = Future()
        if journal and (known := journal.reuse(number, read)) is not None:
            future.set_result(known)
            return future, _Task(number, None)
        if pool:
            future = pool.submit(self._job, number, path)
        else:
            future.set_result(self._job(number, path))
        return future, _Task(number, read)

    def _pool(self) -> contextlib.AbstractContextManager[Pool | None]:
        if self._spread.scheduler:
            return cluster_pool(self._spread.scheduler)
        fitting = min(usable_cores(), MAX_WORKERS_UNASKED, len(self._paths) // self._worth_a_worker)
        workers = min(self._spread.jobs or fitting, len(self._paths))
        return local_pool(workers) if workers > 1 else contextlib.nullcontext()
