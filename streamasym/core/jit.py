"""How every kernel is compiled.

numba's cache does not notice edits in other files, so a kernel calls only kernels of its own file.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first call, with the machine code cached on disk wherever a folder is writable."""
    # Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))  # type: ignore[call-overload]
    except RuntimeError:  # A read-only install with a read-only home has nowhere to cache.
        return cast(Function, numba.njit(**options)(function))  # type: ignore[call-overload]
