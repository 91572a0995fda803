"""Counting each bin of some columns against each bin of others: by bitsets, or by scatter."""

from collections.abc import Sequence
from functools import reduce
from math import isqrt

import numpy as np

from catsieve.arrays import Codes, Floats, Ints, code_type
from catsieve.counting import bit_kernels
from catsieve.counting.counts import View
from catsieve.counting.pairs.tiles import MOST_LEVELS_FOR_BITS
from catsieve.counting.piece import Columns, Piece, joint_slots
from catsieve.runtime.recoding import translate
from catsieve.runtime.threads import parallel_map

# Rows are binned a run at a time, or the bins would take as much memory as the table.
_ROWS_A_SCATTER = 2**20
_ROWS_A_SORT = 2**18  # a column of them stays in cache
_ROWS_WORTH_A_THREAD = 2**15


def cross(piece: Piece, views: Sequence[View], classes: int, threads: int) -> Floats:
    """The weight at [bin of one view, bin of another, class], with all views' bins in a row."""
    sizes = np.array([view.size for view in views])
    shares = row_shares(len(piece), threads)
    if piece.mass is None and sizes.mean() <= MOST_LEVELS_FOR_BITS and sizes.max() <= 256:
        parts = parallel_map(lambda rows: _by_bits(piece, rows, views, classes), shares, threads)
        counts = reduce(np.add, parts)
        return np.maximum(counts, counts.transpose(0, 2, 1), dtype=np.float64).transpose(1, 2, 0)

    def count(start: int) -> Floats:
        run, every = piece.rows(start, start + _ROWS_A_SCATTER), np.arange(len(views))
        columns = run.seen_through(views).columns
        return scatter(columns, every, None, run.mass, len(shares), run.classes, classes + 1)

    return reduce(np.add, map(count, range(0, len(piece), _ROWS_A_SCATTER)))[:, :, :classes]


def row_shares(rows: int, threads: int) -> list[range]:
    """The rows for each thread that is worth using. Only for whole counts, which add exactly."""
    threads = min(threads, rows // _ROWS_WORTH_A_THREAD + 1)
    return [range(rows * at // threads, rows * (at + 1) // threads) for at in range(threads)]


def _by_bits(piece: Piece, rows: range, views: Sequence[View], classes: int) -> Ints:
    """The upper triangle for each class. Sorted by class, all classes cost what one would."""
    sizes = np.array([view.size for view in views])
    places, codes = bit_kernels.every_level(sizes)
    totals = np.zeros(len(codes), np.int64)
    counts = np.zeros((classes, len(codes), len(codes)), np.int64)
    ordered = np.empty((len(views), min(len(rows), _ROWS_A_SORT)), np.uint8)
    addresses = Columns(ordered, sizes).addresses[places]
    for start in rows[::_ROWS_A_SORT]:
        run = slice(start, min(start + _ROWS_A_SORT, rows.stop))
        klass = piece.classes[run].astype(code_type(classes + 1))
        order = np.argsort(klass, kind="stable").astype(np.uint32)
        edges = [0, *np.bincount(klass, minlength=classes)[:classes].cumsum().tolist()]
        for view, column in zip(views, ordered, strict=True):
            column[: edges[-1]] = translate(order[: edges[-1]], piece.bins(view, run))
        for first, last, out in zip(edges, edges[1:], counts, strict=False):
            bit_kernels.count_overlaps(addresses, codes, 0, first, last, totals, out)
    return counts[:, : sizes.sum(), : sizes.sum()]


def scatter(
    columns: Columns,
    firsts: Ints,
    seconds: Ints | None,
    mass: Floats | None,
    threads: int,
    row_classes: Codes | None = None,
    classes: int = 1,
) -> Floats:
    """The mass at [bin of a first column, bin of a second, class]. No `seconds` means the firsts.

    Several firsts are packed into each row's state, and `Columns.count` packs the seconds, so
    one pass counts all the pairs between two packs.
    """
    others = firsts if seconds is None else seconds
    sizes, rows = columns.sizes[firsts], len(columns.arrays[0])
    starts = np.cumsum([0, *sizes])
    out = np.empty((starts[-1], columns.sizes[others].sum(), classes))
    slots = joint_slots(rows) // classes

    def count(pack: range) -> None:
        states = np.zeros(rows, np.uint32)
        for at in pack:
            states *= int(sizes[at])
            states += columns.arrays[firsts[at]]
        if row_classes is not None:
            states *= classes
            states += row_classes
        skipped = pack.start if seconds is None else 0  # earlier packs count those pairs
        joint = columns.count(others[skipped:], states, sizes[pack].prod() * classes, mass)
        for at in pack:
            joint = joint.reshape(len(joint), sizes[at], -1, classes)
            table, own = np.einsum("jirs->jis", joint), slice(starts[at], starts[at + 1])
            out[own, starts[skipped] :] = table.transpose(1, 0, 2)
            if seconds is None:
                out[starts[pack.stop] :, own] = table[starts[pack.stop] - starts[skipped] :]
            joint = joint.sum(1)

    most = min(isqrt(slots), slots // int(columns.sizes[others].max()))
    parallel_map(count, _packs(sizes, most), threads)
    return out


def _packs(sizes: Ints, most: int) -> list[range]:
    """Runs of columns that have at most `most` combinations, or stand alone."""
    packs: list[range] = []
    room = 0
    for at, size in enumerate(sizes.tolist()):
        if size > room:
            packs.append(range(at, at))
            room = most
        packs[-1] = range(packs[-1].start, at + 1)
        room //= size
    return packs
