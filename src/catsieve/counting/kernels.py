"""The counting loops.

Columns arrive as addresses and item sizes, so that one compiled loop reads any number of columns
of any width where they lie. `Piece` keeps the arrays behind those addresses alive.
"""

from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic

from catsieve.arrays import Array, Codes, Floats, Ints
from catsieve.runtime.kernels import helper, inlined, kernel
from catsieve.runtime.simd import Lanes, add_to, load, row_width, spread

_KEY_BITS, _GOLDEN = 15, np.uint64(0x9E3779B97F4A7C15)
_BLOCK = 1024


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), generate


@helper
def _add_codes(slots: Codes, base: Codes, address: int, width: int, stride: int) -> None:
    """slots = base + stride * the codes at `address`, as vector operations."""
    rows, step = len(slots), np.uint32(stride)
    if width == 1:
        narrow = carray(_pointer(address), rows, np.uint8)
        for row in range(rows):
            slots[row] = base[row] + step * narrow[row]
    elif width == 2:
        middle = carray(_pointer(address), rows, np.uint16)
        for row in range(rows):
            slots[row] = base[row] + step * middle[row]
    else:
        wide = carray(_pointer(address), rows, np.uint32)
        for row in range(rows):
            slots[row] = base[row] + step * wide[row]


@inlined
def _pack(sizes: Ints, first: int, states: int, most: int) -> tuple[int, int]:
    """Where the columns end that share a joint table with the first, and its size."""
    last, size = first + 1, states * sizes[first]
    while last < len(sizes) and size * sizes[last] <= most:
        size *= sizes[last]
        last += 1
    return last, size


@helper
def _peel(joint: Array, levels: int, rest: int, out: Floats) -> None:
    """Sum joint[level, rest, state] into out[level, state], and fold the levels into the first."""
    states = len(out) // levels
    for level in range(levels):
        totals = out[level * states : (level + 1) * states]
        block = joint[level * rest : (level + 1) * rest]
        for start in range(0, rest, states):
            counts = block[start : start + states]
            for state in range(states):
                totals[state] += counts[state]
        if level:
            for slot in range(rest):
                joint[slot] += block[slot]


@kernel
def count_dense(
    addresses: Ints,
    widths: Ints,
    sizes: Ints,
    row_states: Codes,
    states: int,
    weights: Floats | None,
    joint: Array,
    pack_slots: int,
    out: Floats,
) -> None:
    """Fill `out` with one levels-by-states table after another.

    The scattered increment is what costs, so neighbouring columns share one: they are counted
    jointly while their joint table has at most `pack_slots` slots, and summed apart afterwards.
    """
    # Two buffers in turn: with one, the compiler must allow for overlap and will not vectorise.
    slots, spare = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    first = done = len(sizes) * 0  # a literal would compile the helpers twice
    while first < len(sizes):
        last, size = _pack(sizes, first, states, pack_slots)
        joint[:size] = 0
        for start in range(0, len(row_states), _BLOCK):
            base = row_states[start : start + _BLOCK]
            rows, stride = len(base), size
            for column in range(first, last):
                stride //= sizes[column]
                address = addresses[column] + start * widths[column]
                _add_codes(slots[:rows], base, address, widths[column], stride)
                base, slots, spare = slots[:rows], spare, slots
            if weights is None:
                for row in range(rows):
                    joint[base[row]] += 1
            else:
                block = weights[start : start + _BLOCK]
                for row in range(rows):
                    joint[base[row]] += block[row]
        for column in range(first, last):
            size //= sizes[column]
            table = out[done : done + sizes[column] * states]
            _peel(joint, sizes[column], size, table)
            done += len(table)
        first = last


@kernel
def sum_by_code(
    addresses: Ints,
    widths: Ints,
    sizes: Ints,
    row_slots: Codes,
    slots: int,
    row_states: Codes,
    weights: Floats,
    values: Floats,
    lanes: Lanes,
    pack_slots: int,
    out: Floats,
) -> None:
    """Fill `out` with each column's sums of `values[state]`, by code and then by slot.

    Columns are packed as in `count_dense`. Without `row_slots`, `row_states` or `weights`, a row
    has slot 0, a state of its own and a weight of 1.
    """
    keys, spare = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    zeros, length = np.zeros(_BLOCK, np.uint32), len(row_states) or len(values)
    width, step = row_width(values.shape[1], lanes), np.uint64(len(lanes))
    first = done = len(sizes) * 0  # a literal would compile the helpers twice
    while first < len(sizes):
        last, size = _pack(sizes, first, slots, pack_slots)
        joint = np.zeros(size * values.shape[1])
        for start in range(0, length, _BLOCK):
            rows, stride = min(_BLOCK, length - start), size
            base = row_slots[start : start + rows] if len(row_slots) else zeros
            for column in range(first, last):
                stride //= sizes[column]
                address = addresses[column] + start * widths[column]
                _add_codes(keys[:rows], base, address, widths[column], stride)
                base, keys, spare = keys, spare, keys
            for row in range(np.uint64(rows)):
                number = np.uint64(start) + row
                state = np.uint64(row_states[number]) if len(row_states) else number
                if state < np.uint64(len(values)):
                    weight = spread(weights[number] if len(weights) else 1.0, lanes)
                    for at in range(np.uint64(0), width, step):
                        terms = weight * load(values, state * width + at, lanes)
                        add_to(joint, base[row] * width + at, terms)
        for column in range(first, last):
            size //= sizes[column]
            table = out[done : done + sizes[column] * slots * values.shape[1]]
            _peel(joint, sizes[column], size * values.shape[1], table)
            done += len(table)
        first = last


@kernel
def look_up_by_code(
    addresses: Ints,
    widths: Ints,
    sizes: Ints,
    tables: Floats,
    lanes: Lanes,
    pack_slots: int,
    out: Floats,
) -> None:
    """Add to each row of `out` its codes' entries in `tables`, which lie one under another.

    Columns are packed as in `count_dense`: their entries are added up in a joint table first.
    """
    keys, spare = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    zeros, fields = np.zeros(_BLOCK, np.uint32), out.shape[1]
    width, step = row_width(fields, lanes), np.uint64(len(lanes))
    first = done = len(sizes) * 0  # a literal would compile the helpers twice
    while first < len(sizes):
        last, size = _pack(sizes, first, first * 0 + 1, pack_slots)
        joint, filled = np.zeros((size, fields)), 1
        for column in range(first, last):
            for slot in range(filled * sizes[column] - 1, -1, -1):
                before, code = divmod(slot, sizes[column])
                for field in range(fields):
                    joint[slot, field] = joint[before, field] + tables[done + code, field]
            filled, done = filled * sizes[column], done + sizes[column]
        for start in range(0, len(out), _BLOCK):
            rows, stride, base = min(_BLOCK, len(out) - start), size, zeros
            for column in range(first, last):
                stride //= sizes[column]
                address = addresses[column] + start * widths[column]
                _add_codes(keys[:rows], base, address, widths[column], stride)
                base, keys, spare = keys, spare, keys
            for row in range(np.uint64(rows)):
                own = (np.uint64(start) + row) * width
                for at in range(np.uint64(0), width, step):
                    add_to(out, own + at, load(joint, base[row] * width + at, lanes))
        first = last


@kernel
def list_entries(
    dense: Floats,
    dense_squares: Floats,
    sizes: Ints,
    cell_starts: Ints,
    offsets: Ints,
    state: Codes,
    level: Codes,
    weight: Floats,
    square: Floats,
) -> None:
    """List the occupied slots of dense tables by cell, level and class, less the absent state."""
    states = np.uint64(cell_starts[-1] + 1)
    table = found = np.uint64(0)
    for column in range(len(sizes)):
        size = np.uint64(sizes[column])
        for cell in range(len(cell_starts) - 1):
            first, last = np.uint64(cell_starts[cell]), np.uint64(cell_starts[cell + 1])
            # One loop over the cell's slots: a loop over its few states would be mispredicted.
            code, one = np.uint64(0), first
            for _ in range(size * (last - first)):
                slot = table + code * states + one
                count = dense[slot]
                state[found], level[found] = one, code
                weight[found], square[found] = count, dense_squares[slot]
                found += np.uint64(count > 0)
                one += np.uint64(1)
                code += np.uint64(one == last)
                one = first if one == last else one
        table += size * states
        offsets[column + 1] = found


@kernel
def relabel(
    row_states: Codes, address: int, width: int, states: int, lookup: Codes, out: Codes
) -> None:
    """Give each row the state `lookup[its code * states + its state]`."""
    _add_codes(out, row_states, address, width, states)
    for row in range(np.uint64(len(out))):
        out[row] = lookup[out[row]]


@kernel
def sum_powers(
    states: Codes, values: Floats, centre: float, mass: Floats, squares: Floats, out: Floats
) -> None:
    """Add each row's powers from 0 to its state, under both weights. Empty weights are all 1."""
    for row in range(len(states)):
        state, value = states[row], values[row] - centre
        first, second = (mass[row], squares[row]) if len(mass) else (1.0, 1.0)
        for power in range(out.shape[2]):
            out[state, 0, power] += first
            out[state, 1, power] += second
            first, second = first * value, second * value


@kernel
def place_keys(known: Array, keys: Array, out: Codes) -> None:
    """Each key's place among the known ones, or 0. Hashing is ten times as fast as bisection."""
    shift = np.uint64(64 - _KEY_BITS)
    table = np.zeros(2**_KEY_BITS + len(known), np.uint32)  # one more than a place; 0 is free
    for place in range(len(known)):
        slot = known[place] * _GOLDEN >> shift
        while table[slot]:
            slot += np.uint64(1)
        table[slot] = place + 1
    for row in range(len(keys)):
        slot = keys[row] * _GOLDEN >> shift
        while table[slot] and known[table[slot] - 1] != keys[row]:
            slot += np.uint64(1)
        out[row] = max(table[slot], 1) - 1


@kernel
def sum_by_unit(
    units: Codes,
    states: Codes,
    mass: Floats,
    own: Floats,
    pools: Ints,
    slots: Codes,
    values: Floats,
    slope: float,
    out: Floats,
) -> None:
    """Add each row's `values[state]` at [pool, slot], with `slope * own` in the first field.

    Empty arrays play no part.
    """
    if values.shape[1] == 1 and len(own) == 0:  # plain counts, which are most of the work
        _count_by_unit(units, states, mass, pools, slots, values, out)
        return
    size, width = np.uint64(out.shape[1]), np.uint64(values.shape[1])
    sums, terms = out.ravel(), values.ravel()
    for row in range(np.uint64(len(states))):
        state = np.uint64(states[row])
        if state < len(slots):
            weight = mass[row] if len(mass) else 1.0
            start = (np.uint64(pools[units[row]]) * size + slots[state]) * width
            for field in range(width):
                sums[start + field] += weight * terms[state * width + field]
            if len(own):
                sums[start] += weight * slope * own[row]


@kernel
def _count_by_unit(
    units: Codes,
    states: Codes,
    mass: Floats,
    pools: Ints,
    slots: Codes,
    values: Floats,
    out: Floats,
) -> None:
    flat, width = out.reshape(-1), np.uint64(out.shape[1])
    for row in range(len(states)):
        state = states[row]
        if state < len(slots):
            weight = mass[row] if len(mass) else 1.0
            flat[np.uint64(pools[units[row]]) * width + slots[state]] += weight * values[state, 0]
