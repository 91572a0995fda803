"""The search for the few columns that explain a target: add, revisit, look for interactions."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from math import inf

import numpy as np

from catsieve import tuning
from catsieve.arrays import Ints
from catsieve.fitting.interactions import add_tables
from catsieve.fitting.shaping import Shaping
from catsieve.measures.class_weights import ClassWeights
from catsieve.selection.guard import Guard, Lead
from catsieve.selection.pairs import PairSearch
from catsieve.selection.screening import Screen
from catsieve.selection.stage import Proof, Stage, Trial
from catsieve.selection.thinning import thinned

logger = logging.getLogger("catsieve")

DEFAULT_PAIR_COLUMNS = 128

_MOST_ROUNDS = 3
_NEAR_EQUAL = 0.9


@dataclass(frozen=True)
class Settings:
    """What the user asked of the search. Columns are numbers in the schema.

    A `time` is among the `barred` columns, which are never chosen.
    """

    max_features: int | None = None
    k: int | None = None
    keep: tuple[int, ...] = ()
    class_weights: ClassWeights = "gk"
    pair_columns: int = DEFAULT_PAIR_COLUMNS
    interactions: bool = True
    barred: tuple[int, ...] = ()
    time: int | None = None
    checks_dates: bool = True
    shaping: Shaping = field(default_factory=Shaping)


def search_stepwise(screen: Screen, pairs: PairSearch, settings: Settings) -> Stepwise:
    """The finished search.

    When `max_features` cuts it short, the first columns can lead to a set that no single swap
    improves, though another is better. So it runs once more from elsewhere.
    """
    search = Stepwise(screen, pairs, settings)
    search.run()
    room = (settings.max_features or 0) - len(settings.keep)
    # One place short of the limit, a pair no longer fits.
    if room >= 2 and len(search.now.picks) - len(settings.keep) >= room - 1:
        other = Stepwise(screen, pairs, settings)
        other.start_without(search.now.picks)
        other.run()
        is_other = other.now.picks.keys() != search.now.picks.keys()
        if is_other and other.now.on(screen).fit.cost() < search.now.on(screen).fit.cost() - 1:
            return other
    return search


class Stepwise:
    """One search of one counter."""

    def __init__(self, screen: Screen, pairs: PairSearch, settings: Settings) -> None:
        self.pairs, self.settings = pairs, settings
        self.now, self.stop_reason = Stage.start(screen), ""
        self._barred: set[int] = set()
        self._promising: set[int] = set()
        self._refused: dict[tuple[int, bool], float] = {}  # the rough evidence for another try
        self._tried_pairs: set[tuple[int, int]] = set()
        self._was_too_small = False
        for column in settings.keep:
            trial = self.now.trying([column])
            proof = trial.evidence()
            self.now = trial.accept(proof.gain, Guard(self.now, 1).p_value(proof.nats))

    @property
    def screen(self) -> Screen:
        return self.now.screen

    def start_without(self, columns: Iterable[int]) -> None:
        """Take two steps without these columns, which may come in later."""
        self._barred = set(columns)
        self._advance(len(self.now.picks) + 2)
        self._barred = set()

    def go_on_without(self, columns: Iterable[int]) -> None:
        """Drop these columns for good, and look for others in their place."""
        for column in columns:
            self._barred.add(column)
            self.now = self.now.without(column)
        self._advance(self._most)
        self.stop_reason = self._why_it_stopped(self._most)

    @property
    def _most(self) -> int:
        settings = self.settings
        return settings.k or settings.max_features or len(self.screen.counter.schema.names)

    def run(self) -> None:
        """Add columns and revisit them; then add interactions, and columns that these uncover."""
        most = self._most
        done: set[int] = set()
        for _ in range(_MOST_ROUNDS):
            self._advance(most)
            if not self._revisit():
                break
        else:
            self._advance(most)
        while new := self.now.picks.keys() - done:
            done |= new
            logger.info("Looking for interactions among %d columns", len(done))
            added = add_tables(self.now.fit, self.now.features, new, self.settings.interactions)
            if added and self.now.cells is None:  # the test within cells has allowed for them all
                self._advance(most)
        self.stop_reason = self._why_it_stopped(most)

    def _advance(self, most: int) -> None:
        """Keep adding the best column or pair. Columns that have looked like noise come last."""
        while (room := most - len(self.now.picks)) > 0 and len(free := self._free()):
            promising = np.array(sorted(self._promising.intersection(free.tolist())), np.int64)
            are_few = room > 1 and 0 < len(promising) < len(free) / 2
            self._was_too_small = False
            found = self._with_best(promising) if are_few else None
            if not (found := found or self._with_best(free) or self._with_pair(room)):
                return
            self.now = thinned(found)
            if self.now is not found:
                self._refused.clear()
            name = self.screen.counter.schema.names[list(found.picks)[-1]]
            logger.info("Column %d: %r", len(found.picks), name)

    def _free(self) -> Ints:
        is_free = np.ones(len(self.screen.values), bool)
        is_free[[*self.now.picks, *self._barred]] = False
        return self.screen.columns.compress(is_free[self.screen.columns])

    def _with_best(self, columns: Ints) -> Stage | None:
        guard = Guard.of_singles(self.now)
        for leads in guard.leads(columns):
            self._promising |= {lead.column for lead in leads}
            for lead in leads:
                if self._is_worth_trying(guard, lead) and (stage := self._with(guard, lead)):
                    return stage
        return None

    def _is_worth_trying(self, guard: Guard, lead: Lead) -> bool:
        """A column that was refused must look clearly better than it did then."""
        schema = self.screen.counter.schema
        if lead.interacts and not schema.design.has_groups:
            return True
        if lead.nats < self._refused.get((lead.column, lead.interacts), -inf):
            return False
        is_small = not lead.interacts and not guard.may_matter(lead)
        self._was_too_small |= is_small
        return not is_small

    def _with(self, guard: Guard, lead: Lead) -> Stage | None:
        trial, stage = guard.trying([lead.column], lead.nats), None
        if not trial.is_recode(lead.column):
            proof = trial.evidence()
            if lead.interacts and self.settings.interactions and not guard.passes(proof):
                trial.add_interaction()
                proof = trial.evidence()
            stage = self._accepted(guard, trial, proof)
        if stage is None and guard.stage is self.now:
            self._refused[lead.column, lead.interacts] = 1.5 * lead.nats
        return stage

    def _with_pair(self, room: int) -> Stage | None:
        """The stage with two columns that matter only together, of which one may be there."""
        now, screen = self.now, self.screen
        for views in self.pairs.standing_out if self.settings.interactions else ():
            pair = views[0].column, views[1].column
            new = [column for column in pair if column not in now.picks]
            if not 0 < len(new) <= room or pair in self._tried_pairs or self._barred & {*new}:
                continue
            self._tried_pairs.add(pair)
            guard = Guard.of_pairs(now, len(self.pairs.columns))
            if not guard.is_hopeful(np.array(nats := now.rough_evidence(views))):
                continue
            trial = guard.trying(new, nats)
            cells = now.split(now.cells, [trial.features[column] for column in new[:-1]])
            if cells is None or guard.is_sure(screen.within(cells, np.array(new[-1:])))[0]:
                trial.add_interaction(pair)
                if stage := self._accepted(guard, trial, trial.evidence(), pair):
                    return stage
        return None

    def _accepted(
        self, guard: Guard, trial: Trial, proof: Proof, pair: tuple[int, ...] = ()
    ) -> Stage | None:
        if guard.passes(proof):
            return trial.accept(proof.gain, guard.p_value(proof.nats), pair)
        self._was_too_small |= guard.p_value(proof.nats) <= tuning.FALSE_ALARM_RATE
        return None

    def _revisit(self) -> bool:
        """Given all the others, keep each column, swap it or drop it. True if any left."""
        before = list(self.now.picks)
        for column in before:
            rivals = self._promising & {*self._free().tolist()}
            if column not in self.settings.keep and self.now.may_give_way(column, sorted(rivals)):
                self.now = self._best_in_place_of(column, rivals)
        return before != list(self.now.picks)

    def _best_in_place_of(self, column: int, rivals: set[int]) -> Stage:
        now, others = self.now, self.now.without(column)
        # It beat all the candidates' chances once. To stay, it need only beat its own.
        looks = Guard(others, 1).leads(np.array(sorted({column, *rivals})))
        leads = next((some for some in looks if column in [lead.column for lead in some]), [])
        own = next((lead for lead in leads if lead.column == column), None)
        if own is None and (others.cells is not None or now.picks[column].partner is None):
            self._barred.add(column)
            return others
        if own is None:
            return now
        guard = Guard.of_singles(others)
        if leads[0].worth > 1.02 * abs(own.worth):
            for lead in chain.from_iterable(guard.leads(np.array([leads[0].column]))):
                if stage := self._with(guard, lead):
                    order = [lead.column if one == column else one for one in now.picks]
                    return replace(stage, picks={one: stage.picks[one] for one in order})
        alternatives = {
            lead.column: min(lead.worth / own.worth, 1.0)
            for lead in leads
            if lead is not own and lead.worth >= _NEAR_EQUAL * own.worth > 0
        }
        pick = replace(now.picks[column], alternatives=alternatives)
        return replace(now, picks=now.picks | {column: pick})

    def _why_it_stopped(self, most: int) -> str:
        now = self.now
        if now.picks and now.fit.share_left < 1 / 50:
            return "the chosen columns determine the target"
        if not np.setdiff1d(self.screen.columns, list(now.picks)).size:
            return "there are no more columns to try"
        if len(now.picks) >= most:
            return "the limit on the number of columns was reached"
        if self._was_too_small:
            return "the best remaining gain is too small to matter"
        return f"no {'other ' if now.picks else ''}column does better than chance"
