"""The fit's vector kernels and its shortcuts, against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catsieve as cs
from catsieve.coding.request import Request
from catsieve.counting import local
from catsieve.counting.counts import RowCells, View
from catsieve.counting.folds import Fold
from catsieve.counting.opening import open_counter
from catsieve.fitting.grid import Sums
from catsieve.fitting.samples import sample_of
from catsieve.fitting.tables import Shape
from catsieve.model.predictor import softmax


@st.composite
def samples(draw):
    """Cells or rows of a fold, random means, and a view of each column. 70 classes get no lanes."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, classes = draw(st.sampled_from([400, 2500])), draw(st.sampled_from([2, 3, 70]))
    data = {f"x{j}": rng.integers(0, size, rows) for j, size in enumerate([2, 3, 5, 40])}
    extras = {name: rng.integers(1, 4, rows) for name in draw(st.sets(st.just("weights")))}
    request = Request(target=np.arange(rows) % classes, nominal="all", **extras)
    counter = open_counter(data, request).split(Fold(0, 5, 1))[0]
    whole = [counter.view(column) for column in range(4)]
    cells = counter.telling_apart(range(4)) if draw(st.booleans()) else counter.cells(whole)
    views = [View(one.column, 3, rng.integers(0, 3, one.size, np.uint8)) for one in whole]
    means = rng.dirichlet(np.ones(classes), len(cells))
    return sample_of(counter, cells), means, draw(st.permutations(views)), rng


def naive_slots(sample, views):
    bins = [view.bin_of_each_code()[sample.cells.bins(view.column)] for view in views]
    return np.ravel_multi_index(bins, [view.size for view in views])


def naive_sums(sample, views, values):
    sums = np.zeros((np.prod([view.size for view in views]), values.shape[1]))
    np.add.at(sums, naive_slots(sample, views), values)
    return sums


@settings(max_examples=30)
@given(samples())
def test_every_route_to_a_sum_by_slot_agrees(case):
    sample, values, views, _ = case
    grid, (first, *others) = sample.grid, views
    for some in (views[:1], views[:2], views[1:]):
        assert np.allclose(Sums(grid, values).by(some), naive_sums(sample, some, values))
    beside = np.vstack([naive_sums(sample, [view, first], values) for view in others])
    assert np.allclose(grid.sums_beside([first], others, values), beside)
    filled = len(np.unique(naive_slots(sample, views)))
    assert grid.fills_at_most(views, filled)
    assert not grid.fills_at_most(views, filled - 1)


@settings(max_examples=30)
@given(samples())
def test_margins_and_shifts_are_those_of_a_multinomial_logit(case):
    sample, means, views, rng = case
    shape, expected = (
        Shape(tuple(views[:2]), sample.lenses[0], np.ones(9)),
        sample.rows[:, None] * means,
    )
    by_cell = np.hstack([sample.totals - expected, shape.lens.tie * expected * (1 - means)])
    assert np.allclose(sample.margin(shape, means), naive_sums(sample, views[:2], by_cell))

    columns = np.arange(4)
    by_code = [naive_sums(sample, [sample.counter.view(one)], by_cell) for one in columns]
    terms, _ = sample.terms(means, shape.lens)
    assert np.allclose(sample.counter.sums(sample.cells, columns, terms), np.vstack(by_code))

    effects = rng.normal(size=(9, sample.width))
    shifted = softmax(np.log(means) + effects[naive_slots(sample, views[:2])])
    sample.shift(means, sample.grid.slots(shape), effects)
    assert np.allclose(means, shifted)


@pytest.mark.parametrize("is_quantity", [False, True])
def test_a_fit_on_rows_gives_what_a_fit_on_their_cells_does(monkeypatch, is_quantity):
    rng = np.random.default_rng(0)
    x, weights = rng.integers(0, 6, (3000, 5)), rng.lognormal(0, 0.5, 3000)
    y = x[:, 0] + 3 * (x[:, 1] > 2) * (x[:, 2] > 1) + 2 * rng.normal(size=len(x))
    y = y if is_quantity else y > 3
    on_rows = cs.select(x, y, weights=weights)
    assert isinstance(on_rows._parts.outcome.stage.fit.sample.cells, RowCells)
    monkeypatch.setattr(local, "_MOST_ROW_CELLS", 0)
    on_cells = cs.select(x, y, weights=weights)
    assert on_cells.features == on_rows.features
    predict = cs.Profile.predict if is_quantity else cs.Profile.predict_proba
    assert predict(on_cells, x) == pytest.approx(predict(on_rows, x), abs=1e-4)
    assert on_cells.tau == pytest.approx(on_rows.tau, abs=1e-5)
