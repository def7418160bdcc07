import runpy
import sys
from types import ModuleType
from unittest.mock import Mock

import pytest
from numba.core import caching

from streamasym.core import jit

SOURCE = "from streamasym.core.jit import kernel\n@kernel\ndef twice(x): return 2 * x"


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Gives the kernel as a new process would find it."""
    (tmp_path / "twice.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "twice", ModuleType("twice"))
    return lambda: runpy.run_path(str(tmp_path / "twice.py"), run_name="twice")["twice"]


def cache_hits(fresh_kernel):
    kernels = [fresh_kernel(), fresh_kernel()]
    assert [kernel(21) for kernel in kernels] == [42, 42]
    return [len(kernel.stats.cache_hits) for kernel in kernels]


def test_numbas_public_cache_serves_where_ours_cannot_be_made(fresh_kernel, monkeypatch):
    monkeypatch.setattr(jit, "_quick_cache", Mock(side_effect=ImportError))
    assert cache_hits(fresh_kernel) == [0, 1]


def test_numbas_own_loading_serves_where_our_shortcut_fails(fresh_kernel, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr("numba.core.runtime.rtsys", None)
        cache = jit._quick_cache.__wrapped__()
    monkeypatch.setattr(jit, "_quick_cache", lambda: cache)
    assert cache_hits(fresh_kernel) == [0, 1]


def test_a_kernel_runs_though_its_cache_can_neither_load_nor_save(fresh_kernel, monkeypatch):
    for name in ("_load_overload", "_save_overload"):
        monkeypatch.setattr(caching.FunctionCache, name, Mock(side_effect=TypeError))
    assert cache_hits(fresh_kernel) == [0, 0]
