"""Loops over rows that are grouped by cell.

Cell c has the rows `rows[starts[c] : starts[c + 1]]`, sorted by class. `word` holds several
columns of each row, as `BitFields` lays them out. Indices are unsigned, which spares each access
a test for a negative one.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numba.extending import intrinsic

from catsieve.arrays import Codes, Floats, Ints
from catsieve.reduction.counting.seam import Formula
from catsieve.runtime.kernels import helper, kernel

_GINI, _CLASS_ENTROPY, _CELL_ENTROPY, _COLLISION = map(int, Formula)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_ZERO, _ONE = np.uint64(0), np.uint64(1)
_SMALL_X_LOG_X = np.arange(256) * np.log(np.arange(256).clip(1))

# The fields of a part of a cell, while the cell is being split.
_SIZE, _OUTCOME, _IS_UNSETTLED, _NEXT_PLACE = range(4)

# Rows lie all over memory, so each is asked for this many rows before it is needed.
_AHEAD = np.uint64(24)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        for_reading, every_cache, of_data = map(cgutils.int32_t, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [address, for_reading, every_cache, of_data])
        return context.get_dummy_value()

    return types.none(array, types.uint64), generate


@kernel
def sort_by_class(classes: Codes, places: Ints, rows: Codes) -> None:
    """List the rows by class, each class in order. `places` is a zero for each, and one more."""
    for klass in classes:
        places[klass + 1] += 1
    for klass in range(1, len(places)):
        places[klass] += places[klass - 1]
    for row in range(len(classes)):
        rows[places[classes[row]]] = row
        places[classes[row]] += 1


@kernel
def split_cells(
    word: Codes,
    mask: np.uint64,
    outcomes: Codes,
    rows: Codes,
    starts: Ints,
    new_rows: Codes,
    new_starts: Ints,
) -> int:
    """Split each cell by the masked bits, write out the unsettled parts, and count them.

    Rows keep their order. `new_rows` has one spare place, to which dropped rows are written.
    """
    widest = 0
    for cell in range(len(starts) - 1):
        widest = max(widest, starts[cell + 1] - starts[cell])
    most_parts, bits = 1, mask
    while bits and most_parts < widest:
        most_parts, bits = 2 * most_parts, bits & (bits - _ONE)
    table = np.empty(4 * most_parts, np.uint32)
    keys, parts = np.empty(most_parts + 1, np.uint64), np.empty((most_parts + 1, 4), np.uint32)
    part_of = np.empty(widest, np.uint32)
    cells_left = written = 0
    last_place = np.uint64(len(rows) - 1)
    new_starts[0] = 0
    for cell in range(len(starts) - 1):
        first, size = np.uint64(starts[cell]), starts[cell + 1] - starts[cell]
        if size == 2:  # the commonest cell by far, and one that needs no table
            one, other = rows[first], rows[first + _ONE]
            for place in (first + _AHEAD, first + _AHEAD + _ONE):
                _prefetch(word, rows[min(place, last_place)])
                _prefetch(outcomes, rows[min(place, last_place)])
            new_rows[written], new_rows[written + 1] = one, other
            stays = (not (word[one] ^ word[other]) & mask) & (outcomes[one] != outcomes[other])
            written += 2 * stays
            cells_left += stays
            new_starts[cells_left] = written
            continue
        room = min(size, most_parts)  # a sparse table is quicker, as long as it fits in cache
        shift = leading_zeros(np.uint64((4 if room < 2**16 else 2) * room - 1))
        last_slot = ~_ZERO >> shift
        for slot in range(last_slot + _ONE):
            table[slot] = 0
        found = _ZERO
        for at in range(np.uint64(size)):
            row, ahead = rows[first + at], rows[min(first + at + _AHEAD, last_place)]
            _prefetch(word, ahead)
            _prefetch(outcomes, ahead)
            key = word[row] & mask
            slot = (key ^ (key >> np.uint64(32))) * _GOLDEN_RATIO >> shift
            while table[slot] and keys[table[slot]] != key:
                slot = (slot + _ONE) & last_slot
            if not table[slot]:
                found += _ONE
                table[slot], keys[found] = found, key
                parts[found, _SIZE] = parts[found, _IS_UNSETTLED] = 0
                parts[found, _OUTCOME] = outcomes[row]
            part = part_of[at] = table[slot]
            parts[part, _SIZE] += 1
            parts[part, _IS_UNSETTLED] |= outcomes[row] != parts[part, _OUTCOME]
        for number in range(_ONE, found + _ONE):
            is_unsettled = parts[number, _IS_UNSETTLED]
            parts[number, _NEXT_PLACE] = written if is_unsettled else len(rows)
            written += is_unsettled * parts[number, _SIZE]
            cells_left += is_unsettled
            new_starts[cells_left] = written
        for at in range(np.uint64(size)):
            part = part_of[at]
            new_rows[parts[part, _NEXT_PLACE]] = rows[first + at]
            parts[part, _NEXT_PLACE] += parts[part, _IS_UNSETTLED]
    return cells_left


@kernel
def hash_cells(
    words: Codes, masks: Codes, rows: Codes, starts: Ints, place_bits: np.uint64, keys: Codes
) -> None:
    """For each row a key that sorts by cell, by a hash of its masked bits, and by its place."""
    cell_bits = np.uint64(64) - leading_zeros(np.uint64(len(starts) - 1))
    for cell in range(len(starts) - 1):
        base = np.uint64(cell) << (np.uint64(64) - cell_bits)
        for at in range(np.uint64(starts[cell]), np.uint64(starts[cell + 1])):
            mixed, ahead = _ZERO, rows[min(at + _AHEAD, np.uint64(len(rows) - 1))]
            for word in range(len(masks)):
                _prefetch(words, np.uint64(word * words.shape[1] + ahead))
                mixed = (mixed ^ (words[word, rows[at]] & masks[word])) * _GOLDEN_RATIO
                mixed ^= mixed >> np.uint64(32)
            mixed = (mixed * _GOLDEN_RATIO) >> (cell_bits + place_bits)
            keys[at] = base | mixed << place_bits | at


@kernel
def shared_keys(
    keys: Codes, place_bits: np.uint64, rows: Codes, new_rows: Codes, new_starts: Ints
) -> int:
    """Write out the runs of two or more sorted keys that differ only in place, and count them."""
    places = (_ONE << place_bits) - _ONE
    cells = written = first = 0
    new_starts[0] = 0
    for end in range(1, len(keys) + 1):
        ahead = min(np.uint64(end) + _AHEAD, np.uint64(len(keys) - 1))
        is_shared = (keys[ahead] ^ keys[ahead - _ONE]) <= places
        _prefetch(rows, is_shared * (keys[ahead] & places))
        _prefetch(rows, is_shared * (keys[ahead - _ONE] & places))
        if end == len(keys) or (keys[end] ^ keys[first]) > places:
            if end - first > 1:
                for at in range(first, end):
                    new_rows[written] = rows[keys[at] & places]
                    written += 1
                cells += 1
                new_starts[cells] = written
            first = end
    return cells


@helper
def _x_log_x(weight: float) -> float:
    """Small counts are the common case. Subtraction may leave a weight just below zero."""
    if weight <= 0:
        return 0.0
    if weight < len(_SMALL_X_LOG_X) and np.uint8(weight) == weight:
        return _SMALL_X_LOG_X[np.uint8(weight)]  # type: ignore[no-any-return]
    return weight * np.log(weight)  # type: ignore[no-any-return]


@helper
def _class_term(formula: int, weight: float, scale: float) -> float:
    """What one class adds to the `terms` of its cell."""
    if formula == _GINI:
        return scale * weight * weight
    return _x_log_x(weight) if formula == _CLASS_ENTROPY else 0.0


@helper
def _impurity(formula: int, weight: float, terms: float) -> float:
    """A cell's impurity. Gini's lacks the part that is linear in the rows, which no split moves."""
    if formula == _GINI:
        return -min(max(terms / weight, 0.0), weight) if weight > 0 else 0.0
    return weight * weight if formula == _COLLISION else _x_log_x(weight) - terms


@kernel
def cell_impurities(
    formula: int,
    scales: Floats,
    classes: Codes,
    weights: Floats,
    rows: Codes,
    starts: Ints,
    out: Floats,
) -> None:
    """The impurity of each cell."""
    for cell in range(len(starts) - 1):
        total = terms = linear = in_class = 0.0
        end = np.uint64(starts[cell + 1])
        for at in range(np.uint64(starts[cell]), end):
            klass, ahead = classes[rows[at]], rows[min(at + _AHEAD, np.uint64(len(rows) - 1))]
            _prefetch(classes, ahead)
            _prefetch(weights, ahead)
            in_class += weights[rows[at]]
            if at + _ONE == end or classes[rows[at + _ONE]] != klass:
                total += in_class
                linear += scales[klass] * in_class
                terms += _class_term(formula, in_class, scales[klass])
                in_class = 0.0
        out[cell] = _impurity(formula, total, terms) + (linear if formula == _GINI else 0.0)


@kernel
def split_gains(
    formula: int,
    scales: Floats,
    classes: Codes,
    weights: Floats,
    rows: Codes,
    starts: Ints,
    word: Codes,
    mask: np.uint64,
    layout: Codes,
    slots: int,
    gains: Floats,
    added: Ints,
) -> None:
    """Add each masked column's gain and new cells to `gains` and `added`, at its lowest bit.

    Only the levels that differ from those of a cell's first row are counted. Their rows *leave*
    the cell, and what stays is found by subtraction. So a column that is constant in a cell, as
    most are in a small one, costs nothing there. Weights are positive.
    """
    in_class, in_cell, terms = np.zeros(slots), np.zeros(slots), np.zeros(slots)
    class_slots, cell_slots = np.empty(slots + 1, np.uint32), np.empty(slots + 1, np.uint32)
    column_of = np.empty(slots, np.uint8)
    left_class, left_cell, left_terms = np.zeros(64), np.zeros(64), np.zeros(64)
    last_place = np.uint64(len(rows) - 1)
    for cell in range(len(starts) - 1):
        at, end = np.uint64(starts[cell]), np.uint64(starts[cell + 1])
        first_word = word[rows[at]]
        cell_weight = cell_terms = 0.0
        cell_columns = cell_found = _ZERO
        while at < end:
            klass, class_weight = classes[rows[at]], 0.0
            class_columns = class_found = _ZERO
            while at < end and classes[rows[at]] == klass:
                codes, weight = word[rows[at]], weights[rows[at]]
                class_weight += weight
                ahead = rows[min(at + _AHEAD, last_place)]
                _prefetch(word, ahead)
                _prefetch(weights, ahead)
                _prefetch(classes, ahead)
                at += _ONE
                differing = (codes ^ first_word) & mask
                while differing:
                    bit = trailing_zeros(differing)
                    field, column = layout[bit, 0], layout[bit, 1]
                    differing &= ~field
                    slot = layout[bit, 2] + ((codes & field) >> column)
                    class_slots[class_found], column_of[slot] = slot, column
                    class_found += np.uint64(in_class[slot] == 0)
                    in_class[slot] += weight

            # The class is complete: move its counts into the cell's.
            scale = scales[klass]
            for place in range(class_found):
                slot = cell_slots[cell_found] = class_slots[place]
                cell_found += np.uint64(in_cell[slot] == 0)
                in_cell[slot] += in_class[slot]
                terms[slot] += _class_term(formula, in_class[slot], scale)
                left_class[column_of[slot]] += in_class[slot]
                class_columns |= _ONE << np.uint64(column_of[slot])
                in_class[slot] = 0
            class_term = _class_term(formula, class_weight, scale)
            cell_weight += class_weight
            cell_terms += class_term
            cell_columns |= class_columns
            while class_columns:
                column = trailing_zeros(class_columns)
                class_columns &= class_columns - _ONE
                stays = class_weight - left_class[column]
                left_terms[column] += class_term - _class_term(formula, stays, scale)
                left_cell[column] += left_class[column]
                left_class[column] = 0

        # The cell is complete: set its impurity against that of its parts.
        for place in range(cell_found):
            slot = cell_slots[place]
            gains[column_of[slot]] -= _impurity(formula, in_cell[slot], terms[slot])
            added[column_of[slot]] += 1
            in_cell[slot] = terms[slot] = 0
        before = _impurity(formula, cell_weight, cell_terms)
        while cell_columns:
            column = trailing_zeros(cell_columns)
            cell_columns &= cell_columns - _ONE
            stays = cell_weight - left_cell[column]
            gains[column] += before - _impurity(formula, stays, cell_terms - left_terms[column])
            left_cell[column] = left_terms[column] = 0
