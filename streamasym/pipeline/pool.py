"""Workers for an archive: this machine's cores, or a Dask cluster."""

import contextlib
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

from streamasym.errors import InputError, PipelineError
from streamasym.pipeline.launcher import follow_parent, interrupts_held

CONNECT_TIMEOUT_S = 10
MOST_CLUSTER_TASKS = 512

# The networks are loaded once in a process, and are not to be shared between a Dask worker's threads.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Pool:
    """`depth` is how many tasks to keep under way."""

    executor: Executor
    depth: int

    def submit(self, job: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with interrupts_held():
            return self.executor.submit(_work, os.getcwd(), job, *arguments)  # noqa: PTH109


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def local_pool(workers: int) -> Iterator[Pool]:
    """On the way out, work that is under way is cut off."""
    others = set(multiprocessing.active_children())
    executor = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), follow_parent)
    try:
        yield Pool(executor, 4 * workers)
    except BrokenExecutor as error:
        raise PipelineError("a worker died, perhaps for lack of memory; try again with fewer --jobs") from error
    finally:
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
        executor.shutdown(cancel_futures=True)


@contextlib.contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    """The scheduler gives a dead worker's tasks to another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install streamasym with its 'dask' extra") from error
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
        except TimeoutError as error:
            raise InputError(f"{address}: the Dask cluster has no workers") from error
        try:
            yield Pool(client.get_executor(pure=False), MOST_CLUSTER_TASKS)
        except (KilledWorker, CancelledError, OSError, ImportError) as error:
            raise PipelineError(f"{address}: the cluster failed: {error!r}") from error


def _work(folder: str, job: Callable[..., Any], *arguments: Any) -> Any:
    """Paths are relative to where the command was typed, which a cluster's workers must see too."""
    with _one_at_a_time, contextlib.chdir(folder):
        return job(*arguments)
