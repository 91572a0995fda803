"""The stratified bootstrap of the share of tau that some of the predictors retain."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.counting.counts import Cells, run_starts
from catsieve.measures.association import Measures, coarsen
from catsieve.measures.class_weights import class_alphas
from catsieve.measures.design.unit_sums import UnitSums
from catsieve.measures.losses import class_misses, thetas

_COUNTS_AT_ONCE = 2**20
_NO_TAU = 1e-12


def retained_shares(
    measures: Measures, places: Sequence[int], resamples: int, seed: int
) -> tuple[Floats, Floats]:
    """The share in the sample, and in each draw of every class's rows anew among its cells.

    Where rows come in groups, whole groups are drawn instead.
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

    generator = np.random.default_rng(seed)
    units = measures.units
    if units and units.has_groups:
        draw, width = partial(_draw_groups, units, generator), max(units.weight.shape)
    else:
        weight = units.weight if units else cells.weight[None]
        classes = _classes(cells, _fingerprints(coarse)[parent])
        draw, width = partial(_draw_rows, cells, weight, classes, generator), len(cells.states)
    batch = max(_COUNTS_AT_ONCE // width, 1)
    shares = [retained(draw(min(batch, resamples - done))) for done in range(0, resamples, batch)]
    return retained(cells.weight[None]), np.concatenate(shares)


def _draw_rows(
    cells: Cells, strata: Floats, classes: list[Ints], generator: np.random.Generator, count: int
) -> Floats:
    """Draw each class's rows anew within each stratum, given `strata[stratum, state]`."""
    # A state stands for its effective number of rows, each of one weight.
    unit = cells.square / cells.weight
    drawn = np.zeros((count, len(unit)))
    for rows, states in product(strata / unit, classes):
        if size := rows[states].sum():
            chances = (rows[states] / size * 2**40).round()  # the same however sums were rounded
            whole = max(round(size), 1)
            counts = generator.multinomial(whole, chances / chances.sum(), count)
            drawn[:, states] += counts * (size / whole if len(strata) > 1 else 1)
    return drawn * unit


def _draw_groups(units: UnitSums, generator: np.random.Generator, count: int) -> Floats:
    """Rao and Wu's bootstrap: all but one of each stratum's groups. Lone groups share a stratum."""
    strata = np.zeros(len(units.weight), np.int64) if units.strata is None else units.strata
    strata = np.where(np.bincount(strata)[strata] > 1, strata, -1)
    factors = np.ones((count, len(strata)))
    for stratum in np.unique(strata):
        members = strata == stratum
        if (size := int(members.sum())) > 1:
            counts = generator.multinomial(size - 1, np.full(size, 1 / size), count)
            factors[:, members] = counts * size / (size - 1)
    return factors @ units.weight


def _classes(cells: Cells, parents: Floats) -> list[Ints]:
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
    if measures.weighted or measures.units:  # only then do the classes' shares move between draws
        alphas = np.array(
            [class_alphas(measures.class_weights, measures.classes, one) for one in shares]
        )
    with np.errstate(invalid="ignore"):  # a draw of groups may lack a class
        taus: Floats = np.nansum(alphas * thetas(wrong, sizes), axis=1)
    return taus
