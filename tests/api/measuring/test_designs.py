"""Inference under groups and strata."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import catsieve as cs
from benchmarks import designs
from catsieve.cli import app
from catsieve.measures.design.spread import Spread

DESIGN = {"weights": "weights", "groups": "groups", "strata": "strata"}


@pytest.fixture
def sample():
    return pd.DataFrame(designs.cluster_sample(np.random.default_rng(1), 0.1, 40, 20))


def variance_of_total(sample, values):
    """The textbook variance of a weighted total, for groups drawn within strata."""
    sums = (values * sample["weights"]).groupby([sample["strata"], sample["groups"]]).sum()
    return (sums.groupby(level=0).var() * sums.groupby(level=0).size()).sum()


def mean_of(sample, values):
    return np.average(values, weights=sample["weights"])


def test_a_two_by_two_table_gets_rao_and_scotts_f_test(sample):
    sample["x"], sample["y"] = sample["x"] > 1, sample["y"] > 0
    products = np.prod([sample[one] - mean_of(sample, sample[one]) for one in "xy"], axis=0)
    influence = products - mean_of(sample, products)
    statistic = (products @ sample["weights"]) ** 2 / variance_of_total(sample, influence)
    test = cs.associate(sample, "y", "x", **DESIGN)._gains.design
    assert np.exp(test.log_p[0]) == pytest.approx(stats.f.sf(statistic, 1, 30), rel=0.25)


def test_a_lone_group_is_compared_with_zero():
    spread = Spread.of(np.array([[1.0], [4.0], [5.0]]), np.array([0, 0, 1]))
    assert spread.variances == pytest.approx([(4 - 1) ** 2 + 5**2])
    assert spread.freedom == 2


def test_the_error_of_a_mean_is_the_textbook_one(sample):
    sample["x"] = np.arange(len(sample))
    binning = cs.discretize(sample, "amount", columns="x", cuts={"x": []}, **DESIGN)
    residuals = sample["amount"] - mean_of(sample, sample["amount"])
    error = variance_of_total(sample, residuals) ** 0.5 / sample["weights"].sum()
    assert binning.table("x")["standard_error"][0] == pytest.approx(error, rel=0.01)


@pytest.mark.parametrize("target", ["y", "amount"])
def test_rank_and_associate_agree_and_say_what_they_assume(sample, target):
    ranking = cs.rank(sample, target, columns="x", **DESIGN)
    found = cs.associate(sample, target, "x", **DESIGN)
    assert ranking.p_values[0] == pytest.approx(found.p_value)
    assert ranking.tau_adjusted[0] == pytest.approx(found.tau_adjusted)
    assert (
        found.p_value > cs.associate(sample, target, "x", weights="weights", groups=False).p_value
    )
    for result in (ranking, found, cs.discretize(sample, target, columns="x", **DESIGN)):
        assert "within the strata of strata" in " ".join(result.describe().notes)


def test_pairwise_corrects_for_chance_as_rank_does(sample):
    sample["x"] = sample["x"].where(sample.index % 7 > 0)
    for missing in ("level", "drop"):
        keywords = {"missing": missing, "nominal": ["x", "y"], **DESIGN}
        pairs = cs.pairwise(sample, columns=["x", "y"], **keywords)
        assert pairs["x", "y"] == pytest.approx(
            cs.rank(sample, "y", columns="x", **keywords).scores
        )
        assert pairs["y", "y"] == pytest.approx(1)


def test_copies_in_a_group_add_no_evidence():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 3, (600, 2))
    once = pd.DataFrame(x, columns=["a", "b"]).assign(y=x.sum(1) + rng.normal(0, 6, 600) > 2)
    plain = cs.associate(once, "y", ["a", "b"])
    copied = cs.associate(
        once.loc[once.index.repeat(5)], "y", ["a", "b"], groups=once.index.repeat(5)
    )
    assert np.log(copied.p_value) == pytest.approx(np.log(plain.p_value), rel=0.15)
    assert copied.tau_adjusted == pytest.approx(plain.tau_adjusted, abs=0.001)
    assert copied.interval() == pytest.approx(plain.interval(), abs=0.003)
    kept = [one.retained("a", resamples=2000) for one in (plain, copied)]
    assert (kept[1].low, kept[1].high) == pytest.approx((kept[0].low, kept[0].high), abs=0.05)


def test_strata_alone_narrow_an_interval_and_a_bootstrap():
    rng = np.random.default_rng(0)
    stratum = np.arange(4000) % 8
    flips = rng.random((3, 4000)) < 0.05
    table = {"a": (stratum > 3) ^ flips[0], "b": (stratum % 2 > 0) ^ flips[1]}
    y = np.isin(stratum, [3, 5, 6, 7]) ^ flips[2]
    plain, within = (cs.associate(table, y, strata=one, groups=False) for one in (None, stratum))
    assert np.ptp(within.interval("matrix")[0][0]) < 0.9 * np.ptp(plain.interval("matrix")[0][0])
    kept = [one.retained("a") for one in (plain, within)]
    assert kept[1].high - kept[1].low < 0.8 * (kept[0].high - kept[0].low)


@pytest.mark.parametrize("verb", ["associate", "rank", "pairwise", "discretize"])
def test_the_commands_take_a_design(sample, tmp_path, verb):
    sample.drop(columns="amount").to_csv(path := tmp_path / "sample.csv", index=False)
    target = {} if verb == "pairwise" else {"target": "y"}
    options = [f"--{name}={value}" for name, value in (DESIGN | target).items()]
    done = CliRunner().invoke(app, [verb, str(path), *options, "--json"])
    expected = getattr(cs, verb)(path, **target, **DESIGN).to_dict()
    assert json.loads(done.stdout) == expected
    assert "strata" in " ".join(expected["notes"]) + str(expected.get("design"))


def test_repeated_units_are_found_and_named_first():
    rng = np.random.default_rng(0)
    people = pd.DataFrame(
        {"id": range(300), "x": rng.integers(0, 6, 300), "y": rng.random(300) < 0.5}
    )
    visits = people.loc[people.index.repeat(8)]
    assert cs.rank(visits, "y", columns="x", groups=False).p_values[0] < 0.001
    assert cs.rank(visits, "y").p_values[0] > 0.05
    for verb in (cs.associate, cs.rank, cs.discretize):
        assert "groups=False" in " ".join(verb(visits, "y").describe().findings)


def test_one_group_is_no_evidence(sample):
    found = cs.associate(sample, "y", "x", groups=np.zeros(len(sample)))
    assert found.p_value == 1
    assert found.interval().reason == "all rows are in one group"
    with pytest.raises(cs.DataError, match="one group"):
        found.retained("x")


def test_the_order_of_rows_and_the_scale_of_weights_do_not_matter(sample):
    other = sample.sample(frac=1, random_state=0).assign(weights=lambda one: one["weights"] * 1000)
    first, second = (cs.associate(one, "y", "x", **DESIGN) for one in (sample, other))
    assert (first.p_value, *first.interval()) == pytest.approx((second.p_value, *second.interval()))


@pytest.mark.parametrize("groups", [30, 200])
@pytest.mark.parametrize("target", ["three classes", "one rare class", "lognormal"])
def test_noise_in_groups_rarely_passes(groups, target):
    significant, split = designs.alarms(groups, target, runs=20)
    assert significant <= 0.08
    assert split <= 0.02


def test_an_effect_within_groups_is_still_found():
    assert designs.alarms(30, "three classes", runs=5, effect=0.4).tolist() == [1, 1]


@pytest.mark.parametrize("design", ["both", "strata"])
def test_intervals_cover_in_cluster_samples(design):
    covered = designs.coverage(design, pull=0.8, groups=30, samples=100)
    assert covered.min() >= 0.9
    assert 0.93 <= covered.mean() <= 0.98
