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
from catsieve.selection.admission import Admission
from catsieve.selection.limiting import within_limit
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
        self._admission = Admission(len(settings.keep), len(self.pairs.columns))
        self._dropped: set[int] = set()
        self._shortlist = np.empty(0, np.int64)
        self._tried_pairs: set[tuple[int, ...]] = set()
        self._was_too_small = False
        for column in settings.keep:
            stage = self.now.telling_apart([column])
            self.now = stage.adding(column, stage.test(column))

    def run(self) -> None:
        """Search until nothing changes."""
        settings, limit = self.settings, self._limit
        self._add_singles(limit)
        first, revised = self.now, set[int]()
        # The first columns need not be the best few, which only shows once later ones are in.
        most = limit + tuning.SPARE_COLUMNS
        if len(first.picks) == limit:
            self._add_singles(most)
        while True:
            before = self.now
            if new := [column for column in before.picks if column not in revised]:
                revised = {*before.picks} - self._revise(new)
            elif not self._add_pairs(most + tuning.SPARE_COLUMNS):
                break
            if self.now.fit is not before.fit:
                self._add_singles(most)
        if len(self.now.picks) > limit:
            self.now = within_limit(self.now, first, limit, settings.keep, settings.interactions)

    def go_on_without(self, columns: Iterable[int]) -> None:
        """Drop these columns for good, and look for others in their place."""
        for column in columns:
            self._dropped.add(column)
            self.now = self.now.without(column)
        self._add_singles(self._limit)

    @property
    def stop_reason(self) -> str:
        now = self.now
        is_free = not any(map(self.settings.shaping.restrains, now.picks))
        if now.picks and is_free and now.fit.share_left < 1 / 50:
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
        now, admission, refusals = self.now, self._admission, 0
        look, slack = now.screen.look(now.fit, columns), -log(tuning.FALSE_ALARM_RATE)
        order, is_clear = best_first(look.worth), look.nats > admission.clear_gain(now)
        self._shortlist = columns[order[look.nats[order] > slack][: budgets.SHORTLIST]]
        may_matter = look.nats + slack > tuning.ROUGH_SHARE * admission.least_gain(now)
        self._was_too_small = bool((is_clear & ~may_matter).any())
        for at in order[may_matter[order]].tolist():
            column = int(columns[at])
            stage = now.telling_apart([column])
            if stage.is_recode(column):
                continue
            found = stage.test(column).among(admission.chances(now)).gaining(look.nats[at])
            if self._admits(found):
                larger = stage.adding(column, found)
                return larger.noting(column, rivals=_displaced(look, at, larger))
            # Under a design, noise may look clear. That says nothing of the columns below it.
            refusals += admission.beats_chance(found) or not is_clear[at]
            if refusals == tuning.MOST_REFUSALS:
                break
        return None

    def _add_pairs(self, most: int) -> bool:
        """Add columns that matter only with another, which may be there already. True if any do."""
        before, chances = self.now, self._admission.chances_of_pairs
        if len(before.picks) >= most:
            return False
        for views in self.pairs.best(before.picks, self._dropped):
            now, pair = self.now, tuple(view.column for view in views)
            new = [column for column in pair if column not in now.picks]
            if not 0 < len(new) <= most - len(now.picks) or pair in self._tried_pairs:
                continue
            self._tried_pairs.add(pair)
            stage = now.telling_apart(new)
            if any(map(stage.is_recode, new)):
                continue
            if self._admits(found := stage.test_table(views).among(chances)):
                self.now = stage.adding_pair(pair, found)
        return self.now is not before

    def _admits(self, found: Verdict) -> bool:
        is_admitted = self._admission.admits(self.now, found)
        self._was_too_small |= self._admission.beats_chance(found) and not is_admitted
        return is_admitted

    def _revise(self, new: list[int]) -> set[int]:
        """Add the new columns' interactions and review every pick.

        It gives the columns that shared a table with one that was dropped.
        """
        logger.info("Looking for interactions among %d columns", len(self.now.picks))
        self.now = larger = self.now.with_tables(new, self.settings.interactions)
        for column in larger.cheapest_first(self.settings.keep):
            self.now = self._admission.reviewed(self.now, column)
        dropped = larger.picks.keys() - self.now.picks.keys()
        self._dropped |= dropped
        sets = (table.shape.columns for table in larger.fit.tables)
        return {column for columns in sets if columns & dropped for column in columns}


def _displaced(look: Look, at: int, larger: Stage) -> list[int]:
    """The columns that lost half as much worth as the one at some place had, when it came in."""
    half = look.worth[at] / 2
    near = np.flatnonzero((look.worth > half) & (look.columns != look.columns[at]))
    after = larger.screen.look(larger.fit, look.columns[near])
    return list(after.columns[look.worth[near] - after.worth > half].tolist())
