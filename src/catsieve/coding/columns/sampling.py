"""A sample of a column's distinct values that is the same however its rows are batched.

A value is in the sample if its hash starts with `halvings` zero bits, and `halvings` is the least
that leaves at most MOST_SAMPLED values. A sampled value is counted in all its rows.
"""

from __future__ import annotations

from dataclasses import dataclass
from zlib import crc32

import numpy as np

from catsieve.arrays import Array, Floats
from catsieve.inputs.matching import spelling
from catsieve.runtime.kernels import kernel

MOST_SAMPLED = 2**15

_MULTIPLIERS = tuple(np.random.SeedSequence(0).generate_state(3, np.uint64) | 1)
_HALF = np.uint64(32)


@dataclass(frozen=True)
class Sample:
    """Distinct values and their rows. Each stands for `2**halvings` like it."""

    values: Array
    counts: Floats
    halvings: int = 0

    @classmethod
    def of(cls, values: Array, counts: Floats, halvings: int = 0) -> Sample:
        """The sample of some distinct values, after at least so many halvings."""
        if len(values) <= MOST_SAMPLED and not halvings:
            return cls(values, counts)
        hashed = hashes(values)
        if len(values) > MOST_SAMPLED:
            first_left_out = int(np.partition(hashed, MOST_SAMPLED)[MOST_SAMPLED])
            halvings = max(halvings, 65 - first_left_out.bit_length())
        sampled = np.flatnonzero(hashed < 2 ** (64 - halvings))
        return cls(values[sampled], counts[sampled], halvings)

    @property
    def distinct(self) -> int:
        """The number of distinct values: exact without halvings, and within about 1% with them."""
        return len(self.values) << self.halvings


def hashes(values: Array) -> Array:
    """64 bits for each float or label, the same in every process."""
    if values.dtype == object:
        texts = (one if type(one) is str else str(spelling(one)) for one in values.tolist())
        checksums = (crc32(text.encode(errors="surrogatepass")) for text in texts)
        mixed = np.fromiter(checksums, np.uint64, len(values))
    else:
        mixed = np.add(values, 0.0).view(np.uint64)  # a copy, in which -0.0 is 0
        mixed[np.isnan(values)] = 1
    _mix(mixed)
    return mixed


@kernel
def _mix(bits: Array) -> None:
    for at in range(len(bits)):
        mixed = bits[at] + _MULTIPLIERS[0]
        for multiplier in _MULTIPLIERS:
            mixed = (mixed ^ (mixed >> _HALF)) * multiplier
        bits[at] = mixed ^ (mixed >> _HALF)
