"""One tile of pairs of columns, counted on one piece. The answers add up over pieces."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.counting import bit_kernels
from catsieve.counting.bit_kernels import LANES
from catsieve.counting.counts import View
from catsieve.counting.piece import Columns, Piece
from catsieve.counting.tiles import Block, PairTables, Tile
from catsieve.runtime.threads import parallel_map

_ROWS_WORTH_A_THREAD = 2**15


def seen_through(piece: Piece, views: Sequence[View]) -> Piece:
    """The piece whose columns are these views."""
    sizes = np.array([view.size for view in views], np.int64)
    return replace(piece, columns=Columns([piece.bins(view) for view in views], sizes))


def count_tile(piece: Piece, tile: Tile, squares: bool, threads: int) -> Iterator[PairTables]:
    """The tables of each pair of blocks in a tile."""
    threads = min(threads, len(piece) // _ROWS_WORTH_A_THREAD + 1)
    if tile.route == "bits":
        yield from _by_bits(piece, tile, threads)
        return
    [first], [second] = tile.firsts, tile.seconds
    masses = [piece.mass, piece.squares] if squares else [piece.mass]
    if tile.route == "sort":
        yield _by_sorting(piece, first, second, masses)
    else:
        counts = (_by_scatter(piece, first, second, mass, threads) for mass in masses)
        yield _full_tables(first, second, *counts)


def _by_bits(piece: Piece, tile: Tile, threads: int) -> Iterator[PairTables]:
    same = tile.firsts is tile.seconds
    columns, codes, starts = _bitsets(tile.firsts)
    other_columns, other_codes, other_starts = _bitsets(tile.seconds)
    shape, shift = (len(codes), len(other_codes)), 0 if same else len(codes)
    if not same:
        columns, codes = np.append(columns, other_columns), np.append(codes, other_codes)
    assert (piece.columns.widths[columns] == 1).all()
    addresses = piece.columns.addresses[columns]

    def count(part: int) -> tuple[Ints, Ints]:
        start, stop = (len(piece) * edge // threads for edge in (part, part + 1))
        totals, overlaps = np.zeros(len(codes), np.int64), np.zeros(shape, np.int64)
        bit_kernels.count_overlaps(addresses, codes, shift, start, stop, totals, overlaps)
        return totals, overlaps

    (totals, overlaps), *others = parallel_map(count, range(threads), threads)
    for more_totals, more_overlaps in others:
        totals += more_totals
        overlaps += more_overlaps
    if same:
        overlaps = np.ascontiguousarray(np.maximum(overlaps, overlaps.T))
    for (at, first), (to, second) in product(enumerate(tile.firsts), enumerate(tile.seconds)):
        if at <= to or not same:
            counts = np.empty((first.size, second.size, len(first.columns), len(second.columns)))
            bit_kernels.complete_tables(
                overlaps, totals, starts[at], other_starts[to], shift, len(piece), counts
            )
            yield _full_tables(first, second, counts)


def _bitsets(blocks: list[Block]) -> tuple[Ints, Codes, list[int]]:
    """The column and code of each bitset, padded to whole panels; and where each block starts."""
    starts = [0]
    for block in blocks:
        starts.append(starts[-1] + block.bins - len(block.columns))
    padded = max(-(-starts[-1] // LANES), 1) * LANES
    columns, codes = np.full(padded, blocks[0].columns[0]), np.zeros(padded, np.uint8)
    for block, start, stop in zip(blocks, starts, starts[1:], strict=False):
        shape = block.size - 1, len(block.columns)
        columns[start:stop].reshape(shape)[:] = block.columns
        codes[start:stop].reshape(shape)[:] = np.arange(block.size - 1)[:, None]
    return columns, codes, starts


def _by_scatter(
    piece: Piece, first: Block, second: Block, mass: Floats | None, threads: int
) -> Floats:
    counts = np.empty((first.size, second.size, len(first.columns), len(second.columns)))

    def count(at: int) -> None:
        skipped = at if first is second else 0
        levels = piece.columns.arrays[first.columns[at]].astype(np.uint32)
        tables = piece.columns.count(second.columns[skipped:], levels, first.size, mass)
        tables = tables.reshape(-1, second.size, first.size)
        counts[:, :, at, skipped:] = tables.transpose(2, 1, 0)
        if first is second:
            counts[:, :, at:, at] = tables.transpose(1, 2, 0)

    parallel_map(count, range(len(first.columns)), threads)
    return counts


def _by_sorting(
    piece: Piece, first: Block, second: Block, masses: list[Floats | None]
) -> PairTables:
    [one], [other] = first.columns, second.columns
    # Narrow keys sort faster than the general ones of `collect`, and in half the memory.
    keys = piece.columns.arrays[one].astype(
        np.uint32 if first.size * second.size < 2**32 else np.uint64
    )
    keys *= second.size
    keys += piece.columns.arrays[other]
    if piece.mass is None:
        keys, counts = np.unique(keys, return_counts=True)
        sums = [counts.astype(np.float64)]
    else:
        keys, entry = np.unique(keys, return_inverse=True)
        sums = [np.bincount(entry, mass).astype(np.float64, copy=False) for mass in masses]
    level, other_level = (one.astype(np.uint32, copy=False) for one in np.divmod(keys, second.size))
    return PairTables(first, second, level, other_level, *(one[:, None] for one in sums))


def _full_tables(first: Block, second: Block, *counts: Floats) -> PairTables:
    slots = first.size * second.size
    first_level, second_level = np.divmod(np.arange(slots, dtype=np.uint32), np.uint32(second.size))
    weight, *square = (one.reshape(slots, -1) for one in counts)
    return PairTables(first, second, first_level, second_level, weight, *square)
