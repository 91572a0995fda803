"""The part of the calibration benchmark that is about sampling designs and kinds of target.

Run `python -m benchmarks.designs [SAMPLES]`.
"""

import sys
from time import perf_counter

import numpy as np
import pandas as pd

import catsieve as cs
from benchmarks import tables

# From svychisq in R's survey 4.5, with missing values dropped.
NHANES = {
    ("HomeOwn", "SurveyYr"): 0.15,
    ("Education", "SurveyYr"): 0.29,
    ("PhysActive", "SurveyYr"): 0.26,
    ("Race1", "SurveyYr"): 0.90,
    ("SameSex", "Education"): 0.089,
    ("SleepTrouble", "Education"): 0.027,
}
TARGETS = {
    "three classes": lambda score: np.array(["a", "b", "c"])[np.digitize(score, [-0.2, 0.8])],
    "one rare class": lambda score: score > 1.65,
    "ordered": lambda score: pd.cut(score, [-np.inf, -1.5, -0.5, 0, 0.5, 1.5, np.inf]),
    "normal": lambda score: score,
    "lognormal": lambda score: np.exp(1.5 * score),
    "mostly zero": lambda score: np.expm1(3 * np.maximum(score - 1.4, 0)),
    "a few huge": lambda score: np.where(score >= np.sort(score)[-3], 1e6 * score, score),
}
GROUPS = (0, 30, 200, 2000)
DESIGNS = {"groups": ["groups"], "both": ["groups", "strata"], "strata": ["strata"]}
MEASURES = ("tau", "lambda", "theta", "diagonal", "off it", "Somers' D", "quantity", "bin mean")


def grouped_noise(rng, groups):
    """Columns and a score that are unrelated, though each is partly shared within groups.

    One has an effect in each group, which averages 0. Groups are of unequal size. With none,
    1,000 rows are independent.
    """
    sizes = 1 + rng.geometric(min(groups / 1200, 0.5), groups) if groups else np.ones(1000, int)
    group = np.repeat(np.arange(len(sizes)), sizes)

    def shared(share):
        own = rng.normal(size=len(group))
        return share**0.5 * rng.normal(size=len(sizes))[group] + (1 - share) ** 0.5 * own

    columns = {
        "of the group": shared(1).round(1),
        "half shared": shared(0.5).round(1),
        "of the row": shared(0).round(1),
        "sloped": shared(0).round(1),
        "few labels": np.digitize(shared(1), [-0.5, 0.3, 1.3]).astype(str),
        "many labels": (5 * shared(0.9)).round().astype(int).astype(str),
    }
    slopes = 0.4 * rng.normal(size=len(sizes))[group] * bool(groups)
    score = shared(0.5) + slopes * np.where(columns["sloped"] > 0, 1, -1)
    return columns, score / np.sqrt(1 + np.mean(slopes**2)), group if groups else False


def alarms(groups, target, runs, effect=0.0):
    """The shares of columns with p < 0.05 in `rank`, and that `discretize` splits.

    With an `effect`, they are those of the column that has it, which varies within groups.
    """
    rng = np.random.default_rng(0)
    found = []
    for _ in range(runs):
        columns, score, group = grouped_noise(rng, groups)
        y = TARGETS[target](score + effect * columns["of the row"])
        if len(set(y)) > 1:
            keywords = {"groups": group, "columns": ["of the row"] if effect else list(columns)}
            binning = cs.discretize(columns, y, **keywords)
            split = [len(one.shown) > 1 for one in binning.columns.values()]
            found.append([cs.rank(columns, y, **keywords).p_values < 0.05, split])
    return np.mean(found, axis=(0, 2))


def cluster_sample(rng, pull, groups, size, has_groups=True):
    """A weighted sample from ten strata, in groups of about `size` rows that share effects."""
    sizes = 1 + rng.poisson(size * rng.uniform(0.3, 1.7, groups)) if has_groups else 1
    group = np.repeat(np.arange(groups), sizes)
    stratum = group % 10
    lean, shift = (0.5 * rng.normal(size=groups)[group] + (stratum - 4.5) / 12 for _ in range(2))
    x = np.digitize(lean + rng.normal(size=len(group)), [-0.8, 0, 0.8])
    amount = pull * (x - 1.5) + shift + rng.normal(size=len(group))
    weights = (1 + stratum % 3) * rng.lognormal(0, 0.3, len(group))
    columns = {"x": x, "y": np.digitize(amount, [-0.4, 0.6]), "amount": amount}
    return columns | {"groups": group, "strata": stratum, "weights": weights}


def coverage(design, pull, groups, samples):
    """For each of `MEASURES`, the share of 95% intervals that cover the population's value."""
    rng = np.random.default_rng(0)
    population = cluster_sample(rng, pull, 1_000_000, 1, has_groups=False)
    classes, quantity, means = _measure(population, [])
    matrix = classes.matrix
    truth = [classes.tau, classes.lambda_, classes.vector[0], matrix[0, 0], matrix[0, 2]]
    truth += [classes.somers_d, quantity.tau, means["mean"][1]]
    has_groups, covered = design != "strata", []
    for _ in range(samples):
        sample = cluster_sample(rng, pull, groups if has_groups else 30 * groups, 30, has_groups)
        classes, quantity, means = _measure(sample, DESIGNS[design])
        row = classes.interval("matrix", of=0)
        found = [classes.interval(), classes.interval("lambda"), classes.interval("theta", of=0)]
        found += [row[0], row[2], classes.interval("somers_d"), quantity.interval()]
        low, high = np.array([*found, (means["low"][1], means["high"][1])]).T
        covered.append((low <= truth) & (truth <= high))
    return np.mean(covered, axis=0)


def _measure(sample, declared):
    keywords = {"weights": "weights", "groups": False} | {name: name for name in declared}
    binning = cs.discretize(sample, "amount", columns="x", cuts={"x": [0, 1, 2]}, **keywords)
    classes, quantity = (cs.associate(sample, y, "x", **keywords) for y in ("y", "amount"))
    return classes, quantity, binning.table("x")


def nhanes_rows():
    table = cs.read(tables.path_of("nhanes-2009-2012"))
    design = {"weights": "WTMEC2YR", "groups": "SDMVPSU", "strata": "SDMVSTRA", "missing": "drop"}
    for (one, other), reference in NHANES.items():
        ours = [
            cs.associate(table, *pair, **design).p_value for pair in ((one, other), (other, one))
        ]
        is_met = 0.5 <= ours[0] / reference <= 2
        yield [f"{one}, {other}", reference, *ours, tables.verdict(is_met)]


def cost_rows(rows=1_000_000):
    rng = np.random.default_rng(0)
    labels = {f"a{at}": pd.Categorical(rng.integers(0, 3 + at, rows)) for at in range(15)}
    table = pd.DataFrame(labels | {f"b{at}": rng.normal(size=rows) for at in range(5)})
    amount = table["b0"].to_numpy() + rng.normal(size=rows)
    classes, group = np.digitize(amount, [-1, 0, 1]), rng.integers(0, 500, rows)
    ways = [(classes, False), (classes, group), (amount, False), (np.exp(amount), False)]
    for verb, more in ((cs.rank, {}), (cs.discretize, {}), (cs.associate, {"by": ["a3", "b0"]})):
        plain, *others = (_seconds(verb, table, y, groups=groups, **more) for y, groups in ways)
        yield [verb.__name__, plain, *(f"{one / plain:.1f}" for one in others)]


def _seconds(verb, *arguments, **keywords):
    times = []
    for _ in range(2):
        start = perf_counter()
        verb(*arguments, **keywords).to_dict()
        times.append(perf_counter() - start)
    return min(times)


def main(samples):
    runs = max(samples // 5, 1)
    print("\nNoise with p < 0.05 in rank, and split by discretize, by the number of groups\n")
    texts = (
        [target, *("{:.1%}, {:.1%}".format(*alarms(groups, target, runs)) for groups in GROUPS)]
        for target in TARGETS
    )
    tables.print_table(["Target", *(str(groups or "None") for groups in GROUPS)], texts)
    print("\nCoverage of 95% intervals in stratified cluster samples\n")
    texts = (
        [design, groups, pull, *map("{:.1%}".format, coverage(design, pull, groups, samples))]
        for design, groups in (("both", 30), ("both", 100), ("groups", 100), ("strata", 30))
        for pull in (0.2, 0.8)
    )
    tables.print_table(["Declared", "Groups", "Effect", *MEASURES], texts)
    print("\nP-values on nhanes, with each column of a pair as the target\n")
    tables.print_table(
        ["Columns", "R", "First", "Second", "First within a factor of 2"], nhanes_rows()
    )
    print("\nSeconds for four classes on a million rows, and other cases as multiples\n")
    tables.print_table(["Function", "Seconds", "Groups", "Normal", "Lognormal"], cost_rows())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
