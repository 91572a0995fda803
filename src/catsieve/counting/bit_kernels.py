"""Counting pairs of levels by AND and popcount, on a bitset for each level.

Bitsets lie in *panels* of eight, word by word, so that one vector holds the same word of each.
The vector code is LLVM's own, which it lowers to whatever the processor has.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from catsieve.arrays import Codes, Floats, Ints
from catsieve.runtime.kernels import helper, kernel
from catsieve.runtime.simd import BLOCK_BYTES, byte_at, match_bytes, pointer_to, splat

LANES = 8
# A panel of this many words stays in the first-level cache.
_WORDS = BLOCK_BYTES // 64
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)


def in_panels(columns: Ints, codes: Ints) -> tuple[Ints, Codes]:
    """The column and code of each bitset, with the last repeated to fill whole panels."""
    padded = np.arange(-(-len(codes) // LANES) * LANES)
    return columns.take(padded, mode="clip"), codes.take(padded, mode="clip").astype(np.uint8)


def every_level(sizes: Ints) -> tuple[Ints, Codes]:
    """The same, for each level of each of some columns."""
    columns = np.repeat(np.arange(len(sizes)), sizes)
    return in_panels(columns, np.arange(len(columns)) - (sizes.cumsum() - sizes)[columns])


@intrinsic  # type: ignore[untyped-decorator]
def _add_overlaps(
    typing_context: Any, first: Any, second: Any, words: Any, out: Any, stride: Any
) -> Any:
    """Add the bits shared by each bitset of one panel and each of another to a square of `out`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, second, words, out, stride = arguments
        popcount = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.ctpop.v{LANES}i64"
        )
        rows = [
            pointer_to(builder, builder.add(out, builder.mul(stride, _WORD(lane))), _VECTOR)
            for lane in range(LANES)
        ]
        sums = [cgutils.alloca_once_value(builder, builder.load(row, align=8)) for row in rows]
        with cgutils.for_range(builder, words) as loop:
            offset = builder.mul(loop.index, _WORD(8 * LANES))
            others = builder.load(
                pointer_to(builder, builder.add(second, offset), _VECTOR), align=8
            )
            own = pointer_to(builder, builder.add(first, offset), _WORD)
            for lane, total in enumerate(sums):
                word = splat(builder, builder.load(builder.gep(own, [_WORD(lane)])), LANES)
                shared = builder.call(popcount, [builder.and_(word, others)])
                builder.store(builder.add(builder.load(total), shared), total)
        for row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), row, align=8)
        return context.get_dummy_value()

    return types.none(*[types.int64] * 5), generate


@helper
def _pack(addresses: Ints, codes: Codes, start: int, rows: int, bits: Ints, totals: Ints) -> None:
    """Make the bitsets of some rows, and add their sizes to `totals`."""
    whole = rows // 64
    for bitset in range(len(codes)):
        address, code, total = addresses[bitset] + start, codes[bitset], 0
        place = bitset // LANES * _WORDS * LANES + bitset % LANES
        for word in range(whole):
            matches, count = match_bytes(address + 64 * word, code)
            bits[np.uint64(place + word * LANES)] = matches
            total += count
        if rows % 64:
            matches = 0
            for row in range(64 * whole, rows):
                match = 1 if byte_at(address + row) == code else 0
                matches, total = 2 * matches + match, total + match
            bits[place + whole * LANES] = matches
        totals[bitset] += total


@kernel
def count_overlaps(
    addresses: Ints, codes: Codes, second: int, start: int, stop: int, totals: Ints, out: Ints
) -> None:
    """Count the rows from `start` to `stop` in each bitset, and in each pair of them.

    Bitset b marks the bytes at `addresses[b]` that equal `codes[b]`. `out[i, j]` is for bitsets i
    and `second + j`. If `second` is 0, only the upper triangle is sure to be filled.
    """
    panel_bytes = 8 * LANES * _WORDS
    room = np.empty(len(codes) * _WORDS + LANES, np.int64)
    bits = room[-np.int64(room.ctypes.data) % 64 // 8 :]  # no vector straddles two cache lines
    base, corner = np.int64(bits.ctypes.data), np.int64(out.ctypes.data)
    stride = 8 * out.shape[1]
    for begin in range(start, stop, 64 * _WORDS):
        rows = min(64 * _WORDS, stop - begin)
        _pack(addresses, codes, begin, rows, bits, totals)
        for one in range(len(out) // LANES):
            for other in range(0 if second else one, out.shape[1] // LANES):
                _add_overlaps(
                    base + one * panel_bytes,
                    base + (second // LANES + other) * panel_bytes,
                    (rows + 63) // 64,
                    corner + LANES * (one * stride + 8 * other),
                    stride,
                )
    bits[0] = 0  # a last use, or Numba would free the bitsets once it had their address


@kernel
def complete_tables(
    overlaps: Ints, totals: Ints, first: int, second: int, shift: int, rows: int, out: Floats
) -> None:
    """Fill `out[level, other level, column, other column]`, the last levels by subtraction.

    The two sets of columns have their bitsets, level by level, from `first` and from `second` in
    `overlaps`. The second's totals lie `shift` further on.
    """
    last, other_last, columns, others = (
        out.shape[0] - 1,
        out.shape[1] - 1,
        out.shape[2],
        out.shape[3],
    )
    for column in range(columns):
        corner = out[last, other_last, column]
        for at in range(others):
            corner[at] = rows
        for other in range(other_last):
            below, sizes = out[last, other, column], totals[shift + second + other * others :]
            for at in range(others):
                below[at] = sizes[at]
        for level in range(last):
            bitset = first + level * columns + column
            beside, size = out[level, other_last, column], totals[bitset]
            for at in range(others):
                beside[at] = size
                corner[at] -= size
            for other in range(other_last):
                counts = overlaps[bitset, second + other * others :]
                inside, below = out[level, other, column], out[last, other, column]
                for at in range(others):
                    count = np.float64(counts[at])
                    inside[at] = count
                    beside[at] -= count
                    below[at] -= count
        for other in range(other_last):
            below = out[last, other, column]
            for at in range(others):
                corner[at] -= below[at]
