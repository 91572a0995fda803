"""What a column must show to be chosen: more than chance, and enough to matter."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import exp, log

from catsieve.binning.choice import Choice
from catsieve.measures.baseline import Baseline

# The chance that a step admits noise, and the part of it that is spent on pairs.
FALSE_ALARM_RATE = 0.05
_PAIR_SHARE = 0.2

# A gain matters if it is this share of the error at stake, and adds at least so much to tau.
# Any tau is small when one class has nearly all the rows, so the second shrinks with the rest.
_SMALLEST_SHARE = 0.005
_SMALLEST_GAIN = 1e-4


@dataclass(frozen=True)
class Pick:
    """A chosen column. Its p-value is from when it entered, and allows for all that was tried."""

    choice: Choice
    p_value: float
    partner: int | None = None
    alternatives: dict[int, float] = field(default_factory=dict)

    @property
    def column(self) -> int:
        return self.choice.column


def chances_among_columns(columns: int) -> float:
    """The Bonferroni factor for one of so many columns."""
    return max(columns, 1) / (1 - _PAIR_SHARE)


def chances_among_pairs(columns: int) -> float:
    """The Bonferroni factor for one of the pairs of so many columns."""
    return columns * (columns - 1) / 2 / _PAIR_SHARE


def judged(choice: Choice, chances: float = 1) -> Pick:
    """A choice with its p-value, given that noise had so many chances."""
    return Pick(choice, exp(min(choice.log_p + log(chances), 0)))


def passing(choices: Iterable[Choice], chances: float) -> list[Pick]:
    """The choices that beat chance, in the order in which ties go: fewer bins, earlier column."""
    picks = (judged(choice, chances) for choice in choices)
    passed = (pick for pick in picks if pick.p_value <= FALSE_ALARM_RATE)
    return sorted(passed, key=lambda pick: (pick.choice.binning.size, pick.column))


def matters(baseline: Baseline, worth: float) -> bool:
    """Whether removing this much error is worth another column."""
    evenness = min(2 * baseline.initial / baseline.layout.total.sum(), 1)
    least = _SMALLEST_GAIN * evenness * baseline.initial
    return bool(worth > max(_SMALLEST_SHARE * baseline.at_stake(worth), least))
