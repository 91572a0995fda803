"""Chosen columns, bins and measures depend on the data alone, not on how they are held."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catsieve as cs

METHODS = {
    "select": lambda *arguments, **keywords: cs.select(*arguments, **keywords).binning,
    "k": lambda *arguments, **keywords: cs.select(*arguments, k=3, **keywords).binning,
    "discretize": cs.discretize,
}

pytestmark = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
few = settings(max_examples=12)


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, levels = draw(st.sampled_from([60, 400, 1500])), draw(st.sampled_from([3, 12, 200]))
    label, code = rng.integers(0, levels, rows), rng.integers(-2, 4, rows)
    amount = np.round(rng.normal(size=rows) * 64) / 8
    scores = 1.5 * rng.normal(size=(levels, 3))[label] + rng.normal(size=(6, 3))[code]
    scores += np.outer(amount / 8, rng.normal(size=3)) + rng.gumbel(size=(rows, 3))
    return pd.DataFrame(
        {
            "label": [f"v{one}" for one in label],
            "code": code,
            "amount": np.where(rng.random(rows) < 0.1, np.nan, amount),
            "noise": rng.choice(["a", "b", None], rows),
            "y": scores.argmax(1),
        }
    )


def essence(binning, rename=lambda level: level):
    groups = {
        name: {frozenset(map(rename, group)) for group in groups}
        for name, groups in binning.groups.items()
    }
    taus = [round(tau, 9) for tau in binning.tau.values()]
    return list(binning.columns), binning.cuts, groups, taus


@few
@given(tables())
def test_row_order_index_and_threads(method, table):
    shuffled = table.sample(frac=1, random_state=0)
    assert essence(method(shuffled, "y", threads=1)) == essence(method(table, "y", threads=3))


@few
@given(tables())
def test_level_names_and_unused_levels(method, table):
    def flipped(level):
        return level[::-1] if isinstance(level, str) else level

    labels = table["label"].map(flipped)
    renamed = table.assign(label=pd.Categorical(labels, ["unused", *sorted(set(labels))]))
    assert essence(method(renamed, "y"), flipped) == essence(method(table, "y"))


@few
@given(tables())
def test_container_and_dtype(method, table):
    expected = essence(method(table, "y"))
    for other in (
        table.astype({"amount": "float32", "code": float, "label": object}),
        table.astype(object),
        table.convert_dtypes(),
        table.convert_dtypes(dtype_backend="pyarrow"),
        pl.from_pandas(table),
        pl.from_pandas(table).with_columns(pl.col(str).cast(pl.Categorical)).lazy(),
        pa.table(table),
    ):
        assert essence(method(other, "y")) == expected


@few
@given(tables())
def test_counts_are_repeated_rows(method, table):
    counts = np.arange(len(table)) % 4
    repeated = table.loc[table.index.repeat(counts)]
    assert essence(method(table, "y", counts=counts)) == essence(
        method(repeated, "y", groups=False)
    )


@few
@given(tables())
def test_weights_have_no_scale_and_zero_is_absent(method, table):
    weights = np.arange(len(table)) % 5 / 7
    present = method(table[weights > 0], "y", weights=1000 * weights[weights > 0])
    assert essence(method(table, "y", weights=weights)) == essence(present)
