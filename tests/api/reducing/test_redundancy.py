"""`redundancy` finds what was planted, and nothing else."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import catsieve as cs
from tests import oracle


def independent(seed=0, rows=2000, columns=12, levels=4):
    random = np.random.default_rng(seed)
    return {f"x{at}": random.integers(levels, size=rows) for at in range(columns)}, random


def spoiled(values, random, share=0.02):
    return np.where(random.random(len(values)) < share, random.permutation(values), values)


def test_twins_recodes_and_chains():
    table, random = independent(columns=2)
    age = random.integers(18, 90, 2000)
    table |= {"decade": age // 10, "old": age >= 60, "age": age, "same": 7 - table["x0"]}
    found = cs.redundancy(table)
    assert found.stand_ins == {"decade": ["age"], "old": ["age"], "same": ["x0"]}
    assert [(one.kind, one.tau) for one in found.redundant] == [
        ("exact", pytest.approx(1)),
        ("exact", pytest.approx(1)),
        ("twin", 1),
    ]
    assert (found.twins, found.keep) == ([["x0", "same"]], ["x0", "x1", "age"])


@pytest.mark.parametrize("rows", [1000, 40_000])
def test_sums_that_no_single_column_gives_away(rows):
    table, random = independent(rows=rows, columns=20)
    table["two"] = spoiled((table["x1"] + table["x7"]) % 4, random)
    table["three"] = spoiled((table["x2"] + table["x9"] + table["x15"]) % 4, random)
    found = cs.redundancy(table)
    assert found.stand_ins == {"two": ["x1", "x7"], "three": ["x2", "x9", "x15"]}
    for one in found.redundant:
        expected = cs.associate(table, one.column, one.stand_ins).tau_adjusted
        assert (one.kind, one.tau) == ("near", pytest.approx(expected))


@given(st.integers(0, 10**6))
def test_what_is_dropped_is_explained_by_what_stays(seed):
    table, random = independent(seed, rows=400, columns=4, levels=3)
    for at in range(4):
        sources = random.choice(list(table), random.integers(1, 3), replace=False)
        lookup = random.permutation(np.arange(3 ** len(sources)) % 3).reshape([3] * len(sources))
        table[f"f{at}"] = lookup[tuple(table[name] for name in sources)]
    found = cs.redundancy(table, min_tau=1)
    exact = oracle.table(list(table), zip(*(one.tolist() for one in table.values()), strict=True))
    assert found.drop
    for name, stand_ins in found.stand_ins.items():
        assert set(stand_ins) <= set(found.keep)
        assert oracle.determines(exact, stand_ins, [name])


@pytest.mark.parametrize("kind", ["plain", "few rows", "rare", "copies", "weights", "numbers"])
def test_independent_columns_stay(kind):
    for seed in range(5):
        table, random = independent(seed, 40 if kind == "few rows" else 500, 15, 12)
        keywords = {"weights": random.lognormal(0, 1.5, 500)} if kind == "weights" else {}
        if kind == "rare":
            table |= {f"r{at}": random.random(500) < 0.006 for at in range(8)}
        if kind == "copies":
            table = {name: values.repeat(4) for name, values in table.items()}
        if kind == "numbers":
            table |= {f"n{at}": random.normal(size=500) for at in range(5)}
        assert cs.redundancy(table, **keywords).drop == []


def test_identifiers_explain_nothing():
    table, random = independent(columns=3)
    person = np.arange(2000) // 5
    table |= {"row": np.arange(2000), "name": [f"n{at}" for at in range(2000)]}
    table |= {"person_id": person, "sex": random.integers(2, size=400)[person]}
    assert cs.redundancy(table).drop == []
    assert cs.redundancy(table, columns=list(table)).drop == []


@pytest.mark.parametrize("skip", [np.nan, -1])
def test_a_shared_skip_pattern_explains_nothing(skip):
    table, random = independent(rows=5000, columns=3)
    asked = random.random(5000) < 0.1
    table |= {name: np.where(asked, random.random(5000) < 0.2, skip) for name in ("p", "q")}
    table |= {name: np.where(asked, random.random(5000), skip) for name in ("u", "v")}
    assert cs.redundancy(table).drop == []
    table["recode"] = np.where(asked, table["u"] > 0.5, skip)
    assert cs.redundancy(table).stand_ins == {"recode": ["u"]}


def test_numbers():
    random = np.random.default_rng(0)
    height, weight, x = random.normal([[1.7], [75], [0]], [[0.1], [12], [1]], (3, 5000))
    table = {"band": np.digitize(x, [-1, -0.3, 0.3, 1]), "x": x, "exp": np.exp(-x)}
    table |= {"height": height, "weight": weight, "bmi": weight / height**2}
    expected = {"band": ["x"], "exp": ["x"], "bmi": ["height", "weight"]}
    assert cs.redundancy(table).stand_ins == expected


def test_a_rare_flag_in_a_long_table():
    table, _ = independent(rows=200_000, columns=6, levels=16)
    table["flag"] = (table["x1"] == 3) & (table["x2"] == 5) & (table["x4"] == 0)
    assert cs.redundancy(table).stand_ins == {"flag": ["x1", "x2", "x4"]}


def test_a_better_set_is_found_among_many_that_fall_just_short():
    table, random = independent(rows=100_000, columns=25)
    is_odd = (table["x8"] == 0) & (table["x20"] == 0)
    table["almost"] = (table["x0"] + is_odd) % 4
    table["never"] = spoiled(table["x1"], random, 0.06)
    assert cs.redundancy(table).stand_ins == {"almost": ["x0", "x8", "x20"]}


def test_one_large_mixed_cell_does_not_hide_many_small_pure_ones():
    random = np.random.default_rng(0)
    place = np.where(random.random(30_000) < 0.05, 0, random.integers(1, 3000, 30_000))
    region = np.where(place == 0, random.integers(5, size=30_000), place % 5)
    assert cs.redundancy({"place": place, "region": region}).drop == ["region"]


def test_weights_and_counts():
    table, random = independent(columns=3)
    is_odd = random.random(2000) < 0.3
    table["copy"] = np.where(is_odd, random.integers(4, size=2000), table["x0"])
    amounts = np.where(is_odd, 1, 50)
    assert cs.redundancy(table).drop == []
    repeated = {name: values.repeat(amounts) for name, values in table.items()}
    [expected] = cs.redundancy(repeated).redundant
    assert expected.column == "copy"
    assert cs.redundancy(table, counts=amounts).redundant[0].tau == pytest.approx(expected.tau)
    small, large = (cs.redundancy(table, weights=amounts * scale) for scale in (1e-3, 1e3))
    assert small.redundant[0].tau == pytest.approx(large.redundant[0].tau)
    assert small.redundant[0].tau == pytest.approx(expected.tau, abs=1e-3)


def test_a_wide_table_combines_near_relatives_and_says_so():
    table, _ = independent(rows=1500, columns=200)
    table["top"] = np.maximum(np.maximum(table["x3"], table["x70"]), table["x150"] - 1)
    found = cs.redundancy(table)
    assert found.stand_ins == {"top": ["x3", "x70", "x150"]}
    assert "nearest relatives" in repr(found)


def test_a_survey(public_data):
    table = cs.read(public_data / "gss-2016.csv.gz")
    found = cs.redundancy(table, weights="wtssall")
    recodes = {"agegrp": "age", "kids": "childs", "bigregion": "region", "obama": "pres12"}
    assert {name: found.stand_ins[name][0] for name in recodes} == recodes
    assert not any("zodiac" in [name, *others] for name, others in found.stand_ins.items())
    shuffled = table.sample(fraction=1, shuffle=True, seed=0)
    assert cs.redundancy(shuffled, weights="wtssall").stand_ins == found.stand_ins


def test_the_result_explains_itself():
    table, _ = independent(columns=2)
    found = cs.redundancy(pl.DataFrame(table | {"<b>": table["x0"] // 2}))
    assert found.to_frame().rows() == [("<b>", ["x0"], pytest.approx(1), "exact")]
    assert json.loads(json.dumps(found.to_dict()))["drop"] == ["<b>"]
    assert "&lt;b&gt;" in found.to_html()
    assert "<b>" not in found.to_html()
    assert "none can be dropped" in repr(cs.redundancy(table))


@pytest.mark.parametrize(
    "table",
    [{"a": [1]}, {"a": [1, 2], "b": [None, None]}, {"a": [1, 2, 3], "b": ["p", None, None]}],
)
def test_tiny_tables(table):
    for keywords in ({}, {"columns": list(table)}):
        assert cs.redundancy(table, **keywords).to_frame().height == 0


@pytest.mark.parametrize("min_tau", [90, 0, float("nan"), "high"])
def test_bad_min_tau(min_tau):
    with pytest.raises(cs.OptionError, match="min_tau must be"):
        cs.redundancy({"a": [1, 2]}, min_tau=min_tau)
