"""Repeated units and copies are found, and real predictors and natural repeats are left alone."""

import numpy as np
import polars as pl
import pytest

from catsieve import limits
from catsieve.coding.request import Request
from catsieve.counting.opening import open_counter
from tests.simulations import noise_columns, sample_network


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def opened(table, target="y", **keywords):
    return open_counter(table, Request(target=target, finds_groups=True, **keywords))


def groups_in(table, target="y", **keywords):
    return opened(table, target, **keywords).schema.design.groups


def noise(rng, rows=1000, kind="few levels", width=10, share=0.5):
    table = pl.DataFrame(noise_columns(rng, kind, rows, width))
    return table.with_columns(y=rng.random(rows) < share)


def panel(rng, name, units=300, rows=5, traits=2):
    unit = np.repeat(rng.permutation(units), rows)
    fixed = {f"trait{at}": rng.integers(3, size=units)[unit] for at in range(traits)}
    table = noise(rng, len(unit)).with_columns(**fixed, **{name: unit})
    return table.sample(fraction=1, shuffle=True, seed=0)


@pytest.mark.parametrize("kind", [pl.Int64, pl.String])
@pytest.mark.parametrize(("name", "traits"), [("subject", 0), ("nr", 0), ("v7", 2)])
def test_repeated_units_are_groups_and_no_predictor(rng, name, traits, kind):
    counter = opened(panel(rng, name, traits=traits).cast({name: kind}))
    schema = counter.schema
    assert schema.design.groups == name
    assert schema.roles()[name] == "set aside"
    assert "groups=False" in schema.design.assumed[0]
    assert len(counter.units) == 300


def test_batches_find_the_same_units(rng, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BATCH_ROWS", 900)
    table = panel(rng, "v7", units=3000, rows=2)
    whole, batched = opened(table), opened(table.reverse().lazy())
    assert len(whole.units) == 3000
    assert np.array_equal(whole.units.keys, batched.units.keys)


def test_a_shared_outcome_is_enough(rng):
    table = panel(rng, "v7", units=800, rows=3, traits=0)
    assert groups_in(table.with_columns(y=(rng.random(800) < 0.5)[table["v7"]])) == "v7"


def test_an_amount_that_marks_units_stays_a_predictor(rng):
    table = panel(rng, "income").with_columns(pl.col("income") * 137 + 9000)
    schema = opened(table).schema
    assert (schema.design.groups, schema.roles()["income"]) == ("income", "numeric")


def test_units_that_are_left_out_still_hold_rows_together(rng):
    assert groups_in(panel(rng, "patient_id"), exclude="patient_id") == "patient_id"


@pytest.mark.parametrize(
    ("name", "rows", "traits"), [("shop_id", 8, 3), ("v7", 8, 1), ("v7", 40, 3)]
)
def test_a_predictor_with_many_levels_stays_one(rng, name, rows, traits):
    assert groups_in(panel(rng, name, 100, rows, traits)) is None


def test_a_number_with_its_recodes_is_no_unit(rng):
    age = rng.integers(18, 90, 600)
    table = noise(rng, 600).with_columns(age=age, decade=age // 10, band=(age // 25).astype(str))
    assert groups_in(table) is None


@pytest.mark.parametrize("keywords", [{"groups": False}, {"counts": np.ones(3000)}])
def test_nothing_is_found_on_the_users_word(rng, keywords):
    assert groups_in(pl.concat([panel(rng, "subject")] * 2), **keywords) is None


def test_each_row_without_a_label_is_a_group(rng):
    table = noise(rng, 100).with_columns(g=pl.Series(["a", "b", None, None] * 25))
    assert len(opened(table, groups="g").units) == 52


@pytest.mark.parametrize(("kind", "width"), [("few levels", 10), ("numbers", 4)])
def test_an_oversampled_class_is_copies(rng, kind, width):
    table = noise(rng, kind=kind, width=width, share=0.1)
    more = table.filter("y").sample(800, with_replacement=True, seed=0)
    counter = opened(pl.concat([table, more]))
    assert groups_in(table) is None
    assert counter.schema.design.groups == "identical rows"
    assert len(counter.units) == table.n_unique()


def test_copies_of_measurements_are_found_in_a_sample_in_any_order(rng):
    table = pl.DataFrame({"a": rng.normal(size=9000), "b": rng.normal(size=9000)})
    table = table.with_columns(y=pl.col("a") > 1, c=pl.col("b").sign().cast(pl.String))
    twice = pl.concat([table, table])
    one, other = opened(twice), opened(twice.sort("b"))
    assert groups_in(table) is None
    assert one.schema.design.has_groups
    assert np.array_equal(one.units.keys, other.units.keys)


def test_natural_repeats_are_evidence(rng):
    few = noise(rng, 3000, width=4)
    source = rng.integers(50, size=(3000, 1))
    alike = np.where(rng.random((3000, 30)) < 0.01, rng.integers(50, size=(3000, 30)), source)
    blank = noise(rng, width=20).with_columns(pl.when(rng.random(1000) < 0.6).then(pl.exclude("y")))
    assert groups_in(few) is None
    assert groups_in(few.to_dummies(pl.selectors.string())) is None
    assert groups_in(alike, source[:, 0] % 2) is None
    assert groups_in(blank) is None


def test_a_second_weight_column_is_pointed_out(rng):
    weights = rng.lognormal(size=1000)
    table = noise(rng).with_columns(
        w=weights, exam_wt=weights * rng.uniform(1, 1.3, 1000), weight=rng.normal(70, 9, 1000)
    )
    [note] = opened(table, weights="w").schema.notes
    assert "'exam_wt' looks like another set of weights." in note


def test_public_tables_have_only_their_own_units(public_data, rng):
    found = {path.name: groups_in(path, None) for path in public_data.glob("*.csv*")}
    expected = {"psid.csv.gz": "id", "diabetes-130.csv.gz": "patient_nbr"}
    assert {name: groups for name, groups in found.items() if groups} == expected
    for path in public_data.glob("networks/*.bif"):
        assert groups_in(sample_network(path, rng, 5000)[0], None) is None
