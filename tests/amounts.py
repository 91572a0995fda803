"""Quantities and ordered scales whose truth is known, for tests and benchmarks."""

import numpy as np
from scipy import stats

import catsieve as cs
from tests.simulations import noise_columns

AMOUNT_KINDS = ["normal", "lognormal", "mostly zero", "a few huge", "1 to 10", "ordered"]


def chooses_noise_for_amount(seed, noise, kind, rows=1000):
    """Whether `select` chooses anything for a target that is independent of all the columns."""
    rng = np.random.default_rng(seed)
    normal, chance = rng.normal(size=rows), rng.random(rows)
    target = {
        "lognormal": np.exp(1.5 * normal),
        "mostly zero": np.exp(normal) * (chance > 0.93),
        "a few huge": normal * np.where(chance < 0.01, 1000, 1),
        "1 to 10": np.clip(np.rint(7 + 2 * normal), 1, 10).astype(int),
        "ordered": np.array(list("abcd"))[np.digitize(normal, [-1, 0.5, 1.8])],
    }.get(kind, normal)
    table = noise_columns(rng, noise, rows, 10) | {"y": target}
    return bool(
        cs.select(
            table, "y", ordered={"y": sorted(set(target))} if kind == "ordered" else None
        ).features
    )


def trends_found(seed, rows=1000, width=20):
    """Of three modest effects on a score from 1 to 10, how many `select` and a trend test find."""
    rng = np.random.default_rng(seed)
    x = rng.integers(1, 6, (rows, width))
    latent = (x[:, :3] - 3).sum(1) * 0.1 + rng.normal(size=rows)
    score = np.clip(np.rint(5.5 + 2 * latent), 1, 10).astype(int)
    by_test = sum(stats.pearsonr(one, score).pvalue < 0.05 / width for one in x.T[:3])
    return sum(column < 3 for column in cs.select(x, score).features), by_test
