import numpy as np
import pytest

import catsieve as cs
from catsieve import budgets


def test_a_search_that_thins_its_rows_out_loses_nothing_and_ignores_their_order(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40_000, 6)) * (rng.random((40_000, 1)) < 0.9)  # a heavy cell of zeros
    y = x[:, :4] @ [2, 1.5, 1, 0.5] + rng.logistic(size=len(x)) > 0
    whole, order = cs.select(x, y), rng.permutation(len(x))
    monkeypatch.setattr(budgets, "MANY_CELLS", 1000)
    monkeypatch.setattr(budgets, "FEWEST_KEPT", 1000)
    monkeypatch.setattr(budgets, "CLEAR_NATS", 0.2)
    thin, shuffled = cs.select(x, y), cs.select(x[order], y[order])
    assert thin.features == whole.features == [0, 1, 2, 3]
    assert 0 < np.abs(thin.predict_proba(x) - whole.predict_proba(x)).mean() < 0.01
    assert shuffled.predict_proba(x) == pytest.approx(thin.predict_proba(x), abs=1e-4)
