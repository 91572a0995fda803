"""Every reduct, one at a time."""

import math
from collections.abc import Iterator

import numpy as np

from catsieve.reduction.counting.seam import Impurity, UnsettledCells
from catsieve.reduction.exact.cheapest import Cheapest
from catsieve.reduction.exact.clock import Clock
from catsieve.reduction.exact.differences import Explorer
from catsieve.reduction.goal import Goal
from catsieve.reduction.greedy import Greedy

# Bounds need a search of their own. Before each piece of news it gets this share of the time used.
_TIME_FOR_BOUNDS = 0.1
_MOST_SECONDS_FOR_BOUNDS = 5.0


class Listing:
    """Gives each reduct of at most `max_size` columns, until the clock runs out.

    Attributes:
        found: How many have been given.
        is_complete: Whether those are all.
    """

    def __init__(
        self, root: UnsettledCells, impurity: Impurity, columns: int, max_size: float, clock: Clock
    ) -> None:
        self._root, self._max_size, self._clock = root, max_size, clock
        self._greedy = Greedy(Goal(), impurity, np.ones(columns))
        self._smallest: Cheapest | None = None
        self.found, self.is_complete = 0, False

    def __iter__(self) -> Iterator[list[int]]:
        clock, goal, costs = self._clock, self._greedy.goal, self._greedy.costs
        core = goal.core(self._root, range(len(costs)))
        cells = self._root.refine(core)
        for chosen, is_met in Explorer(cells, goal, costs).walk(self._max_size + 1 - len(core)):
            if is_met:
                self.found += 1
                before = clock.elapsed
                yield sorted(core + chosen)
                clock.skip(clock.elapsed - before)
            if not clock.left:
                return
            if clock.is_news_due:
                least, most = (len(core) + bound for bound in self._bounds(cells))
                if least > self._max_size:
                    break
                size = least if least == most else f"{least} to {most}"
                clock.tell(f"reducts listed: {self.found:,}; the smallest has {size} columns")
        self.is_complete = True

    def _bounds(self, cells: UnsettledCells) -> tuple[int, int]:
        """The fewest and the most columns that the smallest reduct may add to the core."""
        if self._smallest is None:
            self._smallest = Cheapest(cells, self._greedy, self._greedy.complete(cells).needed)
        seconds = min(self._clock.elapsed * _TIME_FOR_BOUNDS, _MOST_SECONDS_FOR_BOUNDS)
        self._smallest.search(Clock(min(seconds, self._clock.left)))
        return math.ceil(self._smallest.lower_bound), len(self._smallest.columns)
