"""A whole search, from settings to fitted rules."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.binning.choice import Choice
from catsieve.binning.rules import Rule
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View
from catsieve.selection.filling import fill
from catsieve.selection.guard import Pick
from catsieve.selection.screening import Screen
from catsieve.selection.stepwise import Settings, search_stepwise

_LEAK_TAU = 0.9


@dataclass(frozen=True)
class Outcome:
    """What a search found. `rules` and `views` bin the picks and then the filled columns."""

    picks: list[Pick]
    filled: list[Choice]
    rules: list[Rule]
    views: list[View]
    stop_reason: str
    scales: Floats
    leaks: dict[int, float]
    unpaired: Ints


def search_columns(counter: Counter, settings: Settings) -> Outcome:
    """Find the columns and their bins."""
    search = search_stepwise(counter, settings)
    screen = search.screen
    wanted = (settings.k or 0) - len(search.picks)
    filled = fill(search, wanted) if wanted > 0 else []
    choices = [*(pick.choice for pick in search.picks), *filled]
    fitted = [choice.binning.fitted() for choice in choices]
    return Outcome(
        picks=search.picks,
        filled=filled,
        rules=[rule for rule, _ in fitted],
        views=[view for _, view in fitted],
        stop_reason=search.stop_reason,
        scales=screen.scales,
        leaks=_leaks(screen),
        unpaired=np.setdiff1d(screen.columns, search.pairs.columns, assume_unique=True),
    )


def _leaks(screen: Screen) -> dict[int, float]:
    """The columns whose bins all but determine the target, each with its tau."""
    error = screen.start.initial
    suspects = screen.columns[screen.alone[0] > _LEAK_TAU / 2 * error]
    choices = screen.choose(screen.start, suspects.tolist())
    return {
        one.column: min(one.gain / error, 1.0) for one in choices if one.gain >= _LEAK_TAU * error
    }
