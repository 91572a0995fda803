from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import catsieve as cs
from catsieve.counting.pairs.tiles import plan_tiles
from catsieve.measures.pairs import MEASURES
from tests import oracle
from tests.api.measuring.tables import NAMES, cases, close, or_nan, survey

SIZES = [2, 3, 3, 9, 20, 21, 21, 90, 300]


@given(cases())
def test_agrees_with_the_oracle(case):
    for name in ("tau", "lambda_", "rho", "mutual_information"):
        found = cs.pairwise(case.data, name, columns=NAMES, **case.keywords)
        exact = getattr(oracle, name)
        close(found.values, [[or_nan(exact, case.exact, [y], [x]) for y in NAMES] for x in NAMES])


def test_the_sizes_below_take_every_route():
    routes = {tile.route for tile in plan_tiles(np.array(SIZES), 1500, has_mass=False)}
    assert routes == {"bits", "scatter", "sort"}


@pytest.mark.parametrize("missing", ["level", "drop"])
@pytest.mark.parametrize("kind", [None, "weights", "counts"])
def test_every_route_and_measure_agrees_with_associate(kind, missing):
    rng = np.random.default_rng(0)
    shared = rng.integers(0, 10_000, 1500)
    own = [np.where(rng.random(1500) < 0.5, shared, rng.permutation(shared)) for _ in SIZES]
    data = pd.DataFrame({at: own[at] % size for at, size in enumerate(SIZES)}).astype(float)
    data.loc[::9, 1] = data.loc[::7, 5] = data.loc[::4, 8] = np.nan
    keywords = {"nominal": "all", "missing": missing}
    if kind:
        keywords[kind] = rng.integers(1, 9, 1500)
    found = {name: cs.pairwise(data, name, **keywords) for name in MEASURES}
    for x, y in product(data, data):
        target = data[y].fillna(-1) if missing == "level" else data[y]
        alone = cs.associate(data, target.to_numpy(), [x], **keywords)
        close([found[name][x, y] for name in MEASURES], [getattr(alone, name) for name in MEASURES])


@pytest.mark.parametrize(("rows", "width"), [(63, 300), (128, 9), (8193, 140), (70_001, 5)])
def test_bitsets_agree_with_a_matrix_product(rows, width):
    matrix = np.random.default_rng(0).integers(0, 3, (rows, width), dtype=np.int8)
    matrix[:, 1::2] %= 2
    matrix[::2, -1] = matrix[::2, 0]
    hot = (matrix[:, :, None] == np.arange(3)).reshape(rows, -1).astype(np.float32)
    joint = (hot.T @ hot).astype(float).reshape(width, 3, width, 3) / rows
    shares = joint[:, :, 0].sum(axis=2)
    omega = ((joint**2).sum(axis=3) / np.maximum(shares, 1e-300)[:, :, None]).sum(axis=1)
    agreement = (shares**2).sum(axis=1)
    alone, together = (cs.pairwise(matrix, "tau", threads=n).values for n in (1, 3))
    close(alone, (omega - agreement) / (1 - agreement))
    assert (alone == together).all()


def test_columns_of_very_many_levels():
    codes = np.arange(400_000) // 2
    data = {"fine": codes, "coarse": codes // 20, "side": np.arange(400_000) % 2}
    found = cs.pairwise(data, "tau", nominal="all")
    close([found["fine", "coarse"], found["fine", "side"]], [1, 0])
    close(found["coarse", "fine"], (1 / 20 - 1 / 200_000) / (1 - 1 / 200_000))


def test_only_a_pair_that_shares_no_row_is_undefined():
    data = pd.DataFrame(survey())[["a", "b", "y"]]
    data.loc[:299, "a"] = data.loc[300:, "b"] = np.nan
    for measure in MEASURES:
        found = cs.pairwise(data, measure, missing="drop")
        assert np.argwhere(np.isnan(found.values)).tolist() == [[0, 1], [1, 0]]
    assert "a and b: no row has both" in found.undefined[0]


@pytest.mark.parametrize("weights", [None, np.linspace(0.1, 3, 600)])
def test_constants_and_twins_are_exact(weights):
    data = survey() | {"same": np.ones(600), "twin": 7 - survey()["a"]}
    assert list(cs.pairwise(data).set_aside) == ["same"]
    for measure in ("tau_adjusted", "tau", "lambda", "theil_u"):
        found = cs.pairwise(data, measure, columns=["a", "twin", "same"], weights=weights)
        assert found["same", "a"] == 0
        close([found["a", "twin"], found["a", "same"]], [1, np.nan], 1e-14)
        [reason] = found.undefined
        assert "same: constant" in reason


def test_numbers_are_binned_and_the_frame_is_sorted():
    found = cs.pairwise(survey())
    assert found.binned == {"amount": 10}
    close(found["amount", "y"], cs.associate(survey(), "y", "amount").tau_adjusted)
    frame = found.to_frame()
    assert frame.height == 20
    assert set(frame.row(0)[:2]) == {"a", "y"}


def test_errors():
    with pytest.raises(cs.LimitError, match="20,000"):
        cs.pairwise(np.tile(np.arange(200, dtype=np.int8) % 2, (20_001, 1)).T)
    with pytest.raises(cs.DataError, match="no columns"):
        cs.pairwise({"same": [1, 1, 1]})
    with pytest.raises(cs.OptionError, match="cramers_v"):
        cs.pairwise(survey(), "pearson")
