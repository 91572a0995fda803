"""The loops that fit tables. They read cells, not rows.

Sums come in a power of two of *copies*, which neighbouring cells take in turn: an addition to a
slot would otherwise wait for the one before.
"""

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.runtime.kernels import kernel, summing_kernel
from catsieve.runtime.simd import Lanes, add_to, load, row_width, spread, store, total

_MOST_PASSES = 8
_ZERO = np.uint64(0)


@kernel
def add_by_slot(
    outer: Codes, inner: Codes, stride: int, values: Floats, lanes: Lanes, copies: Floats
) -> None:
    """Add each cell's values to row `outer * stride + inner` of one of the copies."""
    step, width = np.uint64(stride), row_width(values.shape[1], lanes)
    turns, slots = np.uint64(len(copies) - 1), np.uint64(copies.shape[1])
    for cell in range(np.uint64(len(outer))):
        first = ((cell & turns) * slots + outer[cell] * step + inner[cell]) * width
        for at in range(_ZERO, width, np.uint64(len(lanes))):
            add_to(copies, first + at, load(values, cell * width + at, lanes))


@kernel
def expect_by_slot(
    slots: Codes, rows: Floats, shares: Floats, lanes: Lanes, copies: Floats
) -> None:
    """Add each cell's expected rows by class to its slot, and then their variances."""
    width, one = row_width(shares.shape[1], lanes), spread(1.0, lanes)
    turns, size = np.uint64(len(copies) - 1), np.uint64(copies.shape[1])
    for cell in range(np.uint64(len(slots))):
        first, weight = ((cell & turns) * size + slots[cell]) * (width + width), rows[cell]
        for at in range(_ZERO, width, np.uint64(len(lanes))):
            share = load(shares, cell * width + at, lanes)
            expected = spread(weight, lanes) * share
            add_to(copies, first + at, expected)
            add_to(copies, first + width + at, expected * (one - share))


@kernel
def leave_unexpected(copies: Floats, observed: Floats, tie: float, out: Floats) -> None:
    """Fill `out` with each slot's rows less those expected, by class, and then their curvatures."""
    classes = observed.shape[1]
    for slot in range(len(out)):
        for klass in range(classes):
            left, variance = observed[slot, klass], 0.0
            for copy in range(len(copies)):
                left -= copies[copy, slot, klass]
                variance += copies[copy, slot, classes + klass]
            out[slot, klass], out[slot, classes + klass] = left, tie * variance


@summing_kernel
def scale_odds(slots: Codes, factors: Floats, lanes: Lanes, shares: Floats) -> None:
    """Multiply each cell's odds by its slot's factors."""
    width, step = row_width(shares.shape[1], lanes), np.uint64(len(lanes))
    for cell in range(np.uint64(len(slots))):
        first, own, whole = slots[cell] * width, cell * width, 0.0
        for at in range(_ZERO, width, step):
            whole += total(load(shares, own + at, lanes) * load(factors, first + at, lanes))
        inverse = spread(1 / whole, lanes)
        for at in range(_ZERO, width, step):
            odds = load(shares, own + at, lanes) * load(factors, first + at, lanes)
            store(shares, own + at, odds * inverse)


@kernel
def step_levels(
    margin: Floats, prior: Floats, length: float, longest: float, effects: Floats, step: Floats
) -> float:
    """Take part of Newton's step for unrelated slots, and give its gain.

    `margin` then omits the effects.
    """
    classes, gain = effects.shape[1], 0.0
    for slot in range(len(effects)):
        for klass in range(classes):
            pull, curvature = margin[slot, klass], margin[slot, classes + klass]
            margin[slot, klass] = pull + curvature * effects[slot, klass]
            best = margin[slot, klass] * prior[slot] / (1 + curvature * prior[slot])
            move = min(max(best - effects[slot, klass], -longest), longest)
            step[slot, klass] = move * length
            effects[slot, klass] += move * length
            gain += curvature * move * move / 2
    return gain


@summing_kernel
def step_curves(
    margin: Floats,
    basis: Floats,
    is_centred: bool,
    prior: Floats,
    length: float,
    longest: float,
    weights: Floats,
    step: Floats,
    components: Floats,
) -> float:
    """The same for effects that are `weights` times some curves, by coordinate descent.

    `components` gets the curves' own margin. If `is_centred`, each curve comes with the constant
    that leaves the overall odds alone.
    """
    slots, classes, gain = len(margin), weights.shape[1], 0.0
    left, curvature, moved = np.empty(slots), np.empty(slots), np.empty(slots)
    middles, changes = np.zeros(len(basis)), np.empty(len(basis))
    for klass in range(classes):
        whole = 1e-300
        for slot in range(slots):
            left[slot], curvature[slot] = margin[slot, klass], margin[slot, classes + klass]
            whole += curvature[slot]
            moved[slot] = 0
        for at in range(len(basis)):
            first = second = 0.0
            for slot in range(slots):
                first += curvature[slot] * basis[at, slot]
                second += curvature[slot] * basis[at, slot] ** 2
            middles[at], changes[at] = first / whole * is_centred, 0
            components[at, classes + klass] = max(second - middles[at] * first, 0)
        for _ in range(_MOST_PASSES):
            progress = 0.0
            for at in range(len(basis)):
                middle, own, pull = middles[at], components[at, classes + klass], 0.0
                for slot in range(slots):
                    pull += left[slot] * (basis[at, slot] - middle)
                weight = weights[at, klass] + changes[at]
                components[at, klass] = pull + own * weight
                change = components[at, klass] * prior[at] / (1 + own * prior[at]) - weight
                for slot in range(slots):
                    move = change * (basis[at, slot] - middle)
                    moved[slot] += move
                    left[slot] -= move * curvature[slot]
                changes[at] += change
                progress += own * change * change / 2
            gain += progress
            if progress < 0.05:
                break
        taken = length
        for slot in range(slots):
            taken = min(taken, length * 2 * longest / (abs(moved[slot]) + 1e-300))
        for slot in range(slots):
            step[slot, klass] = moved[slot] * taken
        for at in range(len(basis)):
            weights[at, klass] += changes[at] * taken
    return gain


@summing_kernel
def list_residuals(
    counts: Floats, rows: Floats, shares: Floats, tie: float, lanes: Lanes, out: Floats
) -> None:
    """Fill `out` with each cell's residuals by class, and then their curvatures.

    A fit has already taken up part of any new table's curvature, and of the residuals' variance
    with it. So curvatures are lowered by as much as the residuals are smaller than expected.
    """
    width, step = row_width(shares.shape[1], lanes), np.uint64(len(lanes))
    one, seen, expected = spread(1.0, lanes), spread(1e-300, lanes), spread(1e-300, lanes)
    for cell in range(np.uint64(len(rows))):
        for at in range(cell * width, cell * width + width, step):
            share, count = load(shares, at, lanes), load(counts, at, lanes)
            size = spread(rows[cell], lanes) * share
            seen = seen + size * share + count * (one - share - share)
            expected = expected + size * (one - share)
    factor = spread(tie * min(max(total(seen) / total(expected), 1e-3), 1), lanes)
    for cell in range(np.uint64(len(rows))):
        first = cell * width
        for at in range(first, first + width, step):
            share = load(shares, at, lanes)
            size = spread(rows[cell], lanes) * share
            store(out, first + at, load(counts, at, lanes) - size)
            store(out, first + at + width, factor * size * (one - share))


@kernel
def list_terms(
    cells: Ints, classes: Ints, shares: Floats, tie: float, lanes: Lanes, out: Floats
) -> None:
    """Fill `out` with the residuals and the curvatures of one row of each state."""
    width, one = row_width(shares.shape[1], lanes), spread(1.0, lanes)
    for state in range(np.uint64(len(cells))):
        first, own = state * (width + width), np.uint64(cells[state]) * width
        for at in range(_ZERO, width, np.uint64(len(lanes))):
            share = load(shares, own + at, lanes)
            store(out, first + at, spread(-1.0, lanes) * share)
            store(out, first + width + at, spread(tie, lanes) * share * (one - share))
        out[state, np.uint64(classes[state])] += 1


@summing_kernel
def list_trends(counts: Floats, rows: Floats, shares: Floats, scores: Floats, out: Floats) -> None:
    """Fill `out` with each cell's residual in the classes' scores, and its curvature."""
    for cell in range(np.uint64(len(rows))):
        pull = first = second = 0.0
        for klass in range(np.uint64(len(scores))):
            pull += counts[cell, klass] * scores[klass]
            first += shares[cell, klass] * scores[klass]
            second += shares[cell, klass] * scores[klass] ** 2
        out[cell, 0] = pull - rows[cell] * first
        out[cell, 1] = rows[cell] * max(second - first * first, 0)


@kernel
def list_misses(totals: Floats, rows: Floats, means: Floats, precision: float, out: Floats) -> None:
    """The same for a quantity."""
    for cell in range(np.uint64(len(rows))):
        out[cell, 0] = (totals[cell, 0] - rows[cell] * means[cell, 0]) * precision
        out[cell, 1] = rows[cell] * precision
