"""A table with all that makes batches disagree, and what to compare of results on it."""

import numpy as np
import pandas as pd
import pytest

import catsieve as cs


def awkward_table(rows=3000, seed=0):
    """Sorted by the target, with a class, a level and gaps that each occur in one stretch only."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": rng.permutation(rows),
            "name": [f"n{at}" for at in range(rows)],
            "job": rng.choice(["clerk", "smith", "cook", "NA"], rows),
            "age": rng.normal(40, 12, rows).round(2),
            "kids": rng.integers(0, 5, rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, rows), "D"),
            "noise": rng.random(rows),
            "flat": 1,
            "w": rng.integers(0, 4, rows) + 0.5 * rng.integers(0, 2, rows),
            "n": rng.integers(1, 4, rows),
            "home": rng.integers(0, rows // 5, rows),
        }
    )
    score = (table.age > 45) * 1.5 + (table.job == "cook") + (table.kids > 2) * 0.8
    table["y"] = np.array(["a", "b", "c"])[
        np.digitize(score + rng.normal(0, 0.6, rows), [0.5, 1.6])
    ]
    table = table.sort_values("y", kind="stable", ignore_index=True)
    table.loc[rows - 40 :, ["y", "job"]] = ["z", "pilot"]
    table.loc[:60, "age"] = np.nan
    table.loc[100:110, "y"] = None
    return table


def answers(data, **keywords):
    """What the main functions say of a table."""
    profile = cs.select(data, "y", **keywords)
    association = cs.associate(data, "y", by=["job", "age"], **keywords)
    return {
        "select": profile.to_dict(),
        "associate": association.to_dict(),
        "rank": cs.rank(data, "y", given=["job"], **keywords).to_dict(),
        "pairwise": cs.pairwise(data, **keywords).to_dict(),
        "discretize": cs.discretize(data, "y", **keywords).to_dict(),
    }


def assert_same(found, expected, place="result"):
    """Equal, with floats equal up to the order in which they were summed."""
    if isinstance(expected, dict):
        assert list(found) == list(expected), place
        for key in expected:
            assert_same(found[key], expected[key], f"{place}[{key!r}]")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for at, (one, other) in enumerate(zip(found, expected, strict=True)):
            assert_same(one, other, f"{place}[{at}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-7, abs=1e-10), place
    else:
        assert (type(found), found) == (type(expected), expected), place
