"""The plan for counting every pair of columns: tiles that each fit in cache, and their routes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.counting.counts import run_starts

# Popcounts cost the product of two columns' levels, and scattered increments do not.
MOST_LEVELS_FOR_BITS = 20
_BINS_A_SIDE = 384
_FEWEST_DENSE_SLOTS = 2**12


@dataclass(frozen=True, eq=False)
class Block:
    """Columns that all have `size` levels."""

    columns: Ints
    size: int

    @property
    def bins(self) -> int:
        return len(self.columns) * self.size


@dataclass(frozen=True, eq=False)
class Tile:
    """Each column of some blocks against each column of others, or of the same."""

    route: Literal["bits", "scatter", "sort"]
    firsts: list[Block]
    seconds: list[Block]


@dataclass(frozen=True, eq=False)
class PairTables:
    """The two-way tables of each column of one block with each column of another.

    `weight[e, p]` is for levels `first_level[e]` and `second_level[e]`, in the pair p of columns
    `divmod(p, len(second.columns))`. `square` is None unless asked for, under sampling weights.
    """

    first: Block
    second: Block
    first_level: Codes
    second_level: Codes
    weight: Floats
    square: Floats | None = None


def plan_tiles(sizes: Ints, rows: int, has_mass: bool) -> list[Tile]:
    """Tiles that cover each pair of columns in at least one order, and each with itself."""
    blocks = list(_blocks(sizes))
    few = sum(block.size <= MOST_LEVELS_FOR_BITS for block in blocks)
    sides = combinations_with_replacement(_sides(blocks[:few]), 2)
    tiles = [Tile("scatter" if has_mass else "bits", firsts, seconds) for firsts, seconds in sides]
    for at in range(few, len(blocks)):
        for smaller in blocks[: at + 1]:
            tiles += _row_tiles(blocks[at], smaller, rows)
    return tiles


def _blocks(sizes: Ints) -> Iterator[Block]:
    order = np.argsort(sizes, kind="stable")
    for alike in np.split(order, run_starts(sizes[order])[1:]):
        size = int(sizes[alike[0]])
        yield from _split(Block(alike, size), _BINS_A_SIDE // size)


def _split(block: Block, most: int) -> list[Block]:
    most = max(most, 1)
    if len(block.columns) <= most:
        return [block]
    starts = range(0, len(block.columns), most)
    return [Block(block.columns[start : start + most], block.size) for start in starts]


def _sides(blocks: list[Block]) -> list[list[Block]]:
    """Small blocks share a side, so that their bitsets or packs are made less often."""
    sides: list[list[Block]] = []
    for block in blocks:
        if not sides or sum(one.bins for one in sides[-1]) + block.bins > _BINS_A_SIDE:
            sides.append([])
        sides[-1].append(block)
    return sides


def _row_tiles(larger: Block, smaller: Block, rows: int) -> list[Tile]:
    if larger.size * smaller.size <= max(rows, _FEWEST_DENSE_SLOTS):
        most = _BINS_A_SIDE**2 // (larger.bins * smaller.size)
        side, parts = [larger], _split(smaller, most)
        return [Tile("scatter", side, side if part is larger else [part]) for part in parts]
    return [
        Tile("sort", [one], [other]) for one in _split(larger, 1) for other in _split(smaller, 1)
    ]
