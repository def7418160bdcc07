"""How every kernel is compiled.

numba's cache does not notice edits in other files, so a kernel calls only kernels of its own file.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first call, with the machine code cached on disk wherever a folder is writable."""
    # No fast math: with it, freshly compiled and cached code round differently, and a first run would not repeat.
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))  # type: ignore[call-overload]
    except RuntimeError:  # A read-only install with a read-only home has nowhere to cache.
        return cast(Function, numba.njit(**options)(function))  # type: ignore[call-overload]
