"""What a profile needs its training rows for: its predictor, and its held-out figure."""

import logging
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np

from catsieve.counting.counter import Counter
from catsieve.counting.folds import Fold
from catsieve.errors import DataError
from catsieve.model.predictor import Predictor
from catsieve.model.scoring import Score
from catsieve.selection.outcome import Outcome, search_columns
from catsieve.selection.stepwise import Settings

logger = logging.getLogger("catsieve")

# A small table misses the rows that are held out, so it holds out fewer at a time.
_SMALL_TABLE = 5_000
# Folds are scored until they add up to this many rows.
_ENOUGH_ROWS = 20_000
_MOST_DEALS = 16


@dataclass(frozen=True)
class Training:
    """The coded rows, and how they were searched. `grouped` if rows belong to groups."""

    counter: Counter
    settings: Settings
    outcome: Outcome
    seed: int
    grouped: bool

    def predictor(self) -> Predictor:
        """The predictor on all the rows."""
        return _fit(self.counter, self.outcome)

    def held_out(self) -> tuple[float, float]:
        """Held-out tau and its standard error."""
        # A few groups may all land in one fold, and are then dealt again.
        deals = (self._scores(seed) for seed in range(self.seed, self.seed + _MOST_DEALS))
        if not (scores := next(filter(None, deals), None)):
            raise DataError("All rows are in one group, so none can be held out. Check groups.")
        total = sum(scores, Score())
        if not self.grouped or not total.shares:
            return total.tau, total.standard_error
        # What rows of one group have in common only shows in the spread between folds.
        misses = np.array([one.model - (1 - total.tau) * one.shares for one in scores])
        between = sqrt(len(misses) * misses.var(ddof=1)) / total.shares
        return total.tau, max(between, total.standard_error)

    def _scores(self, seed: int) -> list[Score]:
        """The score of each fold that has rows on both sides."""
        rows = self.counter.schema.rows.used
        folds = 10 if rows < _SMALL_TABLE else 5
        scored = folds if self.grouped else min(ceil(_ENOUGH_ROWS * folds / rows), folds)
        scores = []
        for number in range(scored):
            logger.info("Checking on held-out rows: part %d of %d", number + 1, scored)
            fitting, held = self.counter.split(Fold(number, folds, seed))
            if fitting.root.weight.any() and held.root.weight.any():
                scores.append(self._score(fitting, held))
        return scores

    def _score(self, fitting: Counter, held: Counter) -> Score:
        outcome = search_columns(fitting, self.settings)
        cells = held.cells(outcome.views)
        probabilities = _fit(fitting, outcome).probabilities(cells.keys)[cells.states.cell]
        shares = fitting.root.weight / fitting.root.weight.sum()
        klass = cells.states.klass
        return Score.of(probabilities, shares, outcome.scales, klass, cells.weight, cells.square)


def _fit(counter: Counter, outcome: Outcome) -> Predictor:
    return Predictor.fit(counter.cells(outcome.views), outcome.rules, keep_cells=not outcome.filled)
