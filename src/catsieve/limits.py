"""The largest inputs that catsieve takes."""

import os
from contextlib import suppress
from math import inf
from pathlib import Path

from catsieve.errors import LimitError

MOST_ROWS_IN_MEMORY = 2**31 - 1
MOST_COLUMNS = 1_000_000
MOST_CLASSES = 1_000
MOST_LABELS_IN_BATCHES = 10_000_000
# Past this, floats no longer count one by one.
MOST_COUNTED_ROWS = 2**53
# The measures take fourth powers of weights, which must not vanish.
WIDEST_WEIGHT_RATIO = 1e50

# How much of a large table is read at once.
MOST_BATCH_ROWS = 2**20
CHUNK_BYTES = 30 * 2**20  # the allocator reuses memory up to 32 MiB, and fresh pages are slow
# A table within this size stays in memory between passes.
MOST_BYTES_HELD = 2**30

# A search holds each row's class, and its cell under several sets of columns.
_WORKING_BYTES_A_ROW = 32
_USE_DASK = "Use fewer columns, or pass a Dask DataFrame, or --scheduler on the command line."


def check_limit(count: int, limit: int, what: str, advice: str) -> None:
    """Refuse an input that is past a limit."""
    if count > limit:
        raise LimitError(f"There are {count:,} {what}, and the limit is {limit:,}. {advice}")


def check_columns(columns: int) -> None:
    """Refuse a table that is too wide."""
    check_limit(columns, MOST_COLUMNS, "columns", "Pass fewer at a time.")


def check_rows(rows: int) -> None:
    """Refuse a table that is too long for one machine."""
    check_limit(rows, MOST_ROWS_IN_MEMORY, "rows for one machine", _USE_DASK)


def check_room(rows: int, bytes_a_row: int) -> None:
    """Refuse a coded table that this machine cannot hold."""
    check_rows(rows)
    needed, memory = rows * (bytes_a_row + _WORKING_BYTES_A_ROW), machine_memory()
    if needed > memory:
        raise LimitError(
            f"Even when coded, these {rows:,} rows need about {needed / 2**30:,.1f} GiB, and this "
            f"machine has {memory / 2**30:,.1f} GiB. {_USE_DASK}"
        )


def most_bytes_held() -> int:
    """The memory that may be spent to save reading a table again."""
    return int(min(MOST_BYTES_HELD, machine_memory() / 8))


def machine_memory() -> float:
    """The bytes of the machine, or of the container if it has fewer."""
    known = [inf]
    with suppress(AttributeError, ValueError):
        known.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):
        known.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(known)
