"""What a reduct is worth, and measurements that would make it worthless."""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings

import catsieve as cs
from tests.reduction.tables import cases


def noise(seed, rows=300, columns=20):
    random = np.random.default_rng(seed)
    return random.integers(3, size=(rows, columns)), random.integers(2, size=rows)


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("shape", [(300, 20), (1000, 3)])
def test_noise_does_not_beat_chance(shape, copies):
    alarms = np.zeros(2)
    for seed in range(20):
        x, y = noise(seed, *shape)
        if shape[1] > 3:  # with few columns, copies cannot be told from repeats
            x, y = x.repeat(copies, axis=0), y.repeat(copies)
        alarms += cs.reduct(x, y).beats_chance, cs.reduct(x).beats_chance
    assert alarms.max() <= 1


def test_a_worthless_reduct_says_so_first():
    x, y = noise(0)
    for found, advice in [(cs.reduct(x, y), "select"), (cs.reduct(x), "redundancy")]:
        assert "merely tell the rows apart" in found.describe().findings[0]
        assert advice in found.describe().findings[0]


def test_structure_beats_chance():
    x, _ = noise(0)
    assert cs.reduct(x, (x[:, 0] + x[:, 1]) % 3).beats_chance
    assert cs.reduct(x[:, :2], (x[:, 0] + x[:, 1]) % 3).beats_chance  # though nothing is dropped
    assert cs.reduct(np.column_stack([x[:, :3], x[:, 0] + x[:, 1]])).beats_chance
    store, day = np.array(list(product(range(20), range(15)))).T
    key = cs.reduct(np.column_stack([store, day, x[:, :3]]))
    assert (key.features, key.beats_chance) == ([0, 1], True)
    assert not cs.reduct(np.column_stack([np.arange(300), x])).beats_chance


@pytest.mark.parametrize(
    ("file", "beats_chance"),
    [("mushroom.csv.gz", True), ("kr-vs-kp.csv", True), ("gss-2016.csv.gz", False)],
)
def test_public_tables(public_data, file, beats_chance):
    table = cs.read(public_data / file)
    assert cs.reduct(table, table.columns[-1]).beats_chance is beats_chance


@settings(max_examples=150)
@given(cases(has_target=True))
def test_rules_against_leaving_each_row_out(case):
    if "weights" in case.keywords:
        return
    found = cs.reduct(case.data, "y", **case.keywords)
    counts = case.keywords.get("counts", [1] * len(case.data["y"]))
    if found.has_copies:
        return
    cells = defaultdict(Counter)
    for row, count in enumerate(counts):
        cells[tuple(case.data[name][row] for name in found.features)][case.data["y"][row]] += count
    shared = {key: classes for key, classes in cells.items() if classes.total() > 1}
    covered, right = sum(classes.total() for classes in shared.values()), Fraction(0)
    for classes in shared.values():
        for label, rows in classes.items():
            others = classes - Counter([label])
            leaders = [one for one in others if others[one] == max(others.values())]
            right += Fraction(rows * (label in leaders), len(leaders))
    assert found.coverage == pytest.approx(covered / sum(counts))
    assert found.accuracy == (pytest.approx(right / covered) if covered else None)
    sizes = sorted((classes.total() for classes in shared.values()), reverse=True)
    assert [rule.rows for rule in found.rules] == sizes[:10]
    for rule in found.rules:
        classes = shared[tuple(rule.when.values())]
        assert classes[rule.then] == max(classes.values()) == round(rule.accuracy * rule.rows)


def test_worth_ignores_row_order_and_the_scale_of_weights():
    x, _ = noise(1, 200, 6)
    y, weights = x[:, :3].sum(axis=1) % 2, np.random.default_rng(0).integers(1, 3, 200)
    found = cs.reduct(x.astype(str), y, weights=weights)
    again = cs.reduct(x[::-1].astype(str), y[::-1], weights=1000 * weights[::-1])
    assert [(one.when, one.rows) for one in again.rules] == [
        (one.when, one.rows) for one in found.rules
    ]
    assert (again.beats_chance, again.coverage) == (True, pytest.approx(found.coverage))


@pytest.mark.parametrize("rows", [200, 50_000])
def test_a_measurement_is_cut_against_the_target(rows, caplog):
    random = np.random.default_rng(0)
    x = random.normal(size=rows)
    labels = {name: random.integers(40, size=rows) for name in "ab"}
    table = pl.DataFrame({**labels, "x": x, "other": random.normal(size=rows), "y": x > 0.3})
    found = cs.reduct(table, "y")
    assert (found.features, found.consistent, found.beats_chance) == (["x"], True, True)
    [cut] = found.cuts["x"]
    assert ((x > cut) == (x > 0.3)).all()
    assert "no cut of it" in found.set_aside["other"]
    assert "cut against the target" in repr(found)
    assert cs.is_reduct(table, ["x"], "y")
    assert "Cut against the target" in caplog.text
    assert not cs.reduct(table, "y", nominal="x").cuts
    assert not cs.reduct(table, "y", columns=["x", "a"]).cuts


def test_a_measurement_gets_a_bin_for_each_class():
    x = np.random.default_rng(0).normal(size=2000)
    found = cs.reduct({"x": x, "n": np.arange(2000) % 3}, np.digitize(x, np.linspace(-1.5, 1.5, 7)))
    assert (found.features, found.consistent, len(found.cuts["x"])) == (["x"], True, 7)


def test_copies_do_not_make_a_measurement_a_cause():
    random = np.random.default_rng(0)
    x, y = random.normal(size=500), random.integers(2, size=500)
    found = cs.reduct({"x": x.repeat(2)}, y.repeat(2))
    assert (found.features, found.has_copies, found.beats_chance) == (["x"], True, False)
    assert cs.reduct({"region": np.arange(50).repeat(40)}, y[:50].repeat(40)).beats_chance


def test_two_measurements_with_gaps():
    x, z = np.random.default_rng(0).normal(size=(2, 3000))
    x[::7] = np.nan
    found = cs.reduct({"x": x, "z": z, "n": np.arange(3000) % 50}, (x > 0) & (z > 0.5))
    assert (found.features, found.consistent) == (["x", "z"], True)
    assert any(rule.when["x"] is None for rule in found.rules)
