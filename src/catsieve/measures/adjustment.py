"""A share of error removed, corrected for what chance alone removes."""

import numpy as np

from catsieve.arrays import Floats

# As cells near rows, chance leaves almost no error, and a share of that rests on a few rows.
# Holding the divisor here sends an identifier to 0, and keeps the mean on noise at 0.
_LEAST_ROOM = 0.5


def beyond_chance(share: Floats, chance: Floats) -> Floats:
    """The share beyond chance, as a share of the room that chance leaves."""
    adjusted: Floats = share - chance
    adjusted /= np.maximum(1 - chance, _LEAST_ROOM)
    return adjusted
