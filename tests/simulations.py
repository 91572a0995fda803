"""Tables whose truth is known, for tests and for benchmarks."""

import json
import re
from fractions import Fraction
from graphlib import TopologicalSorter
from pathlib import Path

import numpy as np

import catsieve as cs

CLASS_SHARES = {
    "two even": [0.5, 0.5],
    "one rare": [0.98, 0.02],
    "eight uneven": [0.3, 0.2, 0.2, 0.1, 0.1, 0.05, 0.04, 0.01],
}
NOISE_KINDS = ["few levels", "hundreds of levels", "numbers"]
WEIGHT_KINDS = ["none", "very unequal", "by class"]


def noise_columns(rng, kind, rows, width):
    """Columns that are independent of everything."""

    def column(at):
        if kind == "numbers":
            values = rng.normal(size=rows) if at % 2 else rng.poisson(3, rows).astype(float)
            return np.where(rng.random(rows) < 0.03 * (at % 3), np.nan, values)
        levels = 2 + at % 5 if kind == "few levels" else 100 + 50 * (at % 5)
        shares = 1 / np.arange(1, levels + 1) ** (at % 2)
        return rng.choice(levels, rows, p=shares / shares.sum()).astype(str)

    return {f"noise{at}": column(at) for at in range(width)}


def chooses_noise(seed, kind, classes, weights, rows=1000, width=10):
    """Whether `select` chooses anything from one table of pure noise."""
    rng = np.random.default_rng(seed)
    shares = CLASS_SHARES[classes]
    target = rng.choice(len(shares), rows, p=shares)
    target[:2] = 0, 1
    spread = np.exp(rng.normal(size=rows))
    by_kind = {"very unequal": spread**1.5, "by class": spread**0.3 * np.where(target == 1, 10, 1)}
    table = noise_columns(rng, kind, rows, width)
    return bool(cs.select(table, target, weights=by_kind.get(weights)).features)


def weak_effects_found(seed, kind, rows=5000):
    """Of 20 weak additive effects among 40 columns: how many are chosen, and how many others."""
    rng = np.random.default_rng(seed)
    x = rng.choice([-1, 1], (rows, 40)) if kind == "binary" else rng.normal(size=(rows, 40))
    chosen = cs.select(x, 0.17 * x[:, :20].sum(1) + rng.logistic(size=rows) > 0).features
    return sum(column < 20 for column in chosen), sum(column >= 20 for column in chosen)


def rare_class_tau(seed, rows=5000):
    """The tau on new rows with 2% events and three steady effects among eight numbers."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows + 50_000, 8))
    y = 0.5 * x[:, :3].sum(1) + rng.logistic(size=len(x)) > 4.25
    return cs.select(x[:rows], y[:rows]).evaluate(x[rows:], y[rows:]).tau


def finds_many_levels(seed):
    """Whether `select`, and `discretize`, see a modest effect of 200 levels with 15 rows each."""
    rng = np.random.default_rng(seed)
    level = np.repeat(np.arange(200), 15)
    table = noise_columns(rng, "few levels", len(level), 5) | {"x": level.astype(str)}
    y = 0.5 * rng.normal(size=200)[level] + rng.logistic(size=len(level)) > 0
    return "x" in cs.select(table, y).features, len(cs.discretize(table, y).groups["x"]) > 1


def lookup_accuracy(seed, rows=20_000):
    """The accuracy on new rows when 1,000 levels give the class, of 20, in 95% of the rows."""
    rng = np.random.default_rng(seed)
    level = rng.integers(0, 1000, 2 * rows)
    y = np.where(
        rng.random(2 * rows) < 0.95, rng.integers(0, 20, 1000)[level], rng.integers(0, 20, 2 * rows)
    )
    profile = cs.select({"x": level[:rows].astype(str)}, y[:rows])
    return profile.evaluate({"x": level[rows:].astype(str)}, y[rows:]).accuracy


def flu(rng, rows):
    """A sample from the flu population of the association paper."""
    examples = json.loads(Path(__file__).with_name("worked-examples.json").read_text())["examples"]
    [example] = (one for one in examples if one["id"] == "flu")
    shares = [float(Fraction(weight)) for weight in example["weights"]]
    sample = rng.choice(example["rows"], rows, p=shares)
    return dict(zip(example["columns"], sample.T, strict=True))


def sample_network(path, rng, rows):
    """Rows from a Bayesian network in BIF, and each node's Markov blanket."""
    text = path.read_text()
    declared = re.findall(r"variable (\S+) \{\s*type discrete \[ \d+ \] \{ (.*?) \};", text)
    levels = {node: names.split(", ") for node, names in declared}
    parents, tables = {}, {}
    for node, given, body in re.findall(r"probability \( (\S+)(?: \| (.*?))? \) \{([^}]*)\}", text):
        parents[node] = given.split(", ") if given else []
        tables[node] = np.zeros([len(levels[one]) for one in (*parents[node], node)])
        for condition, shares in re.findall(r"(?:table|\((.*)\)) (.*);", body):
            values = zip(parents[node], condition.split(", "), strict=False)
            place = tuple(levels[parent].index(value) for parent, value in values)
            tables[node][place] = [float(share) for share in shares.split(",")]
    codes = {}
    for node in TopologicalSorter(parents).static_order():
        bounds = tables[node][tuple(codes[one] for one in parents[node])].cumsum(-1)
        codes[node] = (rng.random((rows, 1)) * bounds[..., -1:] > bounds).sum(1)
    families = [{node, *parents[node]} for node in levels]
    blankets = {
        node: set().union(*(family for family in families if node in family)) - {node}
        for node in levels
    }
    return {node: codes[node] for node in levels}, blankets


def blanket_scores(path, seed=0, rows=20_000):
    """With each node as the target: the share of choices in its blanket, and of it found."""
    table, blankets = sample_network(path, np.random.default_rng(seed), rows)
    chosen = {node: set(cs.select(table, node, nominal="all").features) for node in table}
    right = sum(len(chosen[node] & blankets[node]) for node in table)
    return right / sum(map(len, chosen.values())), right / sum(map(len, blankets.values()))
