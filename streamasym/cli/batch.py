"""One job over many inputs: spread over cores or a cluster, with progress, and resumed after an interruption."""

import contextlib
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from streamasym.cli.console import progress, say
from streamasym.outputs.folder import OutputFolder
from streamasym.outputs.journal import Journal
from streamasym.pipeline.pool import Pool, cluster_pool, local_pool, usable_cores

Result = TypeVar("Result")
# A scan can take a gigabyte, so a large machine is not filled unasked.
MOST_WORKERS_UNASKED = 8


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


def unless_mistyped(out: Path | None, paths: Sequence[str], *, overwrite: bool, needs_all: bool = False) -> Path | None:
    """`out`, or None where `--overwrite` would erase earlier results for inputs that are not there."""
    found = (all if needs_all else any)(map(os.path.isfile, paths))
    return None if overwrite and not found else out


class Batch(Generic[Result]):
    """`job` takes an input's number, from 1, and its path. It can be pickled, and its repr holds all its settings.

    Starting a worker pays once it has `worth_a_worker` inputs to do.
    """

    def __init__(
        self,
        job: Callable[[int, str], Result],
        paths: Sequence[str | Path],
        out: Path | None,
        spread: Spread,
        *,
        worth_a_worker: int,
    ) -> None:
        self._job, self._paths, self._spread = job, list(map(str, paths)), spread
        self._worth_a_worker = worth_a_worker
        command = repr((job, self._paths, list(map(os.path.abspath, self._paths))))
        self._journal = Journal(out, command) if out and len(paths) > 1 else None
        self.is_resuming = self._journal is not None and self._journal.is_resuming

    def output_folder(
        self, out: Path, patterns: Sequence[str], table_file: str, *, overwrite: bool, inputs: Sequence[str] = ()
    ) -> OutputFolder:
        """The files of an interrupted batch are kept; only its table is written again."""
        if self.is_resuming:
            patterns, overwrite = [re.escape(table_file)], True
        return OutputFolder(out, patterns, overwrite=overwrite, inputs=inputs)

    def results(self, label: str) -> Iterator[Result]:
        """In the inputs' order."""
        if self._journal:
            self._journal.begin()
        if self.is_resuming:
            say("going on from where this command was interrupted")
        with self._pool() as pool, progress(label, len(self._paths)) as advance:
            waiting, under_way = deque(enumerate(self._paths, start=1)), deque[Future[Result]]()
            for number, path in enumerate(self._paths, start=1):
                while waiting and len(under_way) < (pool.depth if pool else 1):
                    under_way.append(self._start(pool, *waiting.popleft()))
                result = under_way.popleft().result()
                if self._journal:
                    self._journal.write(number, path, result)
                yield result
                advance(number)

    def finish(self) -> None:
        """Everything is saved, so nothing is left to resume."""
        if self._journal:
            self._journal.remove()

    def _start(self, pool: Pool | None, number: int, path: str) -> Future[Result]:
        known = self._journal.read(number, path) if self._journal and self.is_resuming else None
        if known is None and pool:
            return pool.submit(self._job, number, path)
        done: Future[Result] = Future()
        done.set_result(self._job(number, path) if known is None else known)
        return done

    def _pool(self) -> contextlib.AbstractContextManager[Pool | None]:
        if self._spread.scheduler:
            return cluster_pool(self._spread.scheduler)
        fitting = min(usable_cores(), MOST_WORKERS_UNASKED, len(self._paths) // self._worth_a_worker)
        workers = min(self._spread.jobs or fitting, len(self._paths))
        return local_pool(workers) if workers > 1 else contextlib.nullcontext()
