"""A `dask.distributed` cluster as the workers of a table.

Nothing is ever scattered: all that a worker holds comes from a task, which Dask can run again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from catsieve.errors import DataError, LimitError, OptionError
from catsieve.runtime.extras import import_extra
from catsieve.runtime.workers import Answer, Merge, Workers

BRANCHES = 8  # answers that one task merges
_SECONDS_TO_CONNECT = 10


class DaskWorkers(Workers):
    """Turns steps into tasks. An item may be a future or a task, or a tuple that holds some."""

    def __init__(self, client: Any) -> None:
        self.client = client

    @classmethod
    def current(cls) -> DaskWorkers:
        """The workers of the user's client."""
        distributed = import_extra("distributed", "dask", "A Dask table")
        try:
            return cls(distributed.get_client())
        except ValueError:
            raise OptionError(
                "A Dask table needs a client. Start one with dask.distributed.Client(), or pass "
                "the path of its files, which one machine reads in batches."
            ) from None

    @classmethod
    @contextmanager
    def at(cls, address: str) -> Iterator[DaskWorkers]:
        """The workers of the scheduler at an address."""
        distributed = import_extra("distributed", "dask", "--scheduler")
        try:
            client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
        except (OSError, ValueError) as error:
            raise OptionError(
                f"No Dask scheduler answers at {address!r} ({error}). "
                "Check the address, which looks like tcp://host:8786."
            ) from error
        with client:
            yield cls(client)

    def map(self, step: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        from dask import delayed

        task = delayed(step, pure=False)
        return [task(item) for item in items]

    def reduce(
        self, step: Callable[[Any], Answer], items: Iterable[Any], merge: Merge[Answer]
    ) -> Answer:
        answer: Answer = self.fetch([self.tree(self.map(step, items), merge)])[0]
        return answer

    def tree(self, tasks: Sequence[Any], merge: Merge[Any]) -> Any:
        """The task that merges the others' answers, a few neighbours at a time."""
        while len(tasks) > 1:
            starts = range(0, len(tasks), BRANCHES)
            tasks = self.map(merge, [list(tasks[start : start + BRANCHES]) for start in starts])
        return tasks[0]

    def keep(self, tasks: Sequence[Any], **placement: Any) -> list[Any]:
        """Start some tasks. Their answers stay on the workers while these futures live."""
        if self.client.status != "running":
            raise DataError(
                "The Dask client that held this table is closed. Ask a profile for held_out_tau "
                "and its predictor, or save it, before closing the client."
            )
        return list(self.client.compute(list(tasks), **placement))

    def fetch(self, tasks: Sequence[Any]) -> list[Any]:
        """The answers of some tasks. Nothing else reaches the client."""
        from distributed import KilledWorker

        try:
            return list(self.client.gather(self.keep(tasks)))
        except KilledWorker as error:
            raise LimitError(
                "One task killed several workers in turn, most likely for lack of memory. "
                "Use smaller partitions, fewer columns or larger workers."
            ) from error

    def threads(self) -> list[str]:
        """The address of the worker behind each thread, with one worker's threads far apart."""
        counts = self.client.nthreads()
        rounds = range(max(counts.values(), default=0))
        return [address for turn in rounds for address in sorted(counts) if turn < counts[address]]
