"""What a column must show to be chosen: more than chance, and enough to matter."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import exp, log

import numpy as np

from catsieve import tuning
from catsieve.arrays import Flags, Floats, Ints, best_first
from catsieve.fitting.residuals import Residuals
from catsieve.fitting.samples import sample_of
from catsieve.measures.evidence import log_p_values
from catsieve.selection.screening import Look
from catsieve.selection.stage import Proof, Stage, Trial

# A column whose p-value within cells is above this gets no second look.
_LOG_HOPELESS = log(0.2)
# A column can show this many times its rough evidence, once it has its best shape and the chosen
# columns that resemble it have made room.
_HEADROOM = 4
_MOST_SWEEPS = 40


@dataclass(frozen=True)
class Lead:
    """A column that may pass, with the error that it should remove and its rough evidence."""

    column: int
    worth: float
    nats: float
    interacts: bool


@dataclass(frozen=True)
class Guard:
    """The test of a stage's next column, if noise has so many chances."""

    stage: Stage
    chances: float

    @classmethod
    def of_singles(cls, stage: Stage) -> Guard:
        """The guard for any one of the free columns."""
        free = len(stage.screen.columns) - len(stage.picks)
        return cls(stage, max(free, 1) / tuning.SINGLE_SHARE)

    @classmethod
    def of_pairs(cls, stage: Stage, columns: int) -> Guard:
        """The guard for any pair of so many columns."""
        return cls(stage, columns * (columns - 1) / 2 / tuning.PAIR_SHARE)

    def p_value(self, nats: float) -> float:
        """The chance of such evidence, allowing for all that was tried and all that was found."""
        evidence = np.array(nats)
        return exp(min(float(log_p_values(evidence) + self._log_chances(evidence)), 0))

    def matters(self, nats: float) -> bool:
        """Whether this much evidence is worth another column, beside the average one so far."""
        return nats > tuning.COLUMN_SHARE * self.stage.fit.stake / (len(self.stage.picks) + 5)

    def may_matter(self, lead: Lead) -> bool:
        """The same from rough evidence."""
        return self.matters(_HEADROOM * lead.nats)

    def trying(self, columns: Sequence[int], nats: float) -> Trial:
        """A trial of columns with this rough evidence.

        A trial is credited with all that the fit gains in it. So where the evidence is in doubt,
        the tables that are there first take all the steps that they have left.
        """
        if self.p_value(nats / _HEADROOM) > tuning.FALSE_ALARM_RATE:
            self.stage.fit.settle(_MOST_SWEEPS, resting=len(self.stage.fit.tables))
        return self.stage.trying(columns)

    def passes(self, proof: Proof) -> bool:
        """Whether fitted tables beat chance, and matter."""
        return self.p_value(proof.nats) <= tuning.FALSE_ALARM_RATE and self.matters(proof.gain)

    def is_sure(self, look: Look) -> Flags:
        """Which columns pass on the test within cells alone."""
        return look.log_p + log(self.chances) <= log(tuning.FALSE_ALARM_RATE)

    def leads(self, columns: Ints) -> Iterator[list[Lead]]:
        """The columns that may pass in each way that the target can be looked at, best first."""
        stage, kind = self.stage, self.stage.screen.counter.schema.kind
        has_trend = stage.fit.residuals[-1].lens.width == 1 and len(columns)
        if has_trend and kind != "scale":
            yield self._by_trend(columns)
        if kind != "quantity" or stage.cells is not None:
            yield self._by_class(columns)
        if has_trend and kind == "scale":
            yield self._by_trend(columns)

    def _by_trend(self, columns: Ints) -> list[Lead]:
        """Well-filled cells have a veto, which is as weak as they are less exact than the fit."""
        stage, screen = self.stage, self.stage.screen
        worth, nats = screen.beyond(stage.fit.residuals[-1], columns)
        places = np.flatnonzero(self.is_hopeful(nats))
        if stage.cells is not None and stage.picks and len(places):
            sample = sample_of(screen.counter, stage.cells.cells)
            means = sample.own_means
            noise = exp(max(2 * (sample.loss(means) - stage.fit.loss) / sample.rows.sum(), 0))
            cells = Residuals(sample, means, sample.lenses[-1])
            within = screen.beyond(cells, columns[places])[1]
            places = places[self.is_hopeful(within * noise)]
        places = places[best_first(worth[places])]
        return [Lead(int(columns[at]), float(worth[at]), float(nats[at]), False) for at in places]

    def is_hopeful(self, nats: Floats) -> Flags:
        """Whether so much rough evidence could beat chance."""
        most = _HEADROOM * nats
        return log_p_values(most) + self._log_chances(most) <= log(tuning.FALSE_ALARM_RATE)

    def _by_class(self, columns: Ints) -> list[Lead]:
        """Well-filled cells have a veto, and rank the columns."""
        stage, screen, look = self.stage, self.stage.screen, None
        if stage.cells is not None and len(columns):
            look = screen.within(stage.cells, columns)
            most = log(tuning.VETO_SLACK * self._most_ease / self.chances) + log(
                tuning.FALSE_ALARM_RATE
            )
            places = np.flatnonzero(look.log_p <= min(most, _LOG_HOPELESS))
            columns, look = columns[places], look[places]
        if not len(columns):
            return []
        worth, nats = screen.beyond(stage.fit.residuals[0], columns)
        hopeful, interacts = self.is_hopeful(nats), np.zeros(len(columns), bool)
        if look is not None:
            is_weak = (
                (screen.values[columns] > 2) | stage.is_thinning | screen.counter.schema.weighted
            )
            slack = log(tuning.VETO_SLACK) * is_weak
            hopeful &= look.log_p + self._log_chances(nats) - slack <= log(tuning.FALSE_ALARM_RATE)
            hopeful |= self.is_sure(look)
            worth, interacts = look.worth, self.is_sure(look) & (look.interaction > 0)
        return [
            Lead(int(columns[at]), float(worth[at]), float(nats[at]), bool(interacts[at]))
            for at in best_first(worth)
            if hopeful[at]
        ]

    @property
    def _most_ease(self) -> float:
        """That of a false discovery rate, but never so much that noise would often pass."""
        found = len(self.stage.picks)
        return min((found + 1) / tuning.SINGLE_SHARE, 1 / tuning.FALSE_ALARM_RATE) if found else 1

    def _log_chances(self, nats: Floats) -> Floats:
        gain = nats / max(tuning.EASING_SHARE * self.stage.fit.initial_loss, 1e-300)
        log_chances: Floats = np.log(self.chances / np.clip(gain, 1, self._most_ease))
        return log_chances
