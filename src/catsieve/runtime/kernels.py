"""Numba kernels: serial, free of the GIL, and cached on disk where a folder is writable.

Numba's cache does not notice an edit to a callee in another file, so a kernel calls only
kernels of its own file.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """Numba's own fails a call if the disk is full, or if an upgrade has moved a type."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except (ImportError, AttributeError):  # the index is unpickled before its age is checked
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError, ImportError, AttributeError):
            super().save_overload(signature, result)


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls."""
    compiled = numba.njit(function, **_OPTIONS, **options)
    with suppress(RuntimeError):  # no folder is writable
        if not numba.config.DISABLE_JIT:
            compiled._cache = _ForgivingCache(function)
    return cast(Function, compiled)


def summing_kernel(function: Function) -> Function:
    """Compile a kernel whose sums may be taken in any order, which lets them vectorise."""
    return kernel(function, fastmath={"reassoc", "nsz"})


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and that is cached as part of them."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


def inlined(function: Function) -> Function:
    """A helper whose call costs nothing: it counts no references, so it may make no array."""
    options = {"no_cpython_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(Function, numba.njit(function, **options, **_OPTIONS))


@cache
def _announce_compiling() -> None:
    logging.getLogger("catsieve").warning(
        "catsieve is compiling its kernels for this machine. Later runs reuse them."
    )


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("catsieve."):
            _announce_compiling()

    def on_end(self, ended: Any) -> None:
        """Numba requires both halves of a listener."""


event.register("numba:compile", _CompileListener())
