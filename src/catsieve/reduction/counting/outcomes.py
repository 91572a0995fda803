"""Which patterns have the same mix of classes."""

import numpy as np

from catsieve.arrays import Floats, Ints

# Shares of sampling weights that differ by less than this part of themselves count as equal.
SHARE_TOLERANCE = 1e-12


def number_mixes(starts: Ints, classes: Ints, weights: Floats, *, whole: bool) -> Ints:
    """A number for each pattern, the same for two patterns exactly if their classes' shares are.

    Pattern p has the entries from `starts[p]` up to `starts[p + 1]`, sorted by class. `whole` says
    that the weights are exact integers.
    """
    sizes = np.diff(starts)
    mixes = classes[starts[:-1]]
    is_mixed = sizes > 1
    if not is_mixed.any():
        return mixes
    entries = np.repeat(is_mixed, sizes)
    patterns, sizes = np.flatnonzero(is_mixed), sizes[is_mixed]
    firsts = sizes.cumsum() - sizes
    amounts = (_lowest_terms if whole else _share_ranks)(weights[entries], firsts, sizes)
    terms = _ranks(_ranks(amounts) * (classes.max() + 1) + classes[entries])
    # Read the patterns' terms in step. Those that have agreed so far share a number.
    unused = mixes.max() + 1
    so_far = np.zeros(len(patterns), np.int64)
    for place in range(sizes.max()):
        longer = sizes > place
        patterns, sizes, firsts = patterns[longer], sizes[longer], firsts[longer]
        so_far = _ranks(so_far[longer] * len(terms) + terms[firsts + place])
        mixes[patterns] = unused + so_far
        unused += so_far.max() + 1
    occurs = np.zeros(unused, bool)
    occurs[mixes] = True
    numbers: Ints = (occurs.cumsum() - 1)[mixes]
    return numbers


def _lowest_terms(weights: Floats, firsts: Ints, sizes: Ints) -> Ints:
    counts = weights.astype(np.int64)
    counts //= np.repeat(np.gcd.reduceat(counts, firsts), sizes)
    return counts


def _share_ranks(weights: Floats, firsts: Ints, sizes: Ints) -> Ints:
    """Ranks that rise only at a real gap. Rounding would part equal shares at its borders."""
    shares = weights / np.repeat(np.add.reduceat(weights, firsts), sizes)
    distinct, places = np.unique(shares, return_inverse=True)
    ranks: Ints = np.cumsum(np.diff(distinct, prepend=0) > SHARE_TOLERANCE * distinct)
    return ranks[places]


def _ranks(values: Ints) -> Ints:
    return np.unique(values, return_inverse=True)[1]
