"""How every kernel is compiled.

numba's cache does not notice edits in other files, so a kernel calls only kernels of its own file. The cache is not
among numba's public names, which is why pyproject.toml bounds its version closely.
"""

import contextlib
import importlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., object])
# A power cut can leave a file of the cache empty or cut short.
_UNUSABLE = (OSError, EOFError, pickle.UnpicklingError)


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first load its whole compiler, which machine code does not need."""
        rtsys.initialize(target_context)
        with contextlib.suppress(*_UNUSABLE):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        """A full disk or a damaged index costs the next start its time, and this one nothing."""
        try:
            super().save_overload(sig, data)
        except _UNUSABLE:
            # The index is written first, and could now point to the code of an older source.
            with contextlib.suppress(OSError):
                Path(self._cache_file._index_path).unlink()


def kernel(function: Function) -> Function:
    """Compile on first call, with the machine code cached on disk wherever a folder is writable."""
    # No fast math: with it, freshly compiled and cached code round differently, and a first run would not repeat.
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # A read-only install with a read-only home has nowhere to cache.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def skip_blas_probe() -> None:
    """Save a fifth of a second, in a process of our own that has no threads yet.

    On its first kernel, numba imports scipy.linalg only to learn whether there is a BLAS. No kernel uses one.
    """
    probed = "scipy.linalg.cython_blas"
    if probed not in sys.modules:
        sys.modules[probed] = None  # type: ignore[assignment]
        try:
            importlib.import_module("numba.np.arraymath")
        finally:
            del sys.modules[probed]
