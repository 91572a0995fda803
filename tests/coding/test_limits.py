import tracemalloc

import numpy as np
import pandas as pd
import pytest

import catsieve as cs


@pytest.mark.parametrize(
    ("shape", "wrap", "message"),
    [
        ((2**31, 3), np.asarray, "2,147,483,648 rows.*limit is 2,147,483,647"),
        ((3, 10**6 + 1), np.asarray, "1,000,001 columns.*limit is 1,000,000"),
        ((3, 10**6 + 1), lambda matrix: pd.DataFrame(matrix, copy=False), "1,000,001 columns"),
    ],
)
@pytest.mark.parametrize("name", ["select", "rank", "discretize", "reduct"])
def test_a_table_past_a_limit_is_refused_before_anything_is_allocated(name, shape, wrap, message):
    function, table = getattr(cs, name), wrap(np.broadcast_to(np.uint8(1), shape))
    tracemalloc.start()
    try:
        with pytest.raises(cs.LimitError, match=message):
            function(table, 0)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"counts": [2**52] * 4}, "add up to more than"),
        ({"counts": [1e308] * 4}, "add up to more than"),
        ({"weights": [1e-200, 1, 1, 1]}, "run from 1e-200 to 1"),
        ({"weights": [1e-20, 1e-20, 1, 1]}, "'b' has practically all of the weight"),
    ],
)
def test_weights_that_floats_cannot_compute_with_are_refused(keywords, message):
    with pytest.raises(cs.DataError, match=message):
        cs.associate({"x": [1, 2, 1, 2], "y": list("aabb")}, "y", by="x", **keywords)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("heavy", [10**9, 10**10, 10**12])
def test_a_class_of_one_in_billions_can_be_searched_for(heavy):
    table = {"a": [0, 1, 0, 1, 1], "b": [0, 0, 1, 1, 1], "y": list("ppppq")}
    assert cs.select(table, "y", counts=[heavy] * 4 + [1]).features == []
