"""The loops that fit tables. They read cells, not rows."""

import numpy as np

from catsieve.arrays import Codes, Floats
from catsieve.runtime.kernels import kernel, summing_kernel

_MOST_PASSES = 8


@kernel
def add_by_slot(outer: Codes, inner: Codes, stride: int, values: Floats, out: Floats) -> None:
    """Add each cell's values to row `outer * stride + inner` of `out`."""
    step, width = np.uint64(stride), np.uint64(values.shape[1])
    for cell in range(np.uint64(len(outer))):
        slot = outer[cell] * step + inner[cell]
        for field in range(width):
            out[slot, field] += values[cell, field]


@kernel
def expect_by_slot(
    slots: Codes, rows: Floats, shares: Floats, observed: Floats, tie: float, out: Floats
) -> None:
    """Fill `out` with each slot's rows less those expected, by class, and then their curvatures."""
    classes = np.uint64(shares.shape[1])
    for cell in range(np.uint64(len(slots))):
        slot, size = slots[cell], rows[cell]
        for klass in range(classes):
            share = shares[cell, klass]
            out[slot, klass] += size * share
            out[slot, classes + klass] += size * share * (1 - share)
    for slot in range(len(out)):
        for klass in range(classes):
            out[slot, klass] = observed[slot, klass] - out[slot, klass]
            out[slot, classes + klass] *= tie


@kernel
def scale_odds(slots: Codes, factors: Floats, shares: Floats) -> None:
    """Multiply each cell's odds by its slot's factors."""
    classes = np.uint64(shares.shape[1])
    for cell in range(np.uint64(len(slots))):
        slot, total = slots[cell], 0.0
        for klass in range(classes):
            total += shares[cell, klass] * factors[slot, klass]
        inverse = 1 / total
        for klass in range(classes):
            shares[cell, klass] *= factors[slot, klass] * inverse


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
            total, curvature = margin[slot, klass], margin[slot, classes + klass]
            margin[slot, klass] = total + curvature * effects[slot, klass]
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
                middle, own, total = middles[at], components[at, classes + klass], 0.0
                for slot in range(slots):
                    total += left[slot] * (basis[at, slot] - middle)
                weight = weights[at, klass] + changes[at]
                components[at, klass] = total + own * weight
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
def list_residuals(counts: Floats, rows: Floats, shares: Floats, tie: float, out: Floats) -> None:
    """Fill `out` with each cell's residuals by class, and then their curvatures.

    A fit has already taken up part of any new table's curvature, and of the residuals' variance
    with it. So curvatures are lowered by as much as the residuals are smaller than expected.
    """
    classes, seen, expected = np.uint64(shares.shape[1]), 1e-300, 1e-300
    for cell in range(np.uint64(len(rows))):
        for klass in range(classes):
            share = shares[cell, klass]
            seen += rows[cell] * share * share + counts[cell, klass] * (1 - 2 * share)
            expected += rows[cell] * share * (1 - share)
    factor = tie * min(max(seen / expected, 1e-3), 1)
    for cell in range(np.uint64(len(rows))):
        for klass in range(classes):
            size = rows[cell] * shares[cell, klass]
            out[cell, klass] = counts[cell, klass] - size
            out[cell, classes + klass] = factor * size * (1 - shares[cell, klass])


@summing_kernel
def list_trends(counts: Floats, rows: Floats, shares: Floats, scores: Floats, out: Floats) -> None:
    """Fill `out` with each cell's residual in the classes' scores, and its curvature."""
    for cell in range(np.uint64(len(rows))):
        total = first = second = 0.0
        for klass in range(np.uint64(len(scores))):
            total += counts[cell, klass] * scores[klass]
            first += shares[cell, klass] * scores[klass]
            second += shares[cell, klass] * scores[klass] ** 2
        out[cell, 0] = total - rows[cell] * first
        out[cell, 1] = rows[cell] * max(second - first * first, 0)


@kernel
def list_misses(totals: Floats, rows: Floats, means: Floats, precision: float, out: Floats) -> None:
    """The same for a quantity."""
    for cell in range(np.uint64(len(rows))):
        out[cell, 0] = (totals[cell, 0] - rows[cell] * means[cell, 0]) * precision
        out[cell, 1] = rows[cell] * precision
