"""The stratified bootstrap of the share of tau that some of the predictors retain."""

from collections.abc import Sequence

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.counting.counts import Cells, run_starts
from catsieve.measures.association import Measures, coarsen
from catsieve.measures.class_weights import class_alphas
from catsieve.measures.losses import class_misses, thetas

_COUNTS_AT_ONCE = 2**20
_NO_TAU = 1e-12


def retained_shares(
    measures: Measures, places: Sequence[int], resamples: int, seed: int
) -> tuple[Floats, Floats]:
    """The share in the sample, and in each draw of every class's rows anew among its cells.

    A sample or a draw that has no tau has no share, and is left out.
    """
    cells = measures.counts
    coarse, parent = coarsen(cells, places)
    by_parent = np.argsort(parent, kind="stable")
    firsts = run_starts(parent[by_parent])

    def retained(weights: Floats) -> Floats:
        whole = _taus(measures, cells, weights)
        part = _taus(measures, coarse, np.add.reduceat(weights[:, by_parent], firsts, axis=1))
        return np.clip(part[whole > _NO_TAU] / whole[whole > _NO_TAU], 0, 1)

    # A state stands for its effective number of rows, each of one weight.
    unit = cells.square / cells.weight
    rows = cells.weight / unit
    strata = _strata(cells, _fingerprints(coarse)[parent])
    generator = np.random.default_rng(seed)
    batch = max(_COUNTS_AT_ONCE // len(rows), 1)
    shares = []
    for done in range(0, resamples, batch):
        drawn = np.empty((min(batch, resamples - done), len(rows)))
        for states in strata:
            size = rows[states].sum()
            chances = (rows[states] / size * 2**40).round()  # the same however sums were rounded
            drawn[:, states] = generator.multinomial(
                round(size), chances / chances.sum(), len(drawn)
            )
        shares.append(retained(drawn * unit))
    return retained(cells.weight[None]), np.concatenate(shares)


def _strata(cells: Cells, parents: Floats) -> list[Ints]:
    """Each class's states, ordered by their counts so that level names cannot steer the draws."""
    order = np.lexsort((_fingerprints(cells), parents, cells.states.klass))
    return np.split(order, run_starts(cells.states.klass[order])[1:])


def _fingerprints(cells: Cells) -> Floats:
    """For each state, a number that depends on its cell's counts alone."""
    mixed = cells.by_cell(cells.weight * np.exp(np.sin(cells.states.klass + 1.0)))
    return mixed.round(7)[cells.states.cell]


def _taus(measures: Measures, cells: Cells, weights: Floats) -> Floats:
    """Tau for each row of weights on the cells' states."""
    wrong, sizes = class_misses(cells, weights)
    shares = sizes / sizes.sum(axis=1, keepdims=True)
    alphas = measures.alphas
    if measures.weighted:  # only then do the classes' shares move between draws
        alphas = np.array(
            [class_alphas(measures.class_weights, measures.classes, one) for one in shares]
        )
    taus: Floats = (alphas * thetas(wrong, sizes)).sum(axis=1)
    return taus
