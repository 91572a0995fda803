"""Matrix products on the calling thread alone.

BLAS's threads wait for each other by spinning. Beside ours, or on a busy machine, a small product
then takes fifty times as long.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import Any


class _Limit:
    """The setting is the whole process's, so the first user makes it and the last undoes it."""

    def __init__(self) -> None:
        self.lock, self.users, self.undo = Lock(), 0, ExitStack()


_limit = _Limit()

if hasattr(os, "register_at_fork"):  # a thread that the child lacks may hold the lock
    os.register_at_fork(after_in_child=lambda: _Limit.__init__(_limit))


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread meanwhile."""
    with _limit.lock:
        if not _limit.users:
            _limit.undo.enter_context(_libraries().limit(limits=1))
        _limit.users += 1
    try:
        yield
    finally:
        with _limit.lock:
            _limit.users -= 1
            if not _limit.users:
                _limit.undo.close()
