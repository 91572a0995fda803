"""The one thread pool on which kernels run."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from queue import Empty, SimpleQueue
from typing import TypeVar

from catsieve.errors import OptionError

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def thread_count(threads: int | None) -> int:
    """The number of threads to use: by default, every core that this process may run on."""
    if threads is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    if threads < 1:
        raise OptionError(f"threads must be at least 1, not {threads}. Omit it to use all cores.")
    return threads


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(None), thread_name_prefix="catsieve")


if hasattr(os, "register_at_fork"):  # a forked child inherits the pool but not its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def parallel_map(
    function: Callable[[Item], Answer], items: Sequence[Item], threads: int
) -> list[Answer]:
    """Apply a function to each item, and return the answers in order.

    The caller works too, so nested and concurrent calls cannot deadlock on a full pool.
    """
    if threads == 1 or len(items) < 2:
        return [function(item) for item in items]
    waiting: SimpleQueue[int] = SimpleQueue()
    for position in range(len(items)):
        waiting.put(position)
    answers: dict[int, Answer] = {}
    failures: dict[int, Exception] = {}
    abandoned = False

    def work() -> None:
        while not (abandoned or failures):
            try:
                position = waiting.get_nowait()
            except Empty:
                return
            try:
                answers[position] = function(items[position])
            except Exception as failure:
                failures[position] = failure

    others = [_pool().submit(work) for _ in range(min(threads, len(items)) - 1)]
    try:
        work()
    finally:
        abandoned = True  # on Ctrl-C, the others finish their present item and stop
        wait([other for other in others if not other.cancel()])
    if failures:
        raise failures[min(failures)]
    return [answers[position] for position in range(len(items))]
