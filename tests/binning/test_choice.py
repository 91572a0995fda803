import numpy as np
import pytest

from catsieve.binning import choice
from catsieve.coding.request import Request
from catsieve.counting.opening import open_counter
from catsieve.measures.baseline import Baseline


def test_merging_a_large_table_first_changes_no_choice(monkeypatch):
    rng = np.random.default_rng(0)
    cell, x = rng.integers(0, 40, 60_000), rng.normal(size=60_000)
    target = np.digitize(x * (1 + cell % 2) + rng.normal(size=len(x)), [-1, 1])
    x[::17] = np.nan
    counter = open_counter({"cell": cell, "x": x}, Request(target=target))
    baseline = Baseline.of(counter.cells([counter.view(0)]), np.ones(3), weighted=False)
    table = counter.count(baseline.cells, counter.view(1))

    def best(entries_worth_merging):
        monkeypatch.setattr(choice, "_ENTRIES_WORTH_MERGING", entries_worth_merging)
        return choice.Chooser(baseline, table, counter.schema.codings[1]).best()

    merged, plain = best(0), best(np.inf)
    assert merged.binning.size > 3
    assert merged.binning.partition == plain.binning.partition
    assert (merged.worth, merged.log_p) == pytest.approx((plain.worth, plain.log_p))
