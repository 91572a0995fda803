"""The inner loop of the search for minimal hitting sets. `Tree` describes the arrays."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from catsieve.arrays import Codes, Floats, Ints
from catsieve.runtime.kernels import helper, kernel

AT_LEAF, PAUSED, FINISHED = range(3)

_ZERO, _ONE = np.uint64(0), np.uint64(1)
# Operations on words between pauses: some milliseconds.
_WORK_BETWEEN_PAUSES = 2**22


@helper
def _count_bits(bits: np.uint64) -> int:
    count = 0
    while bits:  # LLVM makes this one instruction
        bits &= bits - _ONE
        count += 1
    return count


@helper
def _lowest(bits: np.uint64, word: int) -> int:
    """The number of the lowest bit of one word in a bitset."""
    return 64 * word + int(np.int64(trailing_zeros(bits)))


@helper
def _charge(members: Codes, allowed: Codes, unpaid: Floats, paid_off: Codes) -> float:
    """Take the least unpaid cost among a set's allowed columns from each of them."""
    least = np.inf
    for word in range(len(allowed)):
        bits = members[word] & allowed[word]
        while bits:
            least = min(least, unpaid[_lowest(bits, word)])
            bits &= bits - _ONE
    for word in range(len(allowed)):
        bits = members[word] & allowed[word]
        while bits:
            column = _lowest(bits, word)
            unpaid[column] -= least
            if unpaid[column] <= 0:
                paid_off[word] |= bits & ~(bits - _ONE)
            bits &= bits - _ONE
    return least


@helper
def _narrowest(
    members: Codes, unhit: Codes, allowed: Codes, unpaid: Floats, paid_off: Codes, room: float
) -> int:
    """The unhit set with the fewest allowed columns, or -1 if hitting all would not fit `room`.

    Each set is charged what its columns can still pay. The charges are a solution to the dual of
    the linear relaxation, so their sum is a lower bound.
    """
    narrowest, fewest = -1, len(unpaid) + 1
    for block in range(len(unhit)):
        sets = unhit[block]
        while sets:
            one = _lowest(sets, block)
            sets &= sets - _ONE
            size, free = 0, _ZERO
            for word in range(len(allowed)):
                size += _count_bits(members[one, word] & allowed[word])
                free |= members[one, word] & paid_off[word]
            if not free:
                room -= _charge(members[one], allowed, unpaid, paid_off)
                if not room > 0:
                    return -1
            if size < fewest:
                narrowest, fewest = one, size
    return narrowest


@helper
def _each_is_needed(chosen: Ints, depth: int, holders: Codes, hit_once: Codes) -> bool:
    for place in range(depth):
        alone = _ZERO
        for block in range(holders.shape[1]):
            alone |= hit_once[depth, block] & holders[chosen[place], block]
        if not alone:
            return False
    return True


@kernel
def advance(
    members: Codes,
    holders: Codes,
    costs: Floats,
    ceiling: float,
    chosen: Ints,
    spent: Floats,
    unhit: Codes,
    hit_once: Codes,
    allowed: Codes,
    waiting: Codes,
    depth: int,
    is_new: bool,
) -> tuple[int, int]:
    """Walk on from the node at `depth`, and return the reason for stopping and the depth there.

    A node `is_new` until it has chosen the set to branch on. Any stop is at a new node.
    """
    words, blocks = members.shape[1], holders.shape[1]
    unpaid, paid_off = np.empty(len(costs)), np.empty(words, np.uint64)
    work = 0
    while depth >= 0:
        if is_new:
            remaining = 0
            for block in range(blocks):
                remaining += _count_bits(unhit[depth, block])
            if not remaining:
                return AT_LEAF, depth
            if work > _WORK_BETWEEN_PAUSES:
                return PAUSED, depth
            work += remaining * words + len(costs)
            for column in range(len(costs)):
                unpaid[column] = costs[column]
            paid_off[:] = 0
            room = ceiling - spent[depth]
            one = _narrowest(members, unhit[depth], allowed[depth], unpaid, paid_off, room)
            for word in range(words):
                waiting[depth, word] = (
                    _ZERO if one < 0 else members[one, word] & allowed[depth, word]
                )
                allowed[depth, word] &= ~waiting[depth, word]

        is_new, word = False, 0
        while word < words and not waiting[depth, word]:
            word += 1
        if word == words:
            depth -= 1
            continue
        bits = waiting[depth, word]
        column = chosen[depth] = _lowest(bits, word)
        waiting[depth, word] = bits & (bits - _ONE)
        allowed[depth, word] |= bits & ~(bits - _ONE)  # later branches may use this column too
        child = depth + 1
        spent[child] = spent[depth] + costs[column]
        if spent[child] >= ceiling:
            continue
        work += blocks * child
        for block in range(blocks):
            hits = holders[column, block]
            hit_once[child, block] = hit_once[depth, block] & ~hits | unhit[depth, block] & hits
            unhit[child, block] = unhit[depth, block] & ~hits
        if _each_is_needed(chosen, child, holders, hit_once):
            for word in range(words):
                allowed[child, word] = allowed[depth, word]
            depth, is_new = child, True
    return FINISHED, 0
