"""The loops behind cutting and grouping. They read counts, not rows."""

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.measures.baseline import Layout
from catsieve.runtime.kernels import kernel

TAU, LAMBDA, ENTROPY = range(3)

# Lambda is flat wherever the modal class stays the same. A trace of tau decides those ties.
_TIE_BREAK = 1e-7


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
    held = np.zeros(atoms + 1, np.int64)
    sums = np.zeros((atoms + 1, layout.classes + 2))  # running weight by class, in all, and noise
    entry = 0
    while entry < len(state):
        cell = layout.cell[state[entry]]
        first, last = layout.starts[cell], layout.starts[cell + 1]
        width, found = last - first, 0
        while entry < len(state) and state[entry] < last:
            one, atom = state[entry], atom_of[level[entry]]
            if atom < atoms and width > 1:
                if found == 0 or held[found - 1] != atom:
                    held[found] = atom
                    found += 1
                    for field in range(width + 2):
                        sums[found, field] = sums[found - 1, field]
                sums[found, one - first] += weight[entry]
                sums[found, width] += weight[entry]
                sums[found, width + 1] += square[entry] * layout.noise[one]
            entry += 1
        held[found] = atoms
        scale = layout.scale[first:last]
        for start in range(found):
            before, top, bottom = sums[start], held[start - 1] + 1 if start else 0, held[start] + 1
            previous = 0.0
            for stop in range(start, found):
                after = sums[stop + 1]
                size = max(after[width] - before[width], 1e-300)
                squares = largest = information = 0.0
                for rank in range(width):
                    count = after[rank] - before[rank]
                    squares += scale[rank] * count * count
                    largest = max(largest, count)
                    if measure == ENTROPY and count > 0:
                        information += count * np.log(count / size)
                noise = (after[width + 1] - before[width + 1]) * (1 - size / layout.total[cell])
                score = (squares - chance * noise) / size
                if measure != TAU:
                    score = largest + _TIE_BREAK * score if measure == LAMBDA else information
                steps[top, held[stop] + 1] += score - previous
                steps[bottom, held[stop] + 1] -= score - previous
                previous = score


@kernel
def merge_closest(distances: Floats, weights: Floats, groups: Ints, losses: Floats) -> None:
    """Ward's method: keep merging the two groups whose union loses least.

    `distances` are squared. Row k - 1 of `groups` gets each point's group when k are left, and
    `losses[k - 1]` what the merges so far have lost. `distances` and `weights` are used up.
    """
    points = len(weights)
    owner, rank = np.empty(points, np.int64), np.empty(points, np.int64)
    for one in range(points):
        owner[one] = one
    lost = 0.0
    for left in range(points, 0, -1):
        least, keep, drop, seen = np.inf, 0, 0, 0
        for one in range(points):
            if owner[one] == one:
                rank[one] = seen
                seen += 1
                for other in range(one):
                    if owner[other] == other:
                        union = weights[one] + weights[other]
                        loss = distances[one, other] * weights[one] * weights[other] / union
                        if loss < least * (1 - 1e-9) - 1e-12:
                            least, keep, drop = loss, other, one
        if left <= len(groups):
            losses[left - 1] = lost
            for one in range(points):
                groups[left - 1, one] = rank[owner[one]]
        lost += least
        share = weights[drop] / (weights[keep] + weights[drop])
        within = share * (1 - share) * distances[keep, drop]
        weights[keep] += weights[drop]
        for one in range(points):
            merged = (1 - share) * distances[keep, one] + share * distances[drop, one] - within
            distances[keep, one] = distances[one, keep] = merged
            if owner[one] == drop:
                owner[one] = keep
