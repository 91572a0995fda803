"""The roundest cut between two observed values."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from catsieve.arrays import Floats
from catsieve.inputs.units import DAY, SECOND, Unit

_TIME_STEPS = (DAY, 3600 * SECOND, 60 * SECOND, SECOND, SECOND // 1000, 1)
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


def roundest_gap(below: Floats, above: Floats, unit: Unit) -> int:
    """The first of some gaps between values that holds a cut as round as any of them does."""
    return int(roundness(below, above, unit).argmax()) if len(below) else 0


def roundness(below: Floats, above: Floats, unit: Unit) -> Floats:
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
