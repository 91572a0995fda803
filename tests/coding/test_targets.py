"""What kind of target a table has."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import catsieve as cs
from catsieve import limits
from catsieve.coding.request import Request
from catsieve.counting.opening import open_counter

ROWS = 3000
LEVELS = ["low", "mid", "high"]


def opened(target, x=None, **keywords):
    x = np.arange(len(target)) % 7 if x is None else x
    return open_counter({"x": x, "y": target}, Request(target="y", quantities=True, **keywords))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("container", [np.array, list, lambda y: [f"{one}" for one in y]])
def test_fractions_are_a_quantity(rng, container):
    y = rng.normal(size=ROWS).round(3)
    counter = opened(container(y))
    extent, rising = counter.schema.extent, np.sort(y)
    assert counter.schema.kind == "quantity"
    assert counter.mean == pytest.approx(y.mean())
    assert counter.root.weight == pytest.approx([ROWS / 4] * 4, rel=0.02)
    assert [extent.lowest, extent.low, extent.high, extent.highest] == [*rising[[0, 4, -5, -1]]]


@pytest.mark.parametrize("share", [0.5, 0.1, 0.002])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_mostly_zero_quantity_has_two_bands_or_more(rng, share, sign):
    y = sign * rng.lognormal(size=ROWS) * (rng.random(ROWS) < share)
    weight = opened(y).root.weight
    assert len(weight) > 1
    assert weight.min() > 0


@pytest.mark.parametrize("values", [20, 60])
def test_whole_numbers_are_amounts_if_neighbours_are_alike(rng, values):
    y = rng.integers(values, size=ROWS)
    x = y + rng.normal(size=ROWS) * values / 4
    amounts, codes = opened(y, x).schema, opened(rng.permutation(values)[y], x).schema
    assert (amounts.kind, codes.kind) == ("quantity", "scale")
    assert codes.classes == list(range(values))
    assert "list it in nominal" in amounts.notes[-1]
    assert "list it in numeric" in codes.notes[-1]


def test_without_evidence_the_number_of_values_decides(rng):
    kinds = [opened(rng.integers(values, size=ROWS)).schema.kind for values in (2, 10, 26, 60)]
    assert kinds == ["classes", "scale", "scale", "quantity"]


def test_rare_values_without_a_gap_were_numbered_by_a_program(rng):
    y = np.unique(rng.zipf(1.7, ROWS), return_inverse=True)[1]
    assert opened(y).schema.kind == "scale"
    assert opened(rng.geometric(0.1, ROWS)).schema.kind == "quantity"


def test_the_kind_can_be_overruled(rng):
    assert opened(rng.integers(5, size=ROWS), numeric="y").schema.kind == "quantity"
    assert opened(rng.integers(60, size=ROWS) / 2, nominal="y").schema.kind == "classes"
    beside = Request(target=rng.integers(5, size=50), numeric="target", quantities=True)
    assert open_counter({"x": np.arange(50) % 3}, beside).schema.kind == "quantity"


def test_only_a_request_for_quantities_gets_one(rng):
    table = {"x": np.arange(ROWS) % 7, "y": rng.integers(60, size=ROWS) / 2}
    assert len(open_counter(table, Request(target="y")).schema.classes) == 60


def test_an_infinite_value_is_refused():
    with pytest.raises(cs.DataError, match="'y' holds an infinite value"):
        opened([1.5, 2.5, np.inf] * 5)


@pytest.mark.parametrize(
    ("target", "keywords", "kind", "classes"),
    [
        (pd.Categorical(LEVELS * 9, LEVELS, ordered=True), {}, "ordered", LEVELS),
        (pd.Categorical(LEVELS * 9, LEVELS), {}, "classes", sorted(LEVELS)),
        (pl.Series(LEVELS * 9, dtype=pl.Enum(LEVELS)), {}, "scale", LEVELS),
        (LEVELS * 9, {"ordered": {"y": LEVELS}}, "ordered", LEVELS),
        ([3, 1, 2] * 9, {"ordered": "y"}, "ordered", [1, 2, 3]),
        (["10-19", "5-9", "20+"] * 9, {}, "ordered", ["5-9", "10-19", "20+"]),
        (["Refused", *LEVELS] * 9, {"ordered": {"y": LEVELS}}, "scale", [*LEVELS, "Refused"]),
    ],
)
def test_classes_keep_their_order(target, keywords, kind, classes):
    schema = opened(target, **keywords).schema
    assert (schema.kind, schema.classes) == (kind, classes)


@pytest.mark.parametrize("step", [1, 0.25])
def test_batches_give_the_same_quantity(rng, monkeypatch, step):
    monkeypatch.setattr(limits, "MOST_BATCH_ROWS", 700)
    y = rng.integers(50, size=ROWS) * step
    table = pd.DataFrame({"x": y + rng.normal(size=ROWS) * 9, "y": y})
    batched = pl.from_pandas(table).lazy()
    whole, parts = (
        open_counter(one, Request(target="y", quantities=True)) for one in (table, batched)
    )
    assert parts.schema.kind == "quantity"
    assert parts.schema.extent == whole.schema.extent
    assert parts.moments(parts.root) == pytest.approx(whole.moments(whole.root))
