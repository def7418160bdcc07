"""What the benchmarks of the matchers share."""

import timeit
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike


def equal_error_rate(genuine: np.ndarray, impostor: np.ndarray) -> float:
    """The least that the larger of the two rates can be."""
    passed = 1 - np.searchsorted(np.sort(impostor), np.sort(genuine)) / len(impostor)
    return float(np.maximum(passed, np.arange(len(genuine)) / len(genuine)).min())


def least_ms(action: Callable[[], object], repeats: int) -> float:
    return 1000 * min(timeit.repeat(action, number=1, repeat=repeats))


def share_of(hits: ArrayLike) -> str:
    hits = np.asarray(hits)
    return f"{hits.sum()} of {hits.size} ({100 * hits.mean():.0f} %)"
