"""The search for the few columns that explain a target.

It adds the best column that passes the guard while there is one, looks for interactions, and drops
any column that no longer passes beside the others.
"""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import log

import numpy as np

from catsieve import budgets, tuning
from catsieve.arrays import Ints, best_first
from catsieve.measures.class_weights import ClassWeights
from catsieve.measures.guard import Verdict
from catsieve.selection.pairs import PairSearch
from catsieve.selection.stage import Stage
from catsieve.selection.thinning import thinned
from catsieve.shaping.constraints import Shaping
from catsieve.shaping.screening import Look, Screen

logger = logging.getLogger("catsieve")


@dataclass(frozen=True)
class Settings:
    """What the user asked of the search. Columns are numbers in the schema.

    A `time` is among the `barred` columns, which are never chosen.
    """

    max_features: int | None = None
    k: int | None = None
    keep: tuple[int, ...] = ()
    class_weights: ClassWeights = "gk"
    pair_columns: int | None = None
    interactions: bool = True
    barred: tuple[int, ...] = ()
    time: int | None = None
    checks_dates: bool = True
    shaping: Shaping = field(default_factory=Shaping)


class Stepwise:
    """One search of one counter. `now` is where it stands."""

    def __init__(self, screen: Screen, settings: Settings) -> None:
        self.settings, self.now = settings, Stage.start(screen)
        self.pairs = PairSearch(screen, settings.pair_columns if settings.interactions else 0)
        self._limit = settings.k or settings.max_features or len(screen.counter.schema.names)
        self._dropped: set[int] = set()
        self._shortlist = np.empty(0, np.int64)
        self._tried_pairs: set[tuple[int, ...]] = set()
        self._was_too_small = False
        for column in settings.keep:
            stage = self.now.telling_apart([column])
            self.now = stage.adding(column, stage.test(column))

    def run(self) -> None:
        """Search until nothing changes."""
        self._add_singles(self._limit)
        first, done = self.now, set[int]()
        # The first columns need not be the best few, which only shows once later ones are in.
        most = self._limit + tuning.SPARE_COLUMNS
        if len(first.picks) == self._limit:
            self._add_singles(most)
        while (new := [one for one in self.now.picks if one not in done]) or self._add_pairs(
            most + tuning.SPARE_COLUMNS
        ):
            if not new:
                self._add_singles(most)
                continue
            done.update(new)
            logger.info("Looking for interactions among %d columns", len(done))
            before = self.now
            self.now = larger = before.with_tables(new, self.settings.interactions)
            self._drop_the_failing()
            for table in larger.fit.tables:  # others may take over a dropped column's interactions
                if not table.shape.columns <= self.now.picks.keys():
                    done -= table.shape.columns
            if self.now.fit is not before.fit:
                self._add_singles(most)
        if len(self.now.picks) > self._limit:
            self._return_to_limit(first)

    def go_on_without(self, columns: Iterable[int]) -> None:
        """Drop these columns for good, and look for others in their place."""
        for column in columns:
            self._dropped.add(column)
            self.now = self.now.without(column)
        self._add_singles(self._limit)

    @property
    def stop_reason(self) -> str:
        now = self.now
        if now.picks and now.fit.share_left < 1 / 50:
            return "the chosen columns determine the target"
        if not np.setdiff1d(now.screen.columns, list(now.picks)).size:
            return "there are no more columns to try"
        if len(now.picks) >= self._limit:
            return "the limit on the number of columns was reached"
        if self._was_too_small:
            return "the best remaining gain is too small to matter"
        return f"no {'other ' if now.picks else ''}column does better than chance"

    def _add_singles(self, most: int) -> None:
        """Keep adding the best column that passes, until there are so many."""
        while len(self.now.picks) < most:
            free = np.setdiff1d(self.now.screen.columns, [*self.now.picks, *self._dropped])
            shortlist = np.intersect1d(free, self._shortlist)
            is_dear = len(free) * self.now.screen.counter.schema.rows.used > budgets.SCREENED_CODES
            found = self._with_best(shortlist) if is_dear and len(shortlist) else None
            if not (found := found or self._with_best(free)):
                return
            self.now = thinned(found)
            name = found.screen.counter.schema.names[list(found.picks)[-1]]
            logger.info("Column %d: %r", len(found.picks), name)

    def _with_best(self, columns: Ints) -> Stage | None:
        """The stage with the first of some columns that passes, in the order of a quick look."""
        now, refusals, chances = self.now, 0, self._chances(self.now)
        look, slack = now.screen.look(now.fit, columns), -log(tuning.FALSE_ALARM_RATE)
        order, is_clear = best_first(look.worth), look.nats > log(chances) + slack
        self._shortlist = columns[order[look.nats[order] > slack][: budgets.SHORTLIST]]
        may_matter = look.nats + slack > tuning.ROUGH_SHARE * _least_gain(now)
        self._was_too_small = bool((is_clear & ~may_matter).any())
        for at in order[may_matter[order]].tolist():
            column = int(columns[at])
            stage = now.telling_apart([column])
            if stage.is_recode(column):
                continue
            found = stage.test(column).among(chances).gaining(look.nats[at])
            if self._passes(now, found):
                larger = stage.adding(column, found)
                return larger.noting(column, rivals=_displaced(look, at, larger))
            # Under a design, noise may look clear. That says nothing of the columns below it.
            refusals += found.p_value <= tuning.FALSE_ALARM_RATE or not is_clear[at]
            if refusals == tuning.MOST_REFUSALS:
                break
        return None

    def _add_pairs(self, most: int) -> bool:
        """Add columns that matter only with another, which may be there already. True if any do."""
        before, count = self.now, len(self.pairs.columns)
        if len(before.picks) >= most:
            return False
        chances = count * (count - 1) / 2 / tuning.PAIR_SHARE
        for views in self.pairs.best(before.picks, self._dropped):
            now, pair = self.now, tuple(view.column for view in views)
            new = [column for column in pair if column not in now.picks]
            if not 0 < len(new) <= most - len(now.picks) or pair in self._tried_pairs:
                continue
            self._tried_pairs.add(pair)
            stage = now.telling_apart(new)
            if any(map(stage.is_recode, new)):
                continue
            if self._passes(now, found := stage.test_table(views).among(chances)):
                self.now = stage.adding_pair(pair, found)
        return self.now is not before

    def _chances(self, stage: Stage) -> float:
        """The factor on the p-value of a stage's next column, by Benjamini and Hochberg's rule."""
        kept = len(self.settings.keep)
        count, found = max(len(stage.screen.columns) - kept, 1), len(stage.picks) - kept
        return (
            count
            / min(found + 1, tuning.MOST_EASING)
            / (1 - tuning.PAIR_SHARE * (len(self.pairs.columns) > 1))
        )

    def _passes(self, stage: Stage, found: Verdict) -> bool:
        """Whether a column beats chance, and gains enough to matter."""
        beats_chance = found.p_value <= tuning.FALSE_ALARM_RATE
        matters = found.gain > _least_gain(stage)
        self._was_too_small |= beats_chance and not matters
        return beats_chance and matters

    def _drop_the_failing(self) -> None:
        """Judge each column again, given all the others, if they have taken half of its gain."""
        costs = self._costs_of_dropping()
        for column in sorted(costs, key=costs.__getitem__):
            now = self.now
            # A column that is this dear to drop needs no test.
            dear = max(log(self._chances(now) / tuning.FALSE_ALARM_RATE), _least_gain(now))
            dear = min(dear / tuning.ROUGH_SHARE, now.picks[column].verdict.gain / 2)
            stands_in = now.stands_in(column)
            if not stands_in and now.fit.cost_of_dropping(column) >= dear:
                continue
            others = now.without(column)
            if not stands_in:
                lost = others.fit.cost - now.fit.cost
                found = others.test(column).among(self._chances(others)).gaining(lost)
                if lost >= dear or self._passes(others, found):
                    continue
            self._dropped.add(column)
            self.now = others

    def _return_to_limit(self, first: Stage) -> None:
        """Drop the columns that are missed least, unless the `first` ones would do better."""
        interactions = self.settings.interactions
        while len(self.now.picks) > self._limit:
            costs = self._costs_of_dropping()
            cheapest = sorted(costs, key=costs.__getitem__)[: tuning.SPARE_COLUMNS]
            self.now = min(map(self.now.without, cheapest), key=_expected_error)
        stages = [self.now] if self.now.picks.keys() == first.picks.keys() else [first, self.now]
        stages = [one.with_tables(list(one.picks), interactions) for one in stages]
        self.now = min(stages, key=_expected_error)

    def _costs_of_dropping(self) -> dict[int, float]:
        columns = [column for column in self.now.picks if column not in self.settings.keep]
        return {one: float(np.float32(self.now.fit.cost_of_dropping(one))) for one in columns}


def _least_gain(stage: Stage) -> float:
    """The gain that matters: a share of an average column's, as if there were a few more."""
    return tuning.COLUMN_SHARE * stage.fit.stake / (len(stage.picks) + 5)


def _displaced(look: Look, at: int, larger: Stage) -> list[int]:
    """The columns that lost half as much worth as the one at some place had, when it came in."""
    half = look.worth[at] / 2
    near = np.flatnonzero((look.worth > half) & (look.columns != look.columns[at]))
    after = larger.screen.look(larger.fit, look.columns[near])
    return list(after.columns[look.worth[near] - after.worth > half].tolist())


def _expected_error(stage: Stage) -> float:
    """The share of the squared errors that would be left on new rows, by Mallows's correction."""
    fit, sample = stage.fit, stage.fit.sample
    fields = sample.target.width * sample.target.free_share
    return float(
        np.float32((1 - sample.tau(fit.means)) * (1 + 2 * fit.freedom / fields / sample.all_rows))
    )
