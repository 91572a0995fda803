"""The loop that tries very many sets of columns on a sample, each against all columns at once."""

import numpy as np

from catsieve.arrays import Array, Codes, Flags, Ints
from catsieve.runtime.kernels import inlined, kernel

ABSENT = np.uint32(2**32 - 1)

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_PAIRS_BETWEEN_CHECKS = 16
# A run of so many columns takes as long as one that is picked out.
_COLUMNS_A_STEP = 8
_DEVIATIONS = 4.0
# With less at stake, a set may have paired none of a column's rarer values.
_LEAST_AT_STAKE = 2.0
# With this much, a tau is known to about a hundredth.
_ENOUGH_AT_STAKE = 1000.0
_LOST, _SQUARES, _AT_STAKE = range(3)


@inlined
def _add_pair(values: Array, stakes: Array, one: int, other: int, column: int, sums: Array) -> None:
    """Labels are whole numbers and ranks lie between 0 and 1, so one formula serves both."""
    gap = values[one, column] - values[other, column]
    loss, stake = min(gap * gap, np.float32(1)), stakes[one, column] + stakes[other, column]
    is_known = gap == gap
    sums[_LOST, column] += loss if is_known else np.float32(0)
    sums[_SQUARES, column] += loss * loss if is_known else np.float32(0)
    sums[_AT_STAKE, column] += stake * np.float32(0.5) if is_known else np.float32(0)


@inlined
def _is_hopeless(sums: Array, column: int, room: float) -> bool:
    """Whether more is lost than the room allows, beyond doubt. An odd row spoils two pairs."""
    lost, allowed = sums[_LOST, column], room * sums[_AT_STAKE, column]
    lump = (sums[_SQUARES, column] + 0.1) / (lost + 0.1)  # the size of a typical loss
    return bool(lost > allowed + _DEVIATIONS * np.sqrt(lump * (2 * allowed + lump)))


@kernel
def try_sets(
    sets: Ints,
    codes: Codes,
    values: Array,
    stakes: Array,
    may_explain: Flags,
    room: float,
    is_patient: bool,
    taus: Array,
) -> None:
    """Estimate `taus[s, c]` wherever set s may leave at most the share `room` of column c's loss.

    Each row is paired with the last one in its cell. The pair's loss in a column is 0 if the set
    determines it, and averages the two rows' `stakes` if the set says nothing of it. Most sets are
    hopeless for every column after a few dozen pairs; the others go on until enough is at stake.
    `codes` has the stand-ins by rows, and `values` the rows by columns to explain.

    Large cells pair first, so one that is mixed can condemn a good set. If the search `is_patient`,
    a row that has no pair yet counts as explained.
    """
    rows, columns = values.shape
    bits = np.uint64(np.log2(rows) + 2)
    # A slot belongs to the present set if it is stamped with its number, so none is ever cleared.
    stamps, last_rows = np.zeros(1 << bits, np.int64), np.empty(1 << bits, np.uint32)
    keys = np.empty(1 << bits, np.uint64)
    sums = np.empty((3, columns), np.float32)
    lost, at_stake = sums[_LOST], sums[_AT_STAKE]
    hopeful = np.empty(columns, np.uint32)
    for number in range(len(sets)):
        left = 0
        for column in range(columns):
            lost[column] = at_stake[column] = sums[_SQUARES, column] = 0
            hopeful[left], is_hopeful = column, True
            for member in range(sets.shape[1]):
                is_hopeful &= may_explain[sets[number, member], column]
            left += is_hopeful
        paired, next_check, allowed = 0, _PAIRS_BETWEEN_CHECKS, room
        for row in range(rows if left else 0):
            key, is_complete = np.uint64(0), True
            for member in range(sets.shape[1]):
                code = codes[np.uint64(sets[number, member]), row]
                key, is_complete = (key + code) * _GOLDEN_RATIO, is_complete & (code != ABSENT)
            if not is_complete:
                continue
            slot = (key ^ key >> np.uint64(32)) * _GOLDEN_RATIO >> (np.uint64(64) - bits)
            while stamps[slot] == number + 1 and keys[slot] != key:
                slot = (slot + np.uint64(1)) & ((np.uint64(1) << bits) - np.uint64(1))
            if stamps[slot] == number + 1:
                other = last_rows[slot]
                if left * _COLUMNS_A_STEP < columns:
                    for place in range(left):
                        _add_pair(values, stakes, row, other, hopeful[place], sums)
                else:
                    for column in range(columns):
                        _add_pair(values, stakes, row, other, column, sums)
                paired += 1
            stamps[slot], keys[slot], last_rows[slot] = number + 1, key, row
            if paired == next_check:
                next_check += max(_PAIRS_BETWEEN_CHECKS, paired // 4)
                allowed = room * (row + 1) / paired if is_patient else room
                before, left, least = left, 0, np.inf
                for column in hopeful[:before]:
                    if not _is_hopeless(sums, column, allowed):
                        hopeful[left], least = column, min(least, at_stake[column])
                        left += 1
                if least >= _ENOUGH_AT_STAKE:
                    break
        for column in hopeful[:left]:
            is_telling = at_stake[column] >= _LEAST_AT_STAKE
            if is_telling and not _is_hopeless(sums, column, allowed):
                taus[number, column] = 1 - lost[column] / at_stake[column]
