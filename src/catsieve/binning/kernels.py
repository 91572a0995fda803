"""The loops behind cutting and grouping. They read counts, not rows."""

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.measures.baseline import Layout
from catsieve.runtime.kernels import kernel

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
    square: Floats,
    atom_of: Codes,
    measure: int,
    chance: float,
    steps: Floats,
) -> None:
    """Score every run of atoms in every cell, less `chance` times what noise would score.

    Summing `steps` along both axes gives, at [i, j], the score of atoms i to j - 1. A cell only
    visits the atoms that it holds; the differences carry each score across the empty ones.
    Levels whose atom is past the last are left out.
    """
    atoms = len(steps) - 2
    ends = np.zeros(atoms + 1, np.uint32)  # 0, and then one past each atom that the cell holds
    sums = np.zeros((atoms + 1, layout.classes + 2))  # running weight by class, in all, and noise
    entry = 0
    while entry < len(state):
        cell = layout.cell[state[entry]]
        first, last = layout.starts[cell], layout.starts[cell + 1]
        width, found = last - first, 0
        while entry < len(state) and state[entry] < last:
            one, atom = state[entry], atom_of[level[entry]]
            if atom < atoms and width > 1:
                if ends[found] != atom + 1:
                    found += 1
                    ends[found] = atom + 1
                    for field in range(width + 2):
                        sums[found, field] = sums[found - 1, field]
                sums[found, one - first] += weight[entry]
                sums[found, width] += weight[entry]
                sums[found, width + 1] += square[entry] * layout.noise[one]
            entry += 1
        scale, per_row = layout.scale[first:last], 1 / layout.total[cell]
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
                noise = (sums[stop, ranks + _ONE] - sums[start, ranks + _ONE]) * (
                    1 - size * per_row
                )
                score = (squares - chance * noise) / size
                if measure != TAU:
                    score = largest + _TIE_BREAK * score if measure == LAMBDA else information
                steps[top, ends[stop]] += score - previous
                steps[bottom, ends[stop]] -= score - previous
                previous = score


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
