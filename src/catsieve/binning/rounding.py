"""The roundest cut between two observed values."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from catsieve import tuning
from catsieve.arrays import Flags, Floats, Ints, best_first
from catsieve.coding.columns.codes import Ordered
from catsieve.inputs.units import DAY, SECOND, Unit

_TIME_STEPS = (DAY, 3600 * SECOND, 60 * SECOND, SECOND, SECOND // 1000, 1)
_CUT_INTERVAL = 7.35 / 2  # half of Hansen's critical value at 95%
_LARGEST = float(np.finfo(np.float64).max)


def roundest_cut(below: float, above: float, unit: Unit) -> float:
    """The shortest decimal, or roundest time, that is at least `below` and less than `above`.

    Of equally short ones it is the nearest to the middle. Where there is room, it stays clear of
    both ends in single precision too, so that a float32 0.1 and a float64 0.1 share a bin. Only a
    whole number, which every type holds exactly, is welcome as its own cut.
    """
    if unit == "number" and above - below == 1 and below % 1 == 0 and abs(below) < 2**23:
        return below + 0.0  # the commonest case by far
    low = below if below > -math.inf else _beside(above, -1)
    high = above if above < math.inf else _beside(below, 1)
    between = (cut for cut in _candidates(low, high, unit) if low <= cut < high)
    with np.errstate(over="ignore"):
        narrow_low, narrow_high = np.float32(low), np.float32(high)
        if unit != "number" or narrow_low == narrow_high:
            return next(between, low)
        fitting = (cut for cut in between if np.float32(cut) < narrow_high)
        return next(
            (cut for cut in fitting if cut.is_integer() or np.float32(cut) > narrow_low), low
        )


def near_best(gains: Floats, best: float, unit: float = 1.0) -> Flags:
    """Which cuts gain about as much as the best, in `unit`s to a nat.

    They are those in a 95% interval for the cut (Hansen, 2000) or, among very many rows, those that
    lose next to nothing. None loses more than a tenth of the gain.
    """
    loss = max(_CUT_INTERVAL * unit, tuning.LEAST_SPLIT_SHARE * best)
    return gains >= best - min(loss, best / 10) - 1e-9 * abs(best)


def roundest_place(coding: Ordered, below: Ints, above: Ints, gains: Floats) -> int:
    """Of some gaps between codes, the one with most gain among those with the roundest cut."""
    order = best_first(gains)
    return int(
        order[_roundness(coding.high[below[order]], coding.low[above[order]], coding.unit).argmax()]
    )


def _roundness(below: Floats, above: Floats, unit: Unit) -> Floats:
    """For each gap, the longest step that has a multiple in it, or else half the shortest."""
    sizes = np.abs(np.append(below, above))
    largest = math.floor(math.log10(sizes[np.isfinite(sizes)].max(initial=0) or 1))
    decimals = [times * 10.0 ** (largest - less) for less in range(15) for times in (1, 0.5)]
    steps = np.array(decimals if unit == "number" else _TIME_STEPS, np.float64)[:, None]
    with np.errstate(all="ignore"):
        # The nudge lets 0.3 be a multiple of 0.1.
        holds = np.ceil(below / steps - 1e-9) < above / steps - 1e-9
    longest: Floats = (steps * holds).max(0, initial=steps.min() / 2)
    return longest


def _beside(value: float, direction: int) -> float:
    """A finite stand-in for an infinite neighbour."""
    if math.isinf(value):
        return float(direction)
    return min(max(value + direction * max(1, math.ulp(value)), -_LARGEST), _LARGEST)


def _candidates(low: float, high: float, unit: Unit) -> Iterator[float]:
    """The multiples on each side of the middle, for ever finer steps."""
    middle = (Fraction(low) + Fraction(high)) / 2
    largest = math.floor(math.log10(max(abs(low), abs(high))))
    powers = (Fraction(10) ** power for power in range(largest + 1, largest - 17, -1))
    for step in powers if unit == "number" else map(Fraction, _TIME_STEPS):
        floor = middle // step * step
        for multiple in sorted((floor, floor + step), key=lambda one: abs(one - middle)):
            if abs(multiple) <= Fraction(_LARGEST):
                yield float(multiple)
