"""A quick look at every candidate, so that only the promising ones are binned with care."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import log

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.binning.choice import Choice, Chooser
from catsieve.coding.codes import Ordered
from catsieve.counting.counter import Counter, Score
from catsieve.counting.counts import Cells, Tables, View
from catsieve.counting.pairs.reuse import PairCounts
from catsieve.measures.baseline import Baseline
from catsieve.measures.gain import Gains, binned_gains, level_gains
from catsieve.measures.worth import best_first, expected_worth, log_p_values
from catsieve.runtime.threads import parallel_map
from catsieve.selection import guard

_COARSE_BINS = 8
# Columns are binned so many at a time, and only if they look this good beside the best.
_SHORTLIST = 6
_CONTENDING_SHARE = 0.5
# Below this, Python's own work outweighs the kernels', and threads only queue for the GIL.
_ROWS_WORTH_THREADS = 100_000


class Screen:
    """Scores columns as they are and, if they have many ordered levels, in a few even bins.

    Attributes:
        columns: The candidates, which are the columns that vary.
        start: The baseline of no columns.
        promise: The most that each column has seemed worth where it looked like more than noise.
    """

    def __init__(self, counter: Counter, scales: Floats) -> None:
        self.counter, self.scales = counter, scales
        codings, sizes = counter.schema.codings, counter.schema.sizes
        self.columns = np.flatnonzero(sizes > 1)
        self.start = self.baseline_of(counter.root)
        self.promise = np.full(len(sizes), -np.inf)
        self._pair_counts: PairCounts | None = None
        self._choices: dict[frozenset[tuple[int, bytes]], dict[int, Choice]] = {}
        self._coarse = {
            column: _even_steps(coding)
            for column in np.flatnonzero(sizes > _COARSE_BINS).tolist()
            if isinstance(coding := codings[column], Ordered)
        }

    def baseline_of(self, cells: Cells) -> Baseline:
        """Cells as a baseline, under this search's class weights."""
        return Baseline.of(cells, self.scales, self.counter.schema.weighted)

    def refined(self, baseline: Baseline, view: View) -> Baseline:
        """A baseline with one more view."""
        return self.baseline_of(self.counter.refine(baseline.cells, view))

    @cached_property
    def alone(self) -> tuple[Floats, Floats]:
        """The rough worth and log p-value of each of `columns` on its own."""
        return self._scan(self.start, self.columns)

    def scan(self, baseline: Baseline, columns: Ints) -> tuple[Floats, Floats]:
        """Each column's rough worth and log p-value."""
        if baseline.cells is not self.counter.root:
            return self._scan(baseline, columns)
        places = np.searchsorted(self.columns, columns)
        return self.alone[0][places], self.alone[1][places]

    def best(
        self, baseline: Baseline, columns: Ints, chances: float, bar: float = 0
    ) -> list[guard.Pick]:
        """The columns that beat chance, of those that may be best and may reach `bar`."""
        worth, log_p = self.scan(baseline, columns)
        # A good binning can pass where these rough ones are 20 times too likely to.
        hopeful = np.flatnonzero(log_p < -log(max(chances, 5)))
        np.maximum.at(self.promise, columns[hopeful], worth[hopeful])
        hopeful = hopeful[best_first(worth[hopeful])]
        hopeful = hopeful[worth[hopeful] >= _CONTENDING_SHARE * bar]
        choices: list[Choice] = []
        picks: list[guard.Pick] = []
        while len(hopeful) and not any(guard.matters(baseline, one.choice.worth) for one in picks):
            contending = worth[hopeful[:_SHORTLIST]] >= _CONTENDING_SHARE * worth[hopeful[0]]
            some, hopeful = np.split(hopeful, [np.count_nonzero(contending)])
            choices += self.choose(baseline, columns[some].tolist())
            picks = guard.passing(choices, chances)
            if picks and len(hopeful) and not guard.matters(baseline, 2 * worth[hopeful[0]]):
                break
        return picks

    def promising(self, columns: Ints) -> Ints:
        """Those of the columns that have looked like more than noise at some point."""
        return columns.compress(np.isfinite(self.promise[columns]))

    def choose(self, baseline: Baseline, columns: Sequence[int]) -> list[Choice]:
        """The best binning of each column."""
        counter = self.counter
        # Revisits and second starts come back to the same cells, perhaps in another order.
        known = self._choices.setdefault(frozenset(map(_identity, baseline.cells.views)), {})
        new = np.array([column for column in columns if column not in known], np.int64)
        batches = self._count(baseline.cells, new, lambda tables: tables) if len(new) else []

        def choose(table: Tables) -> Choice:
            return Chooser(baseline, table, counter.schema.codings[table.columns[0]]).best()

        threads = counter.threads if counter.schema.rows.used >= _ROWS_WORTH_THREADS else 1
        tables = [one for batch in batches for one in batch.each()]
        known |= {choice.column: choice for choice in parallel_map(choose, tables, threads)}
        return [known[column] for column in columns]

    def cross(self, views: Sequence[View]) -> Floats:
        """The counts of all pairs of some views, which later scans may draw on."""
        counts = self.counter.cross(views)
        if not self.counter.schema.weighted:
            self._pair_counts = PairCounts(views, counts)
        return counts

    def _count(self, cells: Cells, columns: Ints, score: Callable[[Tables], Score]) -> list[Score]:
        known = self._pair_counts and self._pair_counts.tables(cells, columns)
        return [score(known)] if known else self.counter.scan(cells, columns, score)

    def _scan(self, baseline: Baseline, columns: Ints) -> tuple[Floats, Floats]:
        sizes, lookups = self.counter.schema.sizes, self._coarse
        has_coarse = np.isin(np.arange(len(sizes)), list(lookups))

        def score(tables: Tables) -> tuple[Gains, Gains]:
            gains = level_gains(baseline, tables, sizes[tables.columns])
            places = np.flatnonzero(has_coarse[tables.columns])
            coarse = [lookups[column] for column in tables.columns[places].tolist()]
            if not coarse:
                return gains, gains[places]
            return gains, binned_gains(baseline, tables, places, coarse)

        def judge(batches: list[Gains]) -> tuple[Floats, Floats]:
            gains = Gains.join(batches)
            stands_out = np.zeros(len(gains.values), bool)
            for test in (gains.cellwise, gains.pooled):
                stands_out |= test.excess > test.deviation
            log_p = np.zeros(len(stands_out))  # tails are slow, and most columns need none
            log_p[stands_out] = log_p_values(gains[stands_out], baseline)
            # Hopefully, binning will take away half of the optimism.
            return expected_worth(gains, baseline, gains.pooled.mean), log_p

        scored = self._count(baseline.cells, columns, score)
        worth, log_p = judge([fine for fine, _ in scored])
        if (places := has_coarse[columns]).any():
            coarse_worth, coarse_log_p = judge([coarse for _, coarse in scored])
            worth[places] = np.maximum(worth[places], coarse_worth)
            log_p[places] = np.minimum(log_p[places], coarse_log_p)
        return worth, log_p


def _identity(view: View) -> tuple[int, bytes]:
    return view.column, b"" if view.lookup is None else view.lookup.tobytes()


def _even_steps(coding: Ordered) -> Ints:
    """Runs of equally many codes. Pre-bins hold about equal rows, so these do too."""
    steps = np.arange(len(coding.low)) * _COARSE_BINS // len(coding.low)
    return np.append(steps, np.full(int(coding.has_missing), _COARSE_BINS))
