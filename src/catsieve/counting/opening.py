"""The right counter for whatever the user passed."""

from typing import Any

from catsieve.counting.counter import Counter
from catsieve.counting.local import LocalCounter
from catsieve.runtime.threads import thread_count
from catsieve.table.prepare import prepare
from catsieve.table.request import Request


def open_counter(data: Any, request: Request) -> Counter:
    """Code a table, and return the counter that holds it."""
    schema, rows = prepare(data, request)
    return LocalCounter.of(schema, rows, thread_count(request.threads))
