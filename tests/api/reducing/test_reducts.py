"""Reducts as users meet them: hard tables, limits, bad input and the result."""

import json
import signal
from itertools import combinations, islice, product

import numpy as np
import polars as pl
import pytest

import catsieve as cs
from tests.reduction.tables import with_difference_sets

XOR = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "c": ["p", "q", "p", "q"], "y": [0, 1, 1, 0]}


def noise(rows, columns, levels=2, seed=0):
    random = np.random.default_rng(seed)
    return random.integers(levels, size=(rows, columns)), random.integers(2, size=rows)


def test_parity_with_an_empty_core():
    bits = np.array(list(product([0, 1], repeat=7)))
    found = cs.reduct(np.hstack([bits, 1 - bits]), bits[:, 3:].sum(axis=1) % 2)
    assert (sorted(column % 7 for column in found.features), found.core) == ([3, 4, 5, 6], [])


def test_columns_that_say_nothing_give_an_empty_reduct():
    data = {"x": [0, 0, 1, 1], "y": [0, 1, 0, 1]}
    found = cs.reduct(data, "y", smallest=True, counts=[1, 2, 3, 6])
    assert (found.features, found.consistent, found.proven_smallest) == ([], False, True)
    assert "No column is needed" in repr(found)
    assert list(cs.reducts(data, "y")) == [()]
    assert list(cs.reducts({"constant": [1, 1]})) == [()]
    assert cs.reduct({"constant": [1]}).to_frame().height == 0


def test_counts_are_compared_exactly_and_weights_to_twelve_digits():
    data, big = {"x": [0, 0, 1, 1], "y": [0, 1, 0, 1]}, 10**9
    assert cs.reduct(data, "y", counts=[big, big + 1, big + 1, big + 2]).features == ["x"]
    assert cs.reduct(data, "y", weights=[0.1 + 0.2, 0.7, 0.9, 2.1]).features == []
    assert cs.reduct(data, "y", weights=[0.3, 0.7, 0.3, 0.7000000001]).features == ["x"]
    assert cs.reduct(data, "y", weights=[1e-30, 1, 2e-30, 1]).features == ["x"]


def test_many_equal_weights_do_not_drift_apart():
    y = np.tile([0, 1], 300_000)
    data = {"x": np.arange(len(y)) < 2, "y": y}
    assert cs.reduct(data, "y", weights=np.where(y, 0.1, 0.7)).features == []


@pytest.mark.parametrize("options", [{}, {"criterion": "tau"}])
def test_steps_on_a_table_of_many_words_and_tasks(options):
    x, _ = noise(30_000, 70, levels=5)
    y = (x[:, 3] > 1) + 2 * (x[:, 40] > 3) + 4 * (x[:, 69] > 0)
    found = cs.reduct(x, y, **options)
    assert found.features == [3, 40, 69]
    assert found.to_dict() == cs.reduct(x, y, threads=1, **options).to_dict()


def test_hitting_sets_across_words():
    sets = [{0, 64}, {63, 129}, {64, 129}, *({column} for column in range(65, 129))]
    core = tuple(range(65, 129))
    expected = [(0, *core, 129), (63, 64, *core), (64, *core, 129)]
    assert sorted(cs.reducts(with_difference_sets(sets, 130), "y")) == expected


@pytest.mark.parametrize("seed", range(5))
def test_answers_do_not_depend_on_row_order_or_level_names(seed):
    x, y = noise(60, 16, levels=3, seed=seed)
    order = np.random.default_rng(seed).permutation(len(y))
    renamed = np.array(["c", "a", "b"])[x[order]]
    for smallest in (False, True):
        assert cs.reduct(x, y, smallest).features == cs.reduct(renamed, y[order], smallest).features
    assert list(cs.reducts(x, y, limit=30)) == list(cs.reducts(renamed, y[order], limit=30))


def test_numbers_are_not_binned():
    values = np.repeat(np.arange(1000) / 7, 2)
    data = {"x": values, "y": np.arange(2000) // 2 % 2}
    for options in ({}, {"numeric": ["x"]}):
        found = cs.reduct(data, "y", **options)
        assert (found.features, found.consistent) == (["x"], True)


def test_a_file_gives_what_its_table_does(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("x,y\n1.5,a\n1.5,b\n2.5,a\n2.5,b\nNA,a\n")
    assert cs.reduct(path, "y").features == ["x"]
    assert cs.reduct(path, "y", missing="drop").features == []


def test_identifiers_are_set_aside_unless_named_or_keys_are_sought(caplog):
    rows = np.arange(100)
    mass = np.where(rows < 16, rows // 2, rows) * 0.37  # 92 values
    data = {"id": rows, "mass": mass, "x": rows % 2, "y": rows % 2}
    found = cs.reduct(data, "y")
    assert (found.features, list(found.set_aside)) == (["x"], ["id", "mass"])
    assert list(cs.reducts(data, "y")) == [("x",)]
    assert "'id' and 'mass'" in caplog.text
    assert sorted(cs.reducts(data, "y", columns=["id", "x"])) == [("id",), ("x",)]
    assert cs.is_reduct(data, "id", "y")
    assert cs.reduct(data).features == ["id"]


def test_a_constant_is_in_no_reduct():
    assert not cs.is_reduct(XOR | {"k": [1] * 4}, ["a", "b", "k"], "y")


def test_a_time_limit_gives_a_reduct_and_a_bound():
    x, y = noise(300, 80)
    found = cs.reduct(x, y, smallest=True, time_limit=0.05)
    assert not found.proven_smallest
    assert 1 <= found.lower_bound < len(found.features) <= len(cs.reduct(x, y).features)
    assert cs.is_reduct(x, found.features, y)
    assert "Time ran out" in repr(found)


def test_reducts_come_lazily():
    x, y = noise(300, 80)  # it has far too many to list
    first = list(islice(cs.reducts(x, y), 5))
    assert first == list(cs.reducts(x, y, limit=5))
    assert len(set(first)) == 5
    assert all(cs.is_reduct(x, names, y) for names in first)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_an_interrupt_stops_an_endless_search():
    x, y = noise(300, 80)
    cs.reduct(x, y, smallest=True, time_limit=0)  # so that compiling is not what is interrupted
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            cs.reduct(x, y, smallest=True)
    finally:
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "gini"}, "criterion must be"),
        ({"criterion": "ep"}, "ignores the target"),
        ({"criterion": "tau", "target": None}, "need a target"),
        ({"criterion": "entropy", "class_weights": "gk"}, "belong to the criterion"),
        ({"class_weights": {0: 0, 1: 1}}, "positive weight"),
        ({"keep": 99}, "keep must be"),
        ({"keep": float("nan")}, "keep must be"),
        ({"time_limit": 1}, "smallest=True"),
        ({"smallest": True, "time_limit": -1}, "time_limit must be"),
        ({"smallest": True, "costs": [1, 2, 3]}, "must map"),
        ({"smallest": True, "costs": {"a": 1}}, "no cost for 'b' and 'c'"),
        ({"smallest": True, "costs": {"a": 1, "b": -1, "c": 1}}, "cost of 'b'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(cs.OptionError, match=message):
        cs.reduct(XOR, **{"target": "y", **options})


def test_bad_requests_fail_before_any_reduct_is_asked_for():
    with pytest.raises(cs.OptionError, match="limit"):
        cs.reducts(XOR, "y", limit=-1)
    with pytest.raises(cs.ColumnError, match="'z'"):
        cs.reducts(XOR, "z")


@pytest.mark.parametrize("name", ["y", "absent", "c"])
def test_features_must_be_columns_that_can_be_used(name):
    with pytest.raises(cs.ColumnError, match=f"'{name}' cannot be in a reduct"):
        cs.is_reduct(XOR, [name], "y", exclude="c")


def test_the_result_explains_itself():
    found = cs.reduct(pl.DataFrame(XOR).rename({"c": "<c>"}), "y")
    assert (found.core, found.dropped, found.twins) == (["a"], ["<c>"], [["b", "<c>"]])
    assert found.to_frame().rows() == [("a", 1, 0, 0, True, True), ("b", 0, 1, 1, True, False)]
    assert json.loads(json.dumps(found.to_dict()))["steps"][1]["feature"] == "b"
    assert "Every reduct has a" in repr(found)
    assert "&lt;c&gt;" in found.to_html()


@pytest.mark.parametrize(
    ("file", "rows", "smallest", "core"),
    [
        ("soybean-large.csv", None, 9, 2),
        ("dermatology.csv", None, 6, 0),
        ("tic-tac-toe.csv", None, 8, 0),
        ("mushroom.csv.gz", None, 3, 0),
        ("kr-vs-kp.csv", None, 29, 27),
        ("connect-4.csv.gz", 13_512, 27, 0),
    ],
)
def test_the_reduction_papers_tables(public_data, file, rows, smallest, core):
    table = cs.read(public_data / file)[:rows]
    found = cs.reduct(table, table.columns[-1], smallest=True, missing="drop")
    assert (len(found.features), len(found.core), found.proven_smallest) == (smallest, core, True)


@pytest.mark.parametrize("unit", [1, 1e-12, 1e12])
def test_narrow_difference_sets_that_stall_the_walk(unit):
    triangles = [[3 * at, 3 * at + 1, 3 * at + 2] for at in range(40)]
    sets = [set(pair) for corners in triangles for pair in combinations(corners, 2)]
    costs = unit * (1 + np.random.default_rng(0).random(120) / 1e4)
    data = with_difference_sets(sets, 120)
    found = cs.reduct(data, "y", smallest=True, costs=dict(enumerate(costs)))
    assert found.dropped == [max(corners, key=costs.take) for corners in triangles]
    assert found.proven_smallest
