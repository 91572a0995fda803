"""Monotone cuts, groups set by hand, and the weight of evidence."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import catsieve as cs
from catsieve.cli import app
from catsieve.sklearn import Discretizer
from tests.model.sql import engines


def best_by_brute_force(x, y, weights, bins, signs):
    """The largest share of variance among monotone bins, or None if there are none."""
    mean, found = np.average(y, weights=weights), []
    for cuts in combinations(np.unique(x)[:-1], bins - 1):
        places = np.searchsorted(cuts, x)
        sizes = np.bincount(places, weights)
        rates = np.bincount(places, y * weights) / sizes
        if any((sign * np.diff(rates) >= -1e-12).all() for sign in signs):
            found.append(sizes @ (rates - mean) ** 2 / (weights @ (y - mean) ** 2))
    return max(found, default=None)


@pytest.mark.parametrize(("way", "signs"), [("up", [1]), ("down", [-1]), ("auto", [1, -1])])
@pytest.mark.parametrize("kind", ["classes", "quantity"])
def test_monotone_cuts_equal_a_brute_force_search(way, signs, kind):
    for seed in range(20):
        rng, bins = np.random.default_rng(seed), 2 + seed % 3
        x, weights = rng.integers(0, 10, 60), rng.integers(1, 4, 60)
        y = rng.normal(size=60) if kind == "quantity" else rng.integers(0, 2, 60)
        options = {"bins": bins, "measure": "tau", "monotone": {"x": way}, "counts": weights}
        if (best := best_by_brute_force(x, y, weights, bins, signs)) is None:
            with pytest.raises(cs.OptionError, match="monotone bins"):
                cs.discretize({"x": x}, y, **options)
        else:
            assert cs.discretize({"x": x}, y, **options).tau["x"] == pytest.approx(best)


def applicants(seed, rows):
    rng = np.random.default_rng(seed)
    age, job = rng.uniform(18, 80, rows), rng.choice(["a", "b", "c", "d", None], rows)
    is_bad = rng.logistic(size=rows) < (job == "a") - age / 30
    age[rng.random(rows) < 0.1] = np.nan
    columns = {"age": age, "job": job.tolist(), "y": np.where(is_bad, "bad", "good")}
    return pl.DataFrame(columns).fill_nan(None)


TABLE = applicants(0, 3000)
BY_HAND = {
    "cuts": {"age": [30, 50]},
    "merge": {"job": [["a", "b"], ["c", None]], "age": [[None, 40]]},
}


def test_a_direction_is_that_of_the_event():
    down = cs.discretize(TABLE, "y", monotone={"age": "down"}, event="bad")
    assert (np.diff(down.table("age")["woe"][:-1]) > 0).all()
    assert down.cuts["age"] == cs.discretize(TABLE, "y", monotone={"age": "up"}).cuts["age"] != []
    assert cs.discretize(TABLE, "y", monotone={"age": "down"}).cuts["age"] == []


def test_merged_bins_hold_everywhere(tmp_path):
    binning = cs.discretize(TABLE, "y", event="bad", **BY_HAND)
    assert binning.groups["job"] == [["a", "b"], ["c", None], ["d"]]
    assert binning.table("age")["bin"].to_list() == [
        "(-inf, 30]",
        "(30, 50], (missing)",
        "(50, inf)",
    ]
    TABLE.write_parquet(table := tmp_path / "table.parquet")
    options = "--cuts=age=30,50 --merge=job=a,b --merge=job=c,(missing) --merge=age=(missing),40"
    saved = str(tmp_path / "bins.json")
    CliRunner().invoke(
        app, ["discretize", str(table), "-ty", "--event=bad", *options.split(), "--save", saved]
    )
    assert cs.load(saved).to_dict() == binning.to_dict()
    new = pl.DataFrame({"age": [None, 40.0, 70.0], "job": [None, "c", "new"]})
    assert binning.transform(new, codes=True).rows() == [(1, 1), (1, 1), (2, 4)]
    for engine in (engines.DuckDB(), engines.SQLite()):
        engine.load(new)
        for woe in (False, True):
            _, rows = engine.rows(binning.to_sql("data", dialect=engine.dialect, woe=woe))
            assert [row[3:] for row in rows] == binning.transform(new, woe=woe).rows()
        engine.connection.close()
    card = cs.scorecard(TABLE, "y", event="bad", binning=binning)
    assert card.score(new[:2])[0] == card.score(new[:2])[1]
    assert card.binning.groups == binning.groups


def test_the_weight_of_evidence_is_finite_and_follows_the_event():
    table = {"x": [*"aabbcd"], "y": [0, 1, 0, 1, 0, 1], "n": [900, 10, 90, 10, 1, 3]}
    options = {"counts": "n", "merge": {"x": []}}
    woe = cs.discretize(table, "y", **options).table("x")["woe"].to_numpy()
    assert np.isfinite(woe).all()
    assert np.sign(woe).tolist() == [1, -1, 1, -1]
    assert cs.discretize(table, "y", event=0, **options).woe["x"] == pytest.approx([*-woe, 0, 0])
    step = Discretizer(woe=True, event="bad", **BY_HAND).fit(TABLE.drop("y"), TABLE["y"])
    expected = cs.discretize(TABLE, "y", event="bad", **BY_HAND).transform(TABLE, woe=True)
    assert step.transform(TABLE.drop("y")).equals(expected)


def test_the_adjusted_information_value_holds_on_new_rows():
    new, figures = applicants(99, 100_000), []
    for seed in range(25):
        binning = cs.discretize(applicants(seed, 1000), "y", columns="age", bins=5)
        fresh = cs.discretize(new, "y", columns="age", cuts=binning.cuts).iv_adjusted["age"]
        figures.append([binning.table("age")["iv"].sum(), binning.iv_adjusted["age"], fresh])
    fitted, adjusted, fresh = np.mean(figures, 0)
    assert abs(adjusted - fresh) < (fitted - fresh) / 2


def test_rank_gives_the_information_value_beyond_chance():
    table = TABLE.with_columns(noise=np.random.default_rng(1).integers(0, 200, 3000).astype(str))
    ranking = cs.rank(table, "y", measure="iv")
    values = dict(zip(ranking.features, ranking.scores, strict=True))
    apart = cs.discretize(TABLE, "y", merge={"job": []})
    assert values["job"] == pytest.approx(apart.iv_adjusted["job"])
    assert values["noise"] < 0.05 < values["job"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"merge": {"job": [["a", "z"]]}}, "no level 'z'"),
        ({"merge": {"job": [["a", "b"], ["b"]]}}, "twice"),
        ({"merge": {"job": ["a", "b"]}}, "lists of groups"),
        ({"merge": {"age": [[20, 40]]}, "cuts": {"age": [30]}}, "only place its missing"),
        ({"cuts": {"age": [40]}, "monotone": {"age": "down"}}, "do not go down"),
        ({"monotone": "auto", "search": "greedy"}, "always optimal"),
    ],
)
def test_bad_requests_are_explained(keywords, message):
    with pytest.raises(cs.OptionError, match=message):
        cs.discretize(TABLE, "y", **keywords)
