"""Where the batches of a table are worked on."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import add
from typing import Any, TypeVar

Answer = TypeVar("Answer")
Merge = Callable[[list[Answer]], Answer]


class Workers:
    """This process, one item at a time. `DaskWorkers` overrides every method."""

    def map(self, step: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
        """Each item's answer, not yet computed."""
        return map(step, items)

    def reduce(
        self, step: Callable[[Any], Answer], items: Iterable[Any], merge: Merge[Answer]
    ) -> Answer:
        """The answers of at least one item, merged with their neighbours until one is left."""
        return reduce(lambda early, late: merge([early, late]), map(step, items))

    def keep(self, tasks: Sequence[Any]) -> list[Any]:
        """Compute what `map` gave, and hold the answers for later steps."""
        return list(tasks)


HERE = Workers()


def add_up(answers: list[Any]) -> Any:
    """The merge for numbers, arrays and lists."""
    return reduce(add, answers)
