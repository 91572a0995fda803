"""When a column may enter a profile, and when it may stay: it must beat chance, and matter."""

from __future__ import annotations

from dataclasses import dataclass
from math import log

from catsieve import tuning
from catsieve.measures.guard import Verdict
from catsieve.selection.stage import Stage


@dataclass(frozen=True)
class Admission:
    """The standard of one search, in which so many columns are `kept` and so many are `paired`."""

    kept: int
    paired: int

    def chances(self, stage: Stage) -> float:
        """The factor on the p-value of a stage's next column, by Benjamini and Hochberg's rule."""
        candidates = max(len(stage.screen.columns) - self.kept, 1)
        easing = min(len(stage.picks) - self.kept + 1, tuning.MOST_EASING)
        return candidates / easing / (1 - tuning.PAIR_SHARE if self.paired > 1 else 1)

    @property
    def chances_of_pairs(self) -> float:
        """The factor on the p-value of a pair, by Bonferroni's bound."""
        return self.paired * (self.paired - 1) / 2 / tuning.PAIR_SHARE

    def clear_gain(self, stage: Stage) -> float:
        """About the evidence that one of so many columns needs to beat chance."""
        return log(self.chances(stage) / tuning.FALSE_ALARM_RATE)

    @staticmethod
    def least_gain(stage: Stage) -> float:
        """The gain that matters: a share of an average column's, as if there were five more."""
        return tuning.COLUMN_SHARE * stage.fit.stake / (len(stage.picks) + 5)

    @staticmethod
    def beats_chance(found: Verdict) -> bool:
        """Whether a verdict passes, once it has allowed for its chances."""
        return found.p_value <= tuning.FALSE_ALARM_RATE

    def admits(self, stage: Stage, found: Verdict) -> bool:
        """Whether a column with such a verdict may enter."""
        return self.beats_chance(found) and found.gain > self.least_gain(stage)

    def reviewed(self, stage: Stage, column: int) -> Stage:
        """The stage as it is, or without a pick that the others have made needless.

        A pick stays if it is still dear to drop, or else if it would be admitted again.
        """
        if stage.stands_in(column):
            return stage.without(column)
        dear = max(self.clear_gain(stage), self.least_gain(stage)) / tuning.ROUGH_SHARE
        dear = min(dear, stage.picks[column].verdict.gain / 2)
        if stage.fit.cost_of_dropping(column) >= dear:
            return stage
        # That was Wald's estimate, which is too low for a column that makes some rows certain.
        others = stage.without(column)
        lost = others.fit.cost - stage.fit.cost
        found = others.test(column).among(self.chances(others)).gaining(lost)
        return stage if lost >= dear or self.admits(others, found) else others
