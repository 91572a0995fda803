from collections import Counter as Tally

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from catsieve.coding.request import Request
from catsieve.counting.counts import View
from catsieve.counting.folds import Fold
from catsieve.counting.opening import open_counter


@st.composite
def counted_tables(draw):
    """A counter, with each row's codes, class and weight. Sizes span both counting routes."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = draw(st.sampled_from([7, 300, 2500]))
    sizes = draw(st.lists(st.sampled_from([1, 2, 3, 9, 300, 2000]), min_size=3, max_size=6))
    data = {f"x{j}": rng.integers(0, size, rows) for j, size in enumerate(sizes)}
    target = np.arange(rows) % draw(st.integers(2, 5))
    extras = draw(st.sets(st.sampled_from(["weights", "counts"])))
    keywords = {name: rng.integers(1, 5, rows) for name in sorted(extras)}
    request = Request(target=target, columns=list(data), nominal="all", **keywords)
    counter = open_counter(data, request)
    codes = [
        coding.codes_of(values.astype(object))
        for coding, values in zip(counter.schema.codings, data.values(), strict=True)
    ]
    weights, counts = (keywords.get(name, np.ones(rows)) for name in ("weights", "counts"))
    weights = weights * (weights * counts).sum() / (weights**2 * counts).sum()
    return counter, codes, target, weights * counts, weights**2 * counts


def naive(columns, values):
    tally = Tally()
    for *key, value in zip(*(one.tolist() for one in columns), values, strict=True):
        tally[tuple(key)] += value
    return dict(sorted(tally.items()))


def assert_cells(cells, columns, target, mass, squares):
    keys = np.column_stack([cells.keys[cells.states.cell], cells.states.klass])
    assert [tuple(key) for key in keys.tolist()] == list(naive([*columns, target], mass))
    assert cells.weight == pytest.approx(list(naive([*columns, target], mass).values()))
    assert cells.square == pytest.approx(list(naive([*columns, target], squares).values()))


@given(counted_tables())
def test_refined_cells_match_a_naive_count(case):
    counter, codes, target, mass, squares = case
    halves = (np.arange(counter.view(1).size) % 2).astype(np.uint8)
    cells = counter.cells([counter.view(0), View(1, 2, halves), counter.view(2)])
    assert_cells(cells, [codes[0], codes[1] % 2, codes[2]], target, mass, squares)


@given(counted_tables())
def test_scan_matches_a_naive_count(case):
    counter, codes, target, mass, _ = case
    cells = counter.cells([counter.view(0)])
    seen = []
    for tables in counter.scan(cells, np.arange(len(codes)), lambda tables: tables):
        for at, column in enumerate(tables.columns):
            entries = slice(*tables.offsets[at : at + 2])
            state = tables.state[entries]
            keys = [cells.states.cell[state], tables.level[entries], cells.states.klass[state]]
            expected = naive([codes[0], codes[column], target], mass)
            assert list(zip(*(key.tolist() for key in keys), strict=True)) == list(expected)
            assert tables.weight[entries] == pytest.approx(list(expected.values()))
            seen.append(column)
    assert seen == list(range(len(codes)))


@given(counted_tables())
def test_cross_counts_every_pair(case):
    counter, codes, target, mass, _ = case
    views = [
        View(at, 3, (np.arange(size) % 3).astype(np.uint8)) if size > 9 else counter.view(at)
        for at, size in enumerate(counter.schema.sizes.tolist())
    ]
    bins = [codes[v.column] if v.lookup is None else v.lookup[codes[v.column]] for v in views]
    one_hot = np.hstack([np.eye(view.size)[one] for view, one in zip(views, bins, strict=True)])
    by_class = np.eye(target.max() + 1)[target] * mass[:, None]
    expected = np.einsum("ri,rj,rs->ijs", one_hot, one_hot, by_class)
    assert counter.cross(views) == pytest.approx(expected)


@given(counted_tables())
def test_folds_share_out_every_row_once(case):
    counter = case[0]
    views = [counter.view(0), counter.view(1)]
    held = 0
    for number in range(3):
        outside, inside = counter.split(Fold(number, 3, seed=1))
        assert outside.root.weight + inside.root.weight == pytest.approx(counter.root.weight)
        cells = inside.cells(views)
        assert cells.by_class(cells.weight) == pytest.approx(inside.root.weight)
        held += inside.root.weight
    assert held == pytest.approx(counter.root.weight)


def test_a_group_stays_on_one_side():
    group = np.arange(600) % 60
    request = Request(target=np.arange(600) % 2, groups=group, nominal="all")
    outside, inside = open_counter({"copy": group}, request).split(Fold(0, 3, seed=0))
    for side in (outside, inside):
        assert set(side.count(side.root, side.view(0)).weight) == {10}


@pytest.mark.parametrize("levels", [5, 40])  # bitsets, and scatter
@pytest.mark.parametrize("threads", [1, 2])
def test_cross_leaves_out_a_fold_on_a_table_of_many_runs(levels, threads):
    rng = np.random.default_rng(0)
    x, y, target = rng.integers(0, [[levels], [levels - 2], [3]], (3, 1_100_003))
    counter = open_counter({"x": x, "y": y}, Request(target=target, threads=threads))
    outside, _ = counter.split(Fold(0, 3, seed=0))
    views = [counter.view(0), counter.view(1)]
    cells = outside.cells(views)
    expected = cells.dense(cells.weight).reshape(levels, levels - 2, 3)
    counts = outside.cross(views)
    assert (counts[:levels, levels:] == expected).all()
    assert (counts == counts.transpose(1, 0, 2)).all()


def test_a_long_table_of_few_levels_is_counted_exactly():
    *columns, target = np.random.default_rng(0).integers(0, [[2], [11], [5], [3]], (4, 70_001))
    counter = open_counter(dict(zip("abc", columns, strict=True)), Request(target=target))
    ones = np.ones(len(target))
    assert_cells(counter.cells(map(counter.view, range(3))), columns, target, ones, ones)
