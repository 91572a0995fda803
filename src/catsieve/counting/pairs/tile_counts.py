"""One tile of pairs of columns, counted on one piece. The answers add up over pieces."""

from collections.abc import Iterator
from itertools import accumulate, product

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.counting import bit_kernels
from catsieve.counting.pairs.crossing import row_shares, scatter
from catsieve.counting.pairs.tiles import Block, PairTables, Tile
from catsieve.counting.piece import Piece
from catsieve.runtime.threads import parallel_map


def count_tile(piece: Piece, tile: Tile, squares: bool, threads: int) -> Iterator[PairTables]:
    """The tables of each pair of blocks in a tile."""
    shares = row_shares(len(piece), threads)
    masses = [piece.mass, piece.squares] if squares else [piece.mass]
    if tile.route == "bits":
        yield from _by_bits(piece, tile, shares)
    elif tile.route == "scatter":
        yield from _by_scatter(piece, tile, masses, len(shares))
    else:
        [first], [second] = tile.firsts, tile.seconds
        yield _by_sorting(piece, first, second, masses)


def _by_bits(piece: Piece, tile: Tile, shares: list[range]) -> Iterator[PairTables]:
    same = tile.firsts is tile.seconds
    (columns, codes), (other_columns, other_codes) = _bitsets(tile.firsts), _bitsets(tile.seconds)
    shape, shift = (len(codes), len(other_codes)), 0 if same else len(codes)
    if not same:
        columns, codes = np.append(columns, other_columns), np.append(codes, other_codes)
    assert (piece.columns.widths[columns] == 1).all()
    addresses = piece.columns.addresses[columns]

    def count(rows: range) -> tuple[Ints, Ints]:
        totals, overlaps = np.zeros(len(codes), np.int64), np.zeros(shape, np.int64)
        bit_kernels.count_overlaps(addresses, codes, shift, rows.start, rows.stop, totals, overlaps)
        return totals, overlaps

    (totals, overlaps), *others = parallel_map(count, shares, len(shares))
    for more_totals, more_overlaps in others:
        totals += more_totals
        overlaps += more_overlaps
    if same:
        overlaps = np.ascontiguousarray(np.maximum(overlaps, overlaps.T))
    for first, start, second, other_start in _block_pairs(tile, omitted=1):
        counts = np.empty((first.size, second.size, len(first.columns), len(second.columns)))
        bit_kernels.complete_tables(overlaps, totals, start, other_start, shift, len(piece), counts)
        yield _full_tables(first, second, counts)


def _bitsets(blocks: list[Block]) -> tuple[Ints, Codes]:
    """A bitset for all levels but the last, level by level within each block."""
    columns, codes = [], []
    for block in blocks:
        code, place = np.divmod(np.arange(block.bins - len(block.columns)), len(block.columns))
        columns.append(block.columns[place])
        codes.append(code)
    return bit_kernels.in_panels(np.concatenate(columns), np.concatenate(codes))


def _by_scatter(
    piece: Piece, tile: Tile, masses: list[Floats | None], threads: int
) -> Iterator[PairTables]:
    firsts, seconds = (
        np.concatenate([block.columns for block in side]) for side in (tile.firsts, tile.seconds)
    )
    others = None if tile.firsts is tile.seconds else seconds
    matrices = [scatter(piece.columns, firsts, others, mass, threads) for mass in masses]
    for first, start, second, other_start in _block_pairs(tile, omitted=0):
        shape = len(first.columns), first.size, len(second.columns), second.size
        tables = (one[start:, other_start:][: first.bins, : second.bins] for one in matrices)
        counts = (np.ascontiguousarray(one.reshape(shape).transpose(1, 3, 0, 2)) for one in tables)
        yield _full_tables(first, second, *counts)


def _block_pairs(tile: Tile, omitted: int) -> Iterator[tuple[Block, int, Block, int]]:
    """Each pair of blocks once, with where their bins start if each column omits so many."""

    def placed(blocks: list[Block]) -> Iterator[tuple[int, tuple[Block, int]]]:
        bins = (block.bins - omitted * len(block.columns) for block in blocks)
        return enumerate(zip(blocks, accumulate(bins, initial=0), strict=False))

    for (at, first), (to, second) in product(placed(tile.firsts), placed(tile.seconds)):
        if at <= to or tile.firsts is not tile.seconds:
            yield *first, *second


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
