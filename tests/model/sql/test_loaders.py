"""A model that was fitted on a CSV file scores that file alike once an engine has loaded it."""

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

import catsieve as cs

CELLS = [
    ["yes", "no"],
    ["Yes", "No", ""],
    ["T", "F"],
    ["Y", "N"],
    ["TRUE", "FALSE", "NA"],
    ["true", "false", ""],
    ["007", "07", "7"],
    ["NA", "EU", "", "O'Brien", "a, b"],
    ["1", "2", "3", "4", "NA"],
    ["1.0", "2.0", "3.0", "4.0", ""],
    ["0.1", "0.25", "1e3", "-7", "?"],
    ["2024-01-31", "2024-02-01", "2023-12-31", ""],
    ["2024-01-31 10:00:00", "2024-01-31 10:00:01", "2024-01-31 09:00:00"],
    ["09:00:00", "10:30:00", "23:15:00"],
]


@settings(max_examples=30)
@given(st.lists(st.sampled_from(CELLS), min_size=2, max_size=3), st.integers(0, 99))
def test_sql_predicts_as_python_does(engine, tmp_path_factory, kinds, seed):
    rng, rows = np.random.default_rng(seed), 600
    codes = [rng.integers(0, len(cells), rows) for cells in kinds]
    columns = {f"x{at}": np.array(kinds[at])[one] for at, one in enumerate(codes)}
    target = np.array(["p", "q", "r", "s"])[sum(one % 2 for one in codes)]
    path = tmp_path_factory.getbasetemp() / "loaded.csv"
    table = pl.DataFrame({"row": range(rows), **columns, "y": target})
    table.with_columns(pl.col(pl.String).replace("", None)).write_csv(path)
    profile = cs.select(path, "y", keep=list(columns))
    codes_as_text = {name: pl.String for name, cells in columns.items() if "007" in cells}
    engine.load_csv(path, pl.read_csv(path, try_parse_dates=True, schema_overrides=codes_as_text))
    names, scored = engine.rows(profile.to_sql("data", dialect=engine.dialect))
    scored.sort(key=lambda row: int(row[0]))
    first = names.index("prediction")
    assert [row[first] for row in scored] == profile.predict(path).tolist()
    assert np.allclose([row[first + 1 :] for row in scored], profile.predict_proba(path), atol=1e-9)
    assert (profile.predict_proba(path) == profile.predict_proba(cs.read(path))).all()
