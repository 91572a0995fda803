"""Quantities and ordered classes as targets."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import catsieve as cs
from benchmarks import designs

GRADES = ["low", "fair", "good", "high"]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    a, b, rows = rng.integers(0, 8, 500), rng.choice(list("pqr"), 500), rng.integers(1, 4, 500)
    score = a / 4 + (b == "q") + rng.normal(size=500)
    grade = pd.cut(score, [-np.inf, 0, 1, 2, np.inf], labels=GRADES)
    y = np.where(np.arange(500) == 7, 900, np.exp(score / 2))
    return pd.DataFrame({"a": a, "b": b, "y": y, "grade": grade, "w": rng.random(500), "n": rows})


def share_of_variance(vectors, cells, weights):
    def error(keys):
        means = vectors.mul(weights, axis=0).groupby(keys).transform("sum")
        means = means.div(weights.groupby(keys).transform("sum"), axis=0)
        return ((vectors - means) ** 2).sum(axis=1) @ weights

    return 1 - error(cells) / error(weights * 0)


def vectors_of(table, target):
    if target == "y":
        return table[["y"]]
    return pd.DataFrame({grade: 1.0 * (table["grade"] <= grade) for grade in GRADES})


@pytest.mark.parametrize("target", ["y", "grade"])
@pytest.mark.parametrize("keywords", [{}, {"weights": "w"}, {"counts": "n"}])
def test_tau_is_the_share_of_variance(table, target, keywords):
    weights = table[[*keywords.values()]].prod(axis=1)
    alone, both = (
        share_of_variance(vectors_of(table, target), [table[one] for one in names], weights)
        for names in ("a", "ab")
    )
    assert cs.rank(table, target, columns="a", **keywords).tau == pytest.approx([alone])
    added = cs.rank(table, target, given="a", columns="b", **keywords).tau
    assert added == pytest.approx([both - alone])
    binning = cs.discretize(table, target, columns="a", cuts={"a": range(7)}, **keywords)
    assert binning.tau["a"] == pytest.approx(alone)
    if target == "y":
        assert cs.associate(table, "y", ["a", "b"], **keywords).tau == pytest.approx(both)


@pytest.mark.parametrize("target", ["y", "grade"])
@pytest.mark.parametrize("given", [[], ["b"]])
def test_cuts_are_the_best_of_all(table, target, given):
    def tau(cuts):
        cells = [np.digitize(table["a"], cuts, right=True), *(table[one] for one in given)]
        return share_of_variance(vectors_of(table, target), cells, table["w"])

    found = cs.discretize(table, target, columns="a", given=given, bins=3, weights="w")
    assert found.cuts["a"] == list(max(combinations(range(7), 2), key=tau))


def test_a_normal_quantity_gets_the_figures_of_an_analysis_of_variance():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 5, 3000)
    y = 1e9 + 0.04 * x + rng.normal(size=3000)
    found = cs.associate({"x": x}, y)
    reference = stats.f_oneway(*(y[x == one] - 1e9 for one in range(5))).pvalue
    assert found.p_value == pytest.approx(reference, rel=0.3)
    assert found.tau_adjusted == pytest.approx(1 - (1 - found.tau) * 2999 / 2995)
    assert found.interval()[0] < found.tau < found.interval()[1]
    assert "of the variance of" in " ".join(repr(found).split())
    assert found.to_dict()["tau"] == found.to_frame()["tau"][0] == found.tau


def test_counts_are_repeated_rows(table):
    repeated = table.loc[table.index.repeat(table["n"])]
    counted, plain = (
        cs.rank(one, "y", columns=["a", "b"], counts=counts, groups=False)
        for one, counts in ((table, "n"), (repeated, None))
    )
    assert np.log(counted.p_values) == pytest.approx(np.log(plain.p_values))


def test_a_huge_value_hides_no_effect_and_gets_no_bin(table):
    assert (cs.rank(table, "y", columns=["a", "b"]).p_values < 1e-6).all()
    assert cs.associate(table, "y", "b").p_value < 1e-6
    binning = cs.discretize(table, "y", columns=["a", "b"])
    assert binning.groups["b"] == [["p", "r"], ["q"]]
    assert "far from the rest" in " ".join(binning.notes)


@pytest.mark.parametrize("target", ["ordered", "normal", "lognormal", "mostly zero", "a few huge"])
def test_noise_rarely_passes(target):
    significant, split = designs.alarms(0, target, runs=30)
    assert significant <= 0.08
    assert split <= 0.02


def test_dropping_missing_values_is_leaving_their_rows_out(table):
    table["a"], table["b"] = table["a"].where(table["n"] > 1), table["b"].where(table["w"] > 0.1)
    for target in ("y", "grade"):
        dropped = cs.rank(table, target, given="b", columns="a", missing="drop")
        absent = cs.rank(table.dropna(), target, given="b", columns="a")
        assert dropped.tau_adjusted == pytest.approx(absent.tau_adjusted)


def test_an_order_gains_power():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, (1000, 20))
    y = pd.qcut(0.2 * x.sum(1) + rng.normal(size=1000), 10, labels=list("jihgfedcba"))
    ordered, nominal = (cs.rank(x, one).p_values for one in (y, y.astype(str)))
    assert (ordered < 0.05).sum() >= (nominal < 0.05).sum() + 4


def test_somers_d_is_scipys_beside_the_nominal_measures(table):
    table["a"] = -table["a"].where(table["n"] > 1)
    table["band"] = pd.cut(table["a"], [-8, -5, -2, 0], labels=["z", "y", "x"])
    known = table.dropna()
    for name, ranks in (("a", known["a"]), ("band", known["band"].cat.codes)):
        found = cs.associate(table, "grade", name)
        expected = stats.somersd(ranks, known["grade"].cat.codes).statistic
        assert found.somers_d == pytest.approx(expected)
        assert found.interval("somers_d")[0] < expected < found.interval("somers_d")[1] < 0
    assert found.classes == GRADES
    assert 'moves towards "low"' in " ".join(found.describe().findings)
    assert found.tau == pytest.approx(cs.associate(table, table["grade"].astype(str), "band").tau)
    assert np.isnan(cs.associate(table, "grade", "b").somers_d)


def test_the_bins_of_a_quantity_have_means_which_are_saved(table, tmp_path):
    cs.discretize(table, "y", columns="a", cuts={"a": [1, 3, 5, 9]}).save(tmp_path / "bins.json")
    binning = cs.load(tmp_path / "bins.json")
    by_bin = table.groupby(np.digitize(table["a"], [1, 3, 5], right=True))["y"]
    found = binning.table("a")
    assert (binning.kind, binning.classes) == ("quantity", [])
    assert found["mean"].to_list() == pytest.approx([*by_bin.mean(), np.nan], nan_ok=True)
    assert found["standard_error"][:4].to_list() == pytest.approx(by_bin.sem().tolist())
    assert "95% interval" in binning.to_html()
    whole = binning.columns["a"].coarsened(1).means
    assert whole.values[0] == pytest.approx(table["y"].mean())
    assert whole.errors[0] == pytest.approx(table["y"].sem(), rel=0.01)


def test_the_forward_method_takes_a_quantity(table):
    found = cs.discretize(table, "y", columns=["w", "a", "b"], forward=True)
    assert set(found.columns) == {"a", "b"}


def test_options_for_classes_are_refused(table):
    with pytest.raises(cs.OptionError, match=r"'lambda' needs classes.*nominal"):
        cs.rank(table, "y", measure="lambda")
    with pytest.raises(cs.OptionError, match="'entropy' needs classes"):
        cs.discretize(table, "y", measure="entropy")
    with pytest.raises(cs.OptionError, match="class_weights needs classes"):
        cs.associate(table, "y", "a", class_weights="equal")
    with pytest.raises(cs.OptionError, match="retains needs classes"):
        cs.associate(table, "y", ["a", "b"]).retained("a")


def test_class_weights_steer_the_cuts(table):
    grade = table["grade"].astype(str)
    for label in ("low", "high"):
        weights = dict.fromkeys(GRADES, 0) | {label: 1}
        weighted = cs.discretize(table, grade, columns="a", bins=2, class_weights=weights)
        assert weighted.cuts == cs.discretize(table, grade == label, columns="a", bins=2).cuts


def test_each_forward_step_has_its_joint_measures(table, tmp_path):
    grade = table["grade"].astype(str)
    cs.discretize(table, grade, columns=["a", "b"], bins=2, forward=True).save(tmp_path / "b.json")
    binning = cs.load(tmp_path / "b.json")
    for count, step in enumerate(binning.steps, 1):
        joint = cs.associate(binning.transform(table), grade, list(binning.columns)[:count])
        expected = joint.tau, joint.omega, joint.phi, joint.joint_cells
        assert (step.tau, step.omega, step.phi, step.joint_cells) == pytest.approx(expected)
    assert count == 2
    assert "joint cells" in repr(binning)
