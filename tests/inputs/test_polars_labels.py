"""Polars' text and categories, by whichever way their length and variety take them."""

import numpy as np
import polars as pl
import pytest

from catsieve.inputs import packing
from catsieve.inputs.dictionaries import without_gaps
from catsieve.inputs.series import raw_column


def text_of(rows, levels, nulls):
    rng = np.random.default_rng(levels)
    labels = [f"{'long label, ' * (at % 3)}{at}" for at in range(levels)] + [None] * nulls
    return pl.Series("x", labels, pl.String).gather(rng.permutation(rows) % len(labels))


def spelled_out(series):
    column = raw_column("x", series)
    assert len(set(column.values)) == len(column.values) == series.n_unique()
    return column.values[column.codes].tolist()


@pytest.mark.parametrize("nulls", [False, True])
@pytest.mark.parametrize("levels", [1, 254, 255, 256, 2**14 - 1, 2**14, 2**14 + 1])
def test_long_text_keeps_every_label(levels, nulls):
    text = text_of(20_000, levels, nulls)
    assert spelled_out(text) == spelled_out(packing._packed(text)) == text.to_list()


@pytest.mark.parametrize("nulls", [False, True])
@pytest.mark.parametrize("others", [0, 26, 27, 28, 250, 251, 70_000])
def test_a_shared_dictionary_gives_only_the_labels_in_use(others, nulls):
    shared, text = pl.Categorical(pl.Categories.random()), text_of(50, 5, nulls)
    strangers = pl.Series([f"other {at}" for at in range(others)], dtype=pl.String)
    whole = pl.concat([text[:2], strangers.alias("x"), text]).cast(shared)
    assert spelled_out(whole.tail(50)) == text.to_list()


@pytest.mark.parametrize("late", [0, 84, 85, 86, 101, 116, 117, 118, 70_000])
def test_a_label_that_comes_late_is_ranked_with_the_rest(late):
    places = np.append(np.tile([100, 102], 3000), late).astype(np.uint32)
    used, ranks = np.unique(places, return_inverse=True)
    assert [one.tolist() for one in without_gaps(places)] == [ranks.tolist(), used.tolist()]


@pytest.mark.parametrize("rows", [0, 3, 10_000])
@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_a_column_without_labels(kind, rows):
    column = raw_column("x", pl.Series([None] * rows, dtype=kind))
    assert column.values[column.codes].tolist() == [None] * rows
