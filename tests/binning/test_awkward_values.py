"""Values that are easily put in the wrong bin, from the table to `transform`."""

import numpy as np
import pytest

import catsieve as cs


@pytest.mark.parametrize(
    ("values", "classes", "bins"),
    [
        ([1] * 50 + [2] * 50, "a" * 50 + "b" * 50, [0] * 50 + [1] * 50),
        ([0] * 8 + [1, 2], "a" * 8 + "bb", [0] * 8 + [1, 1]),
        ([0.011, 0.012, 0.013], "abc", [0, 1, 2]),
        ([1, 2, np.inf], "abb", [0, 1, 1]),
        ([-np.inf, 1, np.inf], "abc", [0, 1, 2]),
    ],
)
def test_pure_bins_have_finite_cuts_and_labels_that_say_what_they_hold(values, classes, bins):
    binning = cs.discretize({"x": values * 30}, list(classes) * 30)
    assert binning.tau == {"x": pytest.approx(1)}
    assert np.isfinite(binning.cuts["x"]).all()
    assert binning.transform({"x": values}, codes=True)["x"].tolist() == bins
    for value, label in zip(values, binning.transform({"x": values})["x"], strict=True):
        low, high = map(float, label[1:-1].split(", "))
        assert low < value <= high or value == low == -np.inf


def test_a_missing_value_that_fitting_never_saw_shares_no_bin():
    binning = cs.discretize({"x": [1, 2] * 30}, ["a", "b"] * 30)
    assert binning.transform({"x": [1, 2, np.nan]}, codes=True)["x"].tolist() == [0, 1, 2]


def test_cuts_by_hand_reach_a_column_named_nan():
    binning = cs.discretize({np.nan: [1, 2, 3] * 30}, [1, 2, 2] * 30, cuts={np.nan: [2.5]})
    assert binning.cuts == {None: [2.5]}
