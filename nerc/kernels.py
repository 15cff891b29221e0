"""Compiling functions with numba, through a cache that loads quickly and is never stale.

This leans on numba's private cache class, which is why ``pyproject.toml`` pins its minor version.
"""

import os
from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Load machine code without first setting up the compiler, which imports SciPy and takes 0.3 s."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        """One process at a time, or two workers could give different signatures the same file."""
        from filelock import FileLock

        with FileLock(os.path.join(self.cache_path, "kernels.lock")):
            super().save_overload(sig, data)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """numba watches the kernel's own file alone; the kernels that it imports are compiled into it too."""
        imported = (value for value in self._py_func.__globals__.values() if hasattr(value, "py_func"))
        files = sorted({value.py_func.__code__.co_filename for value in imported})
        return super()._index_key(sig, codegen), tuple(map(os.path.getmtime, files))


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """``numba.njit(cache=True, **options)``, for functions of numbers and arrays."""

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher: Any = njit(**options)(function)
        dispatcher._cache = _Cache(function)
        return dispatcher

    return compiled
