from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import catsieve as cs

ROWS = 600
Y = np.arange(ROWS) % 2
rng = np.random.default_rng(0)


def repeated(values, dtype=object):
    return pd.Series(list(values) * (ROWS // len(values)), dtype=dtype)


ROLES = {
    "row number": (np.arange(ROWS), "identifier"),
    "shuffled": (rng.permutation(ROWS) + 5000.0, "identifier"),
    "with wide gaps": (rng.permutation(10 * ROWS)[:ROWS], "identifier"),
    "names, a few twice": ([f"n{at % 595}" for at in range(ROWS)], "identifier"),
    "account numbers": (2**60 + 977 * np.arange(ROWS), "identifier"),
    "patient_nbr": (rng.integers(0, 10**8, ROWS), "identifier"),
    "income": (rng.integers(0, 10**8, ROWS), "numeric"),
    "narrow integers": (rng.integers(0, ROWS, ROWS), "numeric"),
    "floats": (rng.normal(size=ROWS), "numeric"),
    "days": ([date(2020, 1, 1) + timedelta(at) for at in range(ROWS)], "numeric"),
    "decimals": (repeated([Decimal("1.5"), Decimal(2), None]), "numeric"),
    "numbers and markers": (repeated(["1", "2", "?", "NA"]), "numeric"),
    "fractions as text": (repeated(["1.5", "2.25"]), "numeric"),
    "codes as text": (repeated(["1", "2", "3"]), "nominal"),
    "declared": (repeated([1.5, 2.5], "category"), "nominal"),
    "booleans": (repeated([True, False, None]), "nominal"),
    "one value or none": (repeated(["F", None]), "nominal"),
    "constant": (repeated(["F"]), "constant"),
    "zeros of both signs": (repeated([0.0, -0.0], float), "constant"),
    "empty": (repeated([np.nan], float), "empty"),
    "lists": (repeated([[1], [2]]), "nested"),
}


@pytest.mark.parametrize("name", ROLES)
def test_role(name):
    values, expected = ROLES[name]
    profile = cs.select(pd.DataFrame({name: values}), Y)
    assert profile.set_aside.get(name, profile.roles[name]).startswith(expected)


def test_roles_can_be_overruled():
    table = pd.DataFrame({"id": range(ROWS), "zip": Y + 1000, "n": repeated(["1", "2", "3"])})
    roles = cs.select(table, Y, columns=list(table), nominal="zip", numeric="n").roles
    assert roles == {"id": "numeric", "zip": "nominal", "n": "numeric"}


def test_a_table_too_small_to_tell_has_no_identifier():
    assert cs.select({"n": range(12), "name": list("abcdefghijkl")}, Y[:12]).set_aside == {}


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (["a", None, np.nan, pd.NA, pd.NaT], 2),
        (["NA", "EU", "None", None], 4),
        (["007", "07", "7"], 3),
        (["250.1", "250.10", "V57"], 3),
        (["a", 1, "1"], 3),
        ([0, 1, None], 3),
        ([2**53, 2**53 + 1], 2),
    ],
)
def test_levels_stay_apart_and_missing_is_one(values, levels):
    assert cs.associate(pd.DataFrame({"x": repeated(values)}), Y, by="x").cells == levels


@pytest.mark.parametrize("slip", ["yes ", "YES", "yes."])
def test_labels_that_look_alike_are_pointed_out(slip):
    notes = cs.select(pd.DataFrame({"x": repeated(["yes", "no", slip])}), Y).notes
    assert any(repr(slip) in note and "'yes'" in note for note in notes)


def test_rows_without_a_target_or_with_gaps_are_counted():
    table = {"x": [1, 2, None, 2] * 30, "y": ["a", "b", "b", None] * 30}
    note = cs.select(table, "y", missing="drop").notes[0]
    assert note.startswith("Used 60 rows. Left out 30 rows without a target. Left out 30 rows")


def test_a_target_is_matched_by_position_and_never_explains_itself():
    table = pd.DataFrame({"x": Y, "y": Y.astype(str)}, index=np.arange(ROWS)[::-1])
    assert cs.select(table[["x"]], pd.Series(Y, name="x2")).tau == 1
    assert list(cs.select(table, table["y"]).roles) == ["x"]
    assert cs.select(table.assign(z=Y), ["y", "z"]).classes == [("0", 0), ("1", 1)]


@pytest.mark.parametrize(
    ("data", "keywords", "message"),
    [
        (pl.DataFrame({"x": [], "y": []}), {}, "empty"),
        ({"x": [1, 2], "y": [1, 1]}, {}, "only one class"),
        ({"x": [1, 2], "y": [None, None]}, {}, "No rows are left"),
        ({"x": Y, "y": rng.normal(size=ROWS)}, {"nominal": "y"}, "nearly every row"),
        (
            {"x": [0] * 4000, "y": np.arange(4000) // 2},
            {"nominal": "y"},
            "2,000 classes.*limit is 1,000",
        ),
        ({"x": [1, 2], "Y2": [1, 2]}, {}, "Did you mean 'Y2'"),
        (pd.DataFrame([[1, 2, 3]], columns=["w", "w", "y"]), {}, "named 'w'"),
        ({"y": [1, 2], "w": [1, -1]}, {"weights": "w"}, "'w' has -1 in row 2"),
        ({"y": [1, 2], "w": [None, 1]}, {"weights": "w"}, "'w' has no value in row 1"),
        ({"y": [1, 2], "w": [1, np.inf]}, {"weights": "w"}, "'w' has inf in row 2"),
        ({"y": [1, 2], "n": [1, 0.5]}, {"counts": "n"}, "whole numbers"),
        ({"y": [1, 2]}, {"weights": [1, 2, 3]}, "3 values.*2 rows"),
        ([1, 2, 3], {}, "not a table"),
    ],
)
def test_bad_input_is_explained(data, keywords, message):
    with pytest.raises(cs.DataError, match=message):
        cs.select(data, "y", **keywords)


def test_versions_are_labels_in_a_frame_and_pointed_out_in_a_file(tmp_path):
    table = pd.DataFrame({"version": repeated(["3.1", "3.10", "3.9"]), "y": Y})
    assert cs.associate(table, "y").cells == 3
    table.to_csv(tmp_path / "table.csv", index=False)
    assert "'3.10' are the same" in cs.associate(tmp_path / "table.csv", "y").notes[-1]
    assert cs.associate(tmp_path / "table.csv", "y", nominal="version").cells == 3


@pytest.mark.parametrize("function", [cs.select, cs.discretize])
def test_a_target_is_required(function):
    with pytest.raises(cs.OptionError, match="no target"):
        function({"x": Y}, None)


@pytest.mark.parametrize(
    ("name", "role"),
    [("NO", "numeric"), ("income", "numeric"), ("case_no", "set aside"), ("rownames", "set aside")],
)
def test_whole_numbers_with_wide_gaps_are_judged_by_their_name(name, role):
    values = np.random.default_rng(0).integers(1, 2000, 3000).cumsum()
    assert cs.select({name: values, "y": values > values[1500]}, "y").roles[name] == role


@pytest.mark.parametrize("rows", [8, 32])
def test_the_row_numbers_of_a_table_of_counts_are_set_aside(rows):
    at = np.arange(rows)
    table = {"X": at + 1, "sex": at // 2 % 2, "y": at % 2, "n": np.where(at % 4, 20, 90)}
    profile = cs.select(table, "y", counts="n")
    assert (profile.features, list(profile.set_aside)) == (["sex"], ["X"])


def test_a_programs_word_for_missing_is_no_class():
    def found(labels, **keywords):
        return cs.associate({"x": [1, 2, 3] * 9, "y": labels * 9}, "y", by=["x"], **keywords)

    result = found(["male", "female", "NA"])
    assert result.classes == ["female", "male"]
    assert "target is 'NA'" in str(result.notes)
    assert "NA" in found(["male", "female", "NA"], nominal="y").classes
    assert "NA" in found(["EU", "APAC", "NA"]).classes
