"""The reduct of least cost, with proof.

Two methods share the difference sets. The walk is fast where the sets are wide, as in most
tables. Integer programming is far better where they are narrow, but it is slow to start, so it
waits until the walk has stalled. Work is measured in steps, never in seconds, so that the answer
does not depend on the machine's speed.
"""

import math

from catsieve.reduction.counting.seam import UnsettledCells
from catsieve.reduction.exact.clock import Clock
from catsieve.reduction.exact.differences import Explorer
from catsieve.reduction.exact.programming import hit_cheaply
from catsieve.reduction.greedy import Greedy

# A sum of costs is lower only if it is lower by more than its rounding.
_JUST_UNDER = 1 - 1e-13
_PAUSES_IN_A_STALL = 16
_WIDEST_MEAN_SET = 6
_MOST_MEMBERS = 2_000


class Cheapest:
    """Looks for the columns of least cost that make some cells meet a goal.

    Attributes:
        columns: The best found, at first those passed in.
        lower_bound: A cost that no answer is under.
    """

    def __init__(self, cells: UnsettledCells, greedy: Greedy, columns: list[int]) -> None:
        self._cells, self._greedy, self._costs = cells, greedy, greedy.costs
        self._clock = Clock()
        self._paid: float | None = None
        self._explorer = Explorer(cells, greedy.goal, greedy.costs)
        self._failures = 0
        self.columns = columns
        self.lower_bound = float(self._costs[self._costs > 0].min()) if columns else 0.0

    @property
    def is_proven(self) -> bool:
        """Whether nothing costs less than `columns`."""
        return self.lower_bound >= self._to_beat

    def search(self, clock: Clock, paid: float | None = None) -> None:
        """Go on until the best is proven or the time is up.

        Progress is reported if the cost already `paid`, for the columns of the cells, is given.
        """
        self._clock, self._paid = clock, paid
        self._walk(_PAUSES_IN_A_STALL)
        self._program()
        self._walk(math.inf)

    @property
    def _to_beat(self) -> float:
        return self._cost(self.columns) * _JUST_UNDER

    def _is_over(self) -> bool:
        """Whether to stop. If not, this is the moment for any news."""
        if self.is_proven or not self._clock.left:
            return True
        if self._paid is not None and self._clock.is_news_due:
            best, least = self._paid + self._cost(self.columns), self._paid + self.lower_bound
            if (self._costs == 1).all():
                self._clock.tell(f"the smallest reduct has {least:.0f} to {best:.0f} columns")
            else:
                self._clock.tell(f"the cheapest reduct costs {least:,.6g} to {best:,.6g}")
        return False

    def _cost(self, columns: list[int]) -> float:
        return math.fsum(self._costs[columns])

    def _walk(self, pauses: float) -> None:
        """Raise a ceiling on the cost by about a column a round. Each round proves a bound."""
        while not self._is_over():
            ceiling = self.lower_bound + self._cost(self.columns) / len(self.columns)
            for chosen, is_met in self._explorer.walk(min(ceiling, self._to_beat)):
                if chosen:
                    self._consider(chosen, is_met)
                    self._explorer.tree.ceiling = min(ceiling, self._to_beat)
                pauses -= not chosen
                if pauses < 0 or self._is_over():
                    return
            self._raise_bound(ceiling)

    def _program(self) -> None:
        """Hit the known sets at least cost, and test the answer, for as long as that is easy."""
        tree = self._explorer.tree
        while not self._is_over():
            sets, members = tree.size()
            if members > min(_WIDEST_MEAN_SET * sets, _MOST_MEMBERS):
                return
            seconds = self._clock.left
            chosen, is_least = hit_cheaply(tree.matrix(), self._costs, self._to_beat, seconds)
            self._explorer.test(chosen)
            self._offer(self._greedy.complete(self._cells, chosen).needed)
            if not is_least:
                return
            self._raise_bound(self._cost(chosen))

    def _consider(self, chosen: list[int], is_met: bool) -> None:
        """Mending a failure now and then improves the answer that a time limit would get."""
        self._failures += not is_met
        if is_met:
            self._offer(chosen)
        elif math.isqrt(self._failures) ** 2 == self._failures:
            self._offer(self._greedy.complete(self._cells, chosen).needed)

    def _offer(self, columns: list[int]) -> None:
        if self._cost(columns) < self._to_beat:
            self.columns = columns

    def _raise_bound(self, bound: float) -> None:
        self.lower_bound = max(bound, self.lower_bound)
