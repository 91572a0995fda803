"""Every pair of some columns, counted against the classes."""

from collections.abc import Sequence
from functools import reduce
from math import isqrt, prod

import numpy as np

from catsieve.arrays import Codes, Floats, Ints, code_type
from catsieve.counting import kernels
from catsieve.counting.counts import View
from catsieve.counting.piece import Columns, Piece
from catsieve.runtime.threads import parallel_map

_PAIR_SLOTS = 2**16
# The packs of a long table would take nearly as much memory as the table.
_MOST_CODES_AT_ONCE = 2**27
_FEWEST_ROWS_AT_ONCE = 2**20


def cross(piece: Piece, views: Sequence[View], classes: int, threads: int) -> Floats:
    """The weight at [bin of one view, bin of another, class], with all views' bins in a row."""
    step = max(_MOST_CODES_AT_ONCE // len(views), _FEWEST_ROWS_AT_ONCE)
    if len(piece) <= step:
        return _cross(piece, views, classes, threads)
    runs = (piece.rows(start, start + step) for start in range(0, len(piece), step))
    return reduce(np.add, (_cross(run, views, classes, threads) for run in runs))


def _cross(piece: Piece, views: Sequence[View], classes: int, threads: int) -> Floats:
    """Views are packed several to a code, so one pass over two packs counts all their pairs."""
    firsts = np.cumsum([0, *(view.size for view in views)])
    most = min(isqrt(min(_PAIR_SLOTS, len(piece) // 8) // (classes + 1)), 256)
    packs = _plan_packs([view.size for view in views], most)
    sizes = np.array([prod(views[member].size for member in pack) for pack in packs])
    packed = parallel_map(lambda pack: _pack(piece, [views[at] for at in pack]), packs, threads)
    columns = Columns(packed, sizes)
    starts = np.cumsum([0, *sizes])
    members = np.full((starts[-1], max(map(len, packs))), -1)
    for start, pack in zip(starts, packs, strict=False):
        bins = np.indices([views[member].size for member in pack]).reshape(len(pack), -1).T
        members[start : start + len(bins), : len(pack)] = bins + firsts[pack]
    out = np.zeros((firsts[-1], firsts[-1], classes + 1))

    def count_with_later_packs(at: int) -> None:
        row_states = np.multiply(packed[at], classes + 1, dtype=np.uint32)
        row_states += piece.classes
        states = int(sizes[at]) * (classes + 1)
        dense = columns.count(np.arange(at, len(packs)), row_states, states, piece.mass)
        kernels.spread_pairs(
            dense, members[starts[at] : starts[at + 1]], members[starts[at] :], out
        )

    parallel_map(count_with_later_packs, range(len(packs)), threads)
    present = out[:, :, :classes]
    return np.maximum(present, present.transpose(1, 0, 2))  # each pair was filled on one side


def _plan_packs(sizes: list[int], most: int) -> list[Ints]:
    """Put each view, largest first, in the first pack that has room."""
    packs: list[list[int]] = []
    room: list[int] = []
    for member in sorted(range(len(sizes)), key=lambda member: -sizes[member]):
        at = next((at for at, free in enumerate(room) if free >= sizes[member]), len(room))
        if at == len(room):
            packs.append([])
            room.append(most)
        packs[at].append(member)
        room[at] //= max(sizes[member], 2)
    return [np.array(pack) for pack in packs]


def _pack(piece: Piece, views: Sequence[View]) -> Codes:
    packed = piece.bins(views[0]).astype(code_type(prod(view.size for view in views) + 1))
    for view in views[1:]:
        packed *= view.size
        packed += piece.bins(view)
    return packed
