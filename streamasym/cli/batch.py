"""One job over many inputs: spread over cores or a cluster, with progress, and resumed after an interruption."""

import contextlib
import os
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from streamasym.cli.console import progress, say
from streamasym.errors import Status
from streamasym.outputs.folder import OutputFolder
from streamasym.outputs.journal import Journal, Stamps, input_stamps
from streamasym.pipeline.pool import Pool, cluster_pool, local_pool, usable_cores


class HasStatus(Protocol):
    @property
    def status(self) -> str: ...


Result = TypeVar("Result", bound=HasStatus)
# A scan can take a gigabyte, so a large machine is not filled unasked.
MAX_WORKERS_UNASKED = 8


@dataclass(frozen=True)
class Spread:
    """What `--jobs` and `--scheduler` say."""

    jobs: int | None
    scheduler: str | None


@dataclass(frozen=True)
class ByPath(Generic[Result]):
    """Makes a job of a function that needs no input's number."""

    function: Callable[[Path], Result]

    def __call__(self, number: int, path: str) -> Result:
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


class Batch(Generic[Result]):
    """`job` takes an input's number, from 1, and its path. It can be pickled, and its repr holds all its settings.

    Starting a worker pays once it has `worth_a_worker` inputs to do. `saved_files` names what the job wrote in `out`.
    """

    def __init__(
        self,
        job: Callable[[int, str], Result],
        paths: Sequence[str | Path],
        out: Path | None,
        spread: Spread,
        *,
        worth_a_worker: int,
        saved_files: Callable[[Result], Iterable[str]] = lambda _: (),
    ) -> None:
        self._job, self._paths, self._spread = job, list(map(str, paths)), spread
        self._worth_a_worker, self._saved_files = worth_a_worker, saved_files
        command = repr((job, self._paths, list(map(os.path.abspath, self._paths))))
        self._journal = Journal(out, command) if out else None
        self.is_resuming = self._journal is not None and self._journal.is_resuming

    def output_folder(
        self, out: Path, patterns: Sequence[str], table_file: str, *, overwrite: bool, inputs: Sequence[str] = ()
    ) -> OutputFolder:
        """The files of an interrupted batch are kept; only its table is written again."""
        if self.is_resuming:
            patterns, overwrite = [re.escape(table_file)], True
        return OutputFolder(out, patterns, overwrite=overwrite, inputs=inputs)

    def was_saving(self, first_file: Path) -> bool:
        """Of a command that saves only at its end: whether the files in its folder are its own, half written."""
        return self.is_resuming and first_file.exists()

    def results(self, label: str) -> Generator[Result, None, None]:
        """In the inputs' order. Each is noted in the journal as soon as it is done."""
        journal = self._journal if len(self._paths) > 1 else None
        if journal:
            journal.begin()
        if self.is_resuming:
            say("going on from where this command was interrupted")
        waiting = deque(enumerate(self._paths, start=1))
        under_way: dict[Future[Result], _Task] = {}
        done: dict[int, Result] = {}
        with self._pool() as pool, progress(label, len(self._paths)) as advance:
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
                            journal.write(task.number, task.read, self._saved_files(result), result)
                    advance(len(self._paths) - len(waiting) - len(under_way))
                yield done.pop(number)

    def finish(self) -> None:
        """Everything is saved, so nothing is left to resume."""
        if self._journal:
            self._journal.remove()

    def _start(
        self, pool: Pool | None, journal: Journal | None, number: int, path: str
    ) -> tuple[Future[Result], _Task]:
        read = input_stamps(Path(path)) if journal else {}
        future: Future[Result] = Future()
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
