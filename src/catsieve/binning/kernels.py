"""The loops behind cutting and grouping. They read counts, not rows."""

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.measures.gains.baseline import Layout
from catsieve.runtime.kernels import kernel, summing_kernel

TAU, LAMBDA, ENTROPY = range(3)

# Lambda is flat wherever the modal class stays the same. A trace of tau decides those ties.
_TIE_BREAK = 1e-7
_ONE = np.uint64(1)


@kernel
def add_interval_scores(
    layout: Layout,
    state: Codes,
    level: Codes,
    weight: Floats,
    vectors: Floats,
    atom_of: Codes,
    measure: int,
    steps: Floats,
) -> None:
    """Score every run of atoms in every cell.

    Summing `steps` along both axes gives, at [i, j], the score of atoms i to j - 1. A cell only
    visits the atoms that it holds; the differences carry each score across the empty ones.
    Levels whose atom is past the last are left out. If entries have `vectors`, their sums of
    residuals, those take the place of classes.
    """
    atoms, fields = len(steps) - 2, vectors.shape[1]
    ends = np.zeros(atoms + 1, np.uint32)  # 0, and then one past each atom that the cell holds
    sums = np.zeros((atoms + 1, layout.classes + 1))  # running weight by class, and in all
    entry, ones = 0, np.ones(fields)
    while entry < len(state):
        cell = layout.cell[state[entry]]
        first, last = layout.starts[cell], layout.starts[cell + 1]
        width, found = fields or last - first, 0
        while entry < len(state) and state[entry] < last:
            one, atom = state[entry], atom_of[level[entry]]
            if atom < atoms and (fields or width > 1):
                if ends[found] != atom + 1:
                    found += 1
                    ends[found] = atom + 1
                    for field in range(width + 1):
                        sums[found, field] = sums[found - 1, field]
                for field in range(fields):
                    sums[found, field] += vectors[entry, field]
                if not fields:
                    sums[found, one - first] += weight[entry]
                sums[found, width] += weight[entry]
            entry += 1
        scale = ones if fields else layout.scale[first:last]
        ranks = np.uint64(width)  # unsigned indices need no check for wrapping around
        for start in range(np.uint64(found)):
            top, bottom = ends[start], ends[start + _ONE]
            previous = 0.0
            for stop in range(start + _ONE, np.uint64(found + 1)):
                size = max(sums[stop, ranks] - sums[start, ranks], 1e-300)
                squares = largest = information = 0.0
                for rank in range(ranks):
                    count = sums[stop, rank] - sums[start, rank]
                    squares += scale[rank] * count * count
                    if measure == LAMBDA:
                        largest = max(largest, count)
                    elif measure == ENTROPY and count > 0:
                        information += count * np.log(count / size)
                score = squares / size
                if measure != TAU:
                    score = largest + _TIE_BREAK * score if measure == LAMBDA else information
                steps[top, ends[stop]] += score - previous
                steps[bottom, ends[stop]] -= score - previous
                previous = score


@kernel
def sum_steps(steps: Floats) -> None:
    """Sum along both axes in place, and leave -inf wherever i to j - 1 is no run of atoms."""
    above = np.zeros(len(steps))
    for start in range(len(steps)):
        total = 0.0
        for stop in range(len(steps)):
            above[stop] += steps[start, stop]
            total += above[stop]
            steps[start, stop] = total if stop > start else -np.inf


@kernel
def merge_closest(distances: Floats, weights: Floats, groups: Ints, losses: Floats) -> None:
    """Ward's method: keep merging the two groups whose union loses least.

    `distances` are squared. Row k - 1 of `groups` gets each point's group when k are left, and
    `losses[k - 1]` what the merges so far have lost. `distances` and `weights` are used up.
    """
    points = len(weights)
    group, alive = np.empty(points, np.int64), np.empty(points, np.uint32)
    for one in range(points):
        group[one] = alive[one] = one  # group g is stored at the point `alive[g]`
    lost = 0.0
    for left in range(points, 0, -1):
        least, bar, kept, dropped = np.inf, np.inf, 0, 0
        for at in range(left):
            one = alive[at]
            for before in range(at):
                other = alive[before]
                union = weights[one] + weights[other]
                spread = distances[one, other] * weights[one] * weights[other]
                if spread < bar * union:
                    least, kept, dropped = spread / union, before, at
                    bar = least * (1 - 1e-9) - 1e-12
        if left <= len(groups):
            losses[left - 1] = lost
            for one in range(points):
                groups[left - 1, one] = group[one]
        lost += least
        keep, drop = alive[kept], alive[dropped]
        share = weights[drop] / (weights[keep] + weights[drop])
        within = share * (1 - share) * distances[keep, drop]
        weights[keep] += weights[drop]
        for one in range(points):
            merged = (1 - share) * distances[keep, one] + share * distances[drop, one] - within
            distances[keep, one] = distances[one, keep] = merged
            group[one] = kept if group[one] == dropped else group[one] - (group[one] > dropped)
        for at in range(dropped, left - 1):
            alive[at] = alive[at + 1]


@summing_kernel
def score_runs(sums: Floats, variances: Floats, scores: Floats) -> None:
    """At [i, j], the gain of one effect for atoms i to j - 1, from running sums that start at 0."""
    for first in range(len(sums)):
        for stop in range(first + 1, len(sums)):
            gain = 0.0
            for field in range(sums.shape[1]):
                total = sums[stop, field] - sums[first, field]
                gain += total * total / (variances[stop, field] - variances[first, field] + 1e-9)
            scores[first, stop] = gain / 2


@kernel
def extend_runs(
    scores: Floats, later: Floats, price: float, tolerance: float, best: Floats, stops: Ints
) -> None:
    """Bellman's step: from each atom, the best run followed by the `later` score at its end.

    If `best` is `later`, any number of runs may follow. Ties go to the shortest run.
    """
    for first in range(len(scores) - 2, -1, -1):
        most, stops[first] = -np.inf, len(scores) - 1
        for stop in range(first + 1, len(scores)):
            total = scores[first, stop] + later[stop]
            if total > most + tolerance:
                most = total
                stops[first] = stop
        best[first] = most - price
