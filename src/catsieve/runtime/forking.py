"""Polars waits for ever in a process that was forked after its threads had started."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from catsieve.errors import CatsieveError

_POLARS_WORKER = re.compile(rb"polars-\d|async-executor")

_parent_ran_polars = False
_threads_are_lost = False


def check_polars_can_run() -> None:
    """Raise an error where Polars would hang."""
    if _threads_are_lost:
        raise CatsieveError(
            "This table needs Polars, which cannot run in a process that was forked after Polars "
            "had been used. Start workers with multiprocessing.get_context('spawn') or joblib."
        )


def _before_fork() -> None:
    global _parent_ran_polars
    _parent_ran_polars = False
    if "polars" in sys.modules:
        # Only Linux lists threads here, and only there does Python fork by default.
        with suppress(OSError):
            _parent_ran_polars = any(map(_is_polars_worker, Path("/proc/self/task").iterdir()))


def _is_polars_worker(thread: Path) -> bool:
    try:
        return bool(_POLARS_WORKER.match((thread / "comm").read_bytes()))
    except OSError:  # it has just ended
        return False


def _in_child() -> None:
    global _threads_are_lost
    _threads_are_lost |= _parent_ran_polars


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
