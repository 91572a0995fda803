"""The search for the few columns that explain a target: add, revisit, prune."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from catsieve.arrays import Ints
from catsieve.binning.choice import Choice
from catsieve.counting.counter import Counter
from catsieve.measures.baseline import Baseline
from catsieve.measures.class_weights import ClassWeights, class_alphas, class_scales
from catsieve.measures.worth import best_first, first_best
from catsieve.selection import guard
from catsieve.selection.guard import Pick
from catsieve.selection.pairs import PairSearch
from catsieve.selection.screening import Screen

logger = logging.getLogger("catsieve")

DEFAULT_PAIR_COLUMNS = 128

_STEPS_APART = 2
_CLEARLY_BETTER = 1.02
_MOST_ROUNDS = 3
_MOST_RIVALS = 48
_FEWEST_ROWS_A_CELL = 3
_NEAR_EQUAL = 0.9
_STAND_IN = 0.7
# Cells that use up more than a tenth of the rows see too little to choose bins by.
_SEEN_SHARE_TO_BIN = 0.9


@dataclass(frozen=True)
class Settings:
    """What the user asked of the search. Columns are numbers in the schema."""

    max_features: int | None = None
    k: int | None = None
    keep: tuple[int, ...] = ()
    class_weights: ClassWeights = "gk"
    pair_columns: int = DEFAULT_PAIR_COLUMNS


def search_stepwise(counter: Counter, settings: Settings) -> Stepwise:
    """The finished search.

    When `max_features` cuts it short, the first columns can lead to a set that no single swap
    improves, though another is better. So it runs once more from elsewhere.
    """
    shares = counter.root.weight / counter.root.weight.sum()
    alphas = class_alphas(settings.class_weights, counter.schema.classes, shares)
    screen = Screen(counter, class_scales(alphas, shares))
    pairs = PairSearch(screen, settings.pair_columns)
    search = Stepwise(screen, pairs, settings)
    search.run()
    room = (settings.max_features or 0) - len(settings.keep)
    # One place short of the limit, a pair no longer fits.
    if room >= _STEPS_APART and len(search.picks) - len(settings.keep) >= room - 1:
        other = Stepwise(screen, pairs, settings)
        other.start_without(search.columns)
        other.run()
        if other.columns != search.columns and other.worth() > _CLEARLY_BETTER * search.worth():
            search = other
    search.sharpen_cuts()
    return search


class Stepwise:
    """One search of one counter."""

    def __init__(self, screen: Screen, pairs: PairSearch, settings: Settings) -> None:
        self.screen, self.pairs, self.settings = screen, pairs, settings
        self.counter, self.now = screen.counter, screen.start
        self.picks: list[Pick] = []
        self.stop_reason = ""
        self._barred: set[int] = set()
        for column in settings.keep:
            [choice] = screen.choose(self.now, [column])
            self._add(guard.judged(choice))

    @property
    def columns(self) -> set[int]:
        """The chosen columns."""
        return {pick.column for pick in self.picks}

    def start_without(self, columns: Iterable[int]) -> None:
        """Take the first steps without these columns, which may come in later."""
        self._barred = set(columns)
        self._add_while_worthwhile(len(self.picks) + _STEPS_APART)
        self._barred = set()

    def run(self) -> None:
        """Add columns and revisit them, until revisiting leaves the same ones."""
        most = self.settings.k or self.settings.max_features or len(self.counter.schema.names)
        for _ in range(_MOST_ROUNDS):
            self.stop_reason = self._add_while_worthwhile(most)
            if not self._revisit():
                return
        self.stop_reason = self._add_while_worthwhile(most)

    def worth(self) -> float:
        """The error that the picks should remove from new rows, each given those before it."""
        baseline, total = self.screen.start, 0.0
        for pick in self.picks:
            total += self.screen.choose(baseline, [pick.column])[0].worth
            baseline = self.screen.refined(baseline, pick.choice.binning.view)
        return total

    def sharpen_cuts(self) -> None:
        """Cut each column more finely if that pays beside the one other that it works best with.

        The predictor learns from pairs of columns, so it can use finer bins than all the cells
        together have the rows to justify. This ends the search: `now` keeps the coarser bins.
        """
        screen = self.screen
        cut = [pick.column for pick in self.picks if pick.choice.binning.could_be_finer]
        offers: dict[int, list[Choice]] = {column: [] for column in cut}
        for pick in self.picks:
            if others := [column for column in cut if column != pick.column]:
                beside = screen.refined(screen.start, pick.choice.binning.view)
                for choice in screen.choose(beside, others):
                    offers[choice.column].append(choice)
        for place, pick in enumerate(self.picks):
            if choices := offers.get(pick.column):
                best = choices[first_best(np.array([choice.worth for choice in choices]))]
                if best.binning.size > pick.choice.binning.size:
                    self.picks[place] = replace(pick, choice=best)

    def _free(self) -> Ints:
        taken = [*self.columns, *self._barred]
        return self.screen.columns[~np.isin(self.screen.columns, taken)]

    def _add(self, pick: Pick) -> None:
        self.picks.append(pick)
        self.now = self.screen.refined(self.now, pick.choice.binning.view)
        name = self.counter.schema.names[pick.column]
        logger.info("Column %d: %r, tau %.3f", len(self.picks), name, self.now.tau)

    def _add_while_worthwhile(self, most: int) -> str:
        """Keep adding the column or pair that is worth most, and say what stopped that."""
        while True:
            free, room = self._free(), most - len(self.picks)
            if self.now.error <= 1e-9 * self.now.initial:
                return "the chosen columns determine the target"
            if not len(free):
                return "there are no more columns to try"
            if room <= 0:
                return "the limit on the number of columns was reached"
            if len(self.now.cells) * _FEWEST_ROWS_A_CELL > self.counter.schema.rows.used:
                return "the cells have too few rows to split again"
            singles = self._best_singles(free, is_last=room == 1)
            options = [([pick], pick.choice.worth) for pick in singles]
            if room >= 2:
                bar = max((worth for _, worth in options), default=0.0)
                options += self.pairs.best(self.now, free, bar)
            if not options:
                return f"no {'other ' if self.picks else ''}column does better than chance"
            picks, worth = options[first_best(np.array([worth for _, worth in options]))]
            if not guard.matters(self.now, worth):
                return "the best remaining gain is too small to matter"
            if len(picks) == 1 and self._only_stands_in(picks[0], self.now):
                self._barred.add(picks[0].column)
                continue
            for pick in picks:
                self._add(pick)

    def _best_singles(self, free: Ints, is_last: bool) -> list[Pick]:
        """If most columns have looked like noise, they wait until the others have run out."""
        chances, promising = guard.chances_among_columns(len(free)), self.screen.promising(free)
        if not is_last and 0 < len(promising) < len(free) / 2:
            picks = self.screen.best(self.now, promising, chances)
            if any(guard.matters(self.now, pick.choice.worth) for pick in picks):
                return picks
        return self.screen.best(self.now, free, chances)

    def _only_stands_in(self, pick: Pick, given: Baseline) -> bool:
        """Whether a column merely supplies detail that a chosen one's bins leave out."""
        screen, most = self.screen, _STAND_IN * pick.choice.worth
        chosen = np.array(sorted(v.column for v in given.cells.views if v.merges_codes), np.int64)
        chosen = chosen[self.counter.schema.sizes[chosen] > 2]
        rough, _ = screen.scan(given, chosen)
        for finer in screen.choose(given, chosen[rough > most / 2].tolist()):
            if finer.worth > most:
                [left] = screen.choose(screen.refined(given, finer.binning.view), [pick.column])
                if left.worth < pick.choice.worth - most:
                    return True
        return False

    def _revisit(self) -> bool:
        """Given all the others, bin each column again, swap it or drop it. True if any left."""
        before = self.columns
        for pick in list(self.picks):
            place = [one.column for one in self.picks].index(pick.column)
            slot = [view.column for view in self.now.cells.views].index(pick.column)
            others = self.screen.baseline_of(self.counter.without(self.now.cells, slot))
            best = self._best_in_place_of(pick, others)
            if best is None:
                del self.picks[place]
                self._barred.add(pick.column)
                self.now = others
                continue
            self.picks[place] = best
            if _bins(best) != _bins(pick):
                self.now = self.screen.refined(others, best.choice.binning.view)
        return before != self.columns

    def _best_in_place_of(self, pick: Pick, others: Baseline) -> Pick | None:
        [own] = self.screen.choose(others, [pick.column])
        if own.worth <= 0 or others.seen_share < _SEEN_SHARE_TO_BIN:
            own = replace(own, binning=pick.choice.binning)
        if pick.column in self.settings.keep:
            return replace(pick, choice=own)
        # It beat all the candidates' chances once. To stay, it need only beat its own.
        options = [replace(pick, choice=own)] if guard.passing([own], 1) else []
        free = np.setdiff1d(self.screen.columns, list(self.columns), assume_unique=True)
        rivals = self.screen.promising(free)
        rivals = np.sort(rivals[best_first(self.screen.promise[rivals])[:_MOST_RIVALS]])
        chances = guard.chances_among_columns(len(free) + 1)
        bar = own.worth if options else 0
        options += [
            rival
            for rival in self.screen.best(others, rivals, chances, bar)
            if rival.choice.worth <= bar or not self._only_stands_in(rival, others)
        ]
        options = [one for one in options if guard.matters(others, one.choice.worth)]
        if not options:
            return None
        worths = np.array([one.choice.worth for one in options])
        best = first_best(worths)
        shares = np.minimum(worths / worths[best], 1)
        near = [at for at in best_first(shares) if at != best and shares[at] >= _NEAR_EQUAL]
        return replace(
            options[best], alternatives={options[at].column: float(shares[at]) for at in near}
        )


def _bins(pick: Pick) -> tuple[int, bytes]:
    return pick.column, pick.choice.binning.partition
