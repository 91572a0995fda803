"""Tables whose rows are not independent and whose truth is known, for tests and benchmarks."""

import numpy as np
from scipy.special import chdtrc, expit

import catsieve as cs
from tests.simulations import noise_columns

GROUP_KINDS = ["shared outcome", "alike outcomes", "rare outcome", "strata and weights"]


def clustered(seed, groups, kind, within=0.0, between=0.0):
    """Groups of unequal size, and the keywords for their design.

    Of the noise columns some are constant in a group, some lean, and some vary freely. `within`
    and `between` are the effects of two real columns that do the last and the first.
    """
    rng = np.random.default_rng(seed)
    sizes = 1 + rng.poisson(max(900 / groups, 2) * rng.lognormal(-0.3, 0.8, groups))
    group = np.repeat(np.arange(groups), sizes)
    rows, table = len(group), {}
    for noise in ("few levels", "numbers"):
        own, shared = (noise_columns(rng, noise, size, 6) for size in (rows, groups))
        for at, name in enumerate(own):
            is_shared = rng.random(rows) < [1, 0.6, 0][at // 2]
            table[f"{name} {noise}"] = np.where(is_shared, shared[name][group], own[name])
    table |= {"within": rng.integers(2, size=rows), "between": rng.integers(2, size=groups)[group]}
    odds = within * (table["within"] - 0.5) + between * (table["between"] - 0.5)
    odds = odds + rng.normal(size=groups)[group] * (50 if kind == "shared outcome" else 1.2)
    design = {"groups": group}
    if kind == "strata and weights":
        stratum = group // 2
        odds += rng.normal(0, 0.3, groups)[stratum]
        design = {"groups": group % 2, "strata": stratum, "weights": rng.lognormal(0, 0.7, rows)}
    target = rng.random(rows) < expit(odds - 3.2 * (kind == "rare outcome"))
    target[[0, -1]] = True, False
    return table, target, design


def chosen_in_groups(seed, groups, kind, **effects):
    """What `select` chooses from a `clustered` table."""
    table, target, design = clustered(seed, groups, kind, **effects)
    return cs.select(table, target, **design).features


def is_covered(seed, rows=600):
    """Whether `held_out_tau` is within two standard errors of what very many new rows give."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows + 30_000, 12))
    x[:, ::2] = np.digitize(x[:, ::2], [-0.6, 0.4])
    effects = rng.uniform(0.3, 1.2) * 0.7 ** np.arange(6)
    y = (x[:, :6] - x[:, :6].mean(0)) @ effects + rng.logistic(size=len(x)) > seed % 3 * 0.8
    profile = cs.select(x[:rows], y[:rows])
    miss = profile.held_out_tau - profile.evaluate(x[rows:], y[rows:]).tau
    return abs(miss) <= 2 * profile.held_out_tau_se


def found_under_weights(seed, weights, width=10):
    """Whether `select`, and then Rao and Scott's test with Bonferroni's bound, find one effect."""
    rng = np.random.default_rng(seed)
    x = rng.integers(3, size=(len(weights), width))
    effects = np.array([0, 0.42, 0.08]) * (2867 / len(weights)) ** 0.5
    y = rng.random(len(weights)) < expit(effects[x[:, 0]] - 0.5)
    bins = np.eye(3)[x[:, 0]]
    shares, residuals = np.average(bins, 0, weights), y - np.average(y, weights=weights)
    scores = ((bins - shares) / np.sqrt(shares)) * (weights * residuals)[:, None]
    spread = scores.T @ scores
    directions = spread.trace() ** 2 / (spread**2).sum()
    p_value = chdtrc(directions, (scores.sum(0) ** 2).sum() / spread.trace() * directions)
    chosen = cs.select(x, y, weights=weights, nominal="all").features
    return 0 in chosen, p_value < 0.05 / width
