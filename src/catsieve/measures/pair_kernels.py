"""Loops over many two-way tables at once. The innermost runs across tables, so it vectorises."""

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.runtime.kernels import helper, kernel

_TABLES_AT_ONCE = 256


@helper
def _add_margins(level: Codes, weight: Floats, start: int, count: int, margins: Floats) -> None:
    """For each level, the sum of its entries and the sum of their squares."""
    flat = margins.reshape(-1)
    for slot in range(len(flat)):
        flat[slot] = 0
    first = np.uint64(start)
    for entry in range(len(level)):
        one = level[entry]
        for table in range(np.uint64(count)):
            value = weight[entry, first + table]
            margins[0, one, table] += value
            margins[1, one, table] += value * value


@helper
def _tau(levels: Floats, classes: Floats, sums: Floats, tau: Floats, chance: Floats) -> None:
    rows, agreement, error, occupied = sums[0], sums[1], sums[2], sums[3]
    for table in range(len(tau)):
        rows[table] = agreement[table] = error[table] = occupied[table] = 0
    for klass in range(classes.shape[1]):
        for table in range(len(tau)):
            size = classes[0, klass, table]
            rows[table] += size
            agreement[table] += size * size
    for level in range(levels.shape[1]):
        for table in range(len(tau)):
            size = levels[0, level, table]
            error[table] += (size * size - levels[1, level, table]) / (size if size > 0 else 1.0)
            occupied[table] += 1.0 if size > 0 else 0.0
    for table in range(len(tau)):
        initial = (rows[table] * rows[table] - agreement[table]) / rows[table]
        share = 1 - error[table] / initial
        tau[table] = 0.0 if share < 0 and initial > 0 else share if initial > 0 else np.nan
        chance[table] = (occupied[table] - 1) / (rows[table] - 1)


@kernel
def both_taus(
    first: Codes,
    second: Codes,
    first_size: int,
    second_size: int,
    weight: Floats,
    tau: Floats,
    chance: Floats,
) -> None:
    """Fill in each table's tau and its mean on unweighted noise, first to second and then back."""
    tables = weight.shape[1]
    step = min(tables, _TABLES_AT_ONCE)
    firsts, seconds = np.empty((2, first_size, step)), np.empty((2, second_size, step))
    sums = np.empty((4, step))
    for start in range(0, tables, step):
        stop = min(start + step, tables)
        _add_margins(first, weight, start, stop - start, firsts)
        _add_margins(second, weight, start, stop - start, seconds)
        _tau(firsts, seconds, sums, tau[0, start:stop], chance[0, start:stop])
        _tau(seconds, firsts, sums, tau[1, start:stop], chance[1, start:stop])


@kernel
def fold_by_level(level: Codes, values: Floats, largest: bool, out: Floats) -> None:
    """Add each row of `values` to its level's row of `out`, or keep the larger of the two."""
    for entry in range(len(level)):
        one = level[entry]
        for table in range(values.shape[1]):
            so_far, value = out[one, table], values[entry, table]
            out[one, table] = max(so_far, value) if largest else so_far + value


@kernel
def place_both(values: Floats, firsts: Ints, seconds: Ints, matrix: Floats) -> None:
    """Put `values[0, i, j]` at [firsts[i], seconds[j]], and `values[1, i, j]` opposite."""
    for second in range(len(seconds)):
        row = np.uint64(seconds[second])
        for first in range(len(firsts)):
            matrix[row, np.uint64(firsts[first])] = values[1, first, second]
    for first in range(len(firsts)):
        row = np.uint64(firsts[first])
        for second in range(len(seconds)):
            matrix[row, np.uint64(seconds[second])] = values[0, first, second]
