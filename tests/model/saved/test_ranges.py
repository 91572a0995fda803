"""Any figure that a fit can give is saved, and any other is refused or does no harm."""

import json
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import catsieve as cs

FILES = sorted(Path(__file__).parent.glob("version-*/[!e]*.json"))
WILD = [1e308, -1e308, 1e119, 2**62, 10**400, -3, {"float": "inf"}, {"float": "nan"}]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def table(scale):
    rng = np.random.default_rng(0)
    a, x = rng.integers(0, 5, 800), rng.normal(size=800)
    amounts = 10 + a + x + rng.normal(size=800)
    return {"a": a, "x": x, "y": amounts / amounts.max() * scale}


@pytest.mark.parametrize("scale", [1e39, -1e39, 1e100, 1e-90])
@pytest.mark.parametrize("fit", [cs.select, cs.segments, cs.discretize])
def test_a_quantity_of_any_size_is_fitted_printed_and_saved(fit, scale, tmp_path):
    model = fit(table(scale), "y")
    model.save(tmp_path / "model.json")
    text = cs.load(tmp_path / "model.json").to_text()
    assert text == model.to_text()
    assert f"e{round(np.log10(abs(scale))) - 1:+}" in text


@pytest.mark.parametrize("scale", [1e39, 1e100, 1e-90])
@pytest.mark.parametrize("fit", [cs.select, cs.segments])
def test_figures_for_new_rows_do_not_depend_on_the_unit(fit, scale):
    def figures(rows):
        model = fit(rows, "y")
        check = model.evaluate(rows, by="a")
        return model.held_out_tau, model.held_out_tau_se, check.tau, check.tau_se

    assert figures(table(scale)) == pytest.approx(figures(table(1)), rel=1e-3)


@pytest.mark.parametrize("fit", [cs.select, cs.segments, cs.discretize])
@pytest.mark.parametrize("is_quantity", [False, True])
def test_very_unequal_weights_leave_figures_that_can_be_saved(fit, is_quantity, tmp_path):
    rows = table(1)
    rows["y"] = rows["y"] if is_quantity else rows["a"] > 2
    weights = np.where(rows["x"] > 1, 1e-20, 1e20)
    (model := fit(rows, "y", weights=weights)).save(tmp_path / "model.json")
    assert cs.load(tmp_path / "model.json").to_dict() == model.to_dict()


def numbers(value, path=()):
    """The path to each number, and to each null, where one might be."""
    for key in value if isinstance(value, dict) else range(len(value)):
        if isinstance(value[key], dict | list):
            yield from numbers(value[key], (*path, key))
        elif not isinstance(value[key], str | bool):
            yield (*path, key)


def use(model, rows, path):
    model.to_html()
    model.to_frame()
    model.to_sql("t")
    model.save(path)
    json.dumps(model.to_dict(), allow_nan=False)
    if isinstance(model, cs.Discretization):
        return model.transform(rows)
    model.evaluate(rows).describe()
    return model.reasons(rows) if isinstance(model, cs.Scorecard) else model.explain(rows)


@pytest.mark.filterwarnings("ignore::catsieve.UnseenLevelWarning")
@pytest.mark.filterwarnings("ignore::catsieve.DateRangeWarning")
@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_wild_figure_is_refused_or_leaves_a_working_model(file, tmp_path):
    name = "expected.csv" if file.stem in ("profile", "binning") else "others.csv"
    rows, model = pl.read_csv(file.parent / name, try_parse_dates=True), cs.load(file)
    if not isinstance(model, cs.Discretization):
        rows = rows.with_columns(pl.Series(model.target[0], model.predict(rows).tolist()))
    paths = numbers(json.loads(file.read_bytes()))
    one_of_each = {tuple(key for key in path if isinstance(key, str)): path for path in paths}
    refused = 0
    for path in one_of_each.values():
        for value in WILD:
            content = json.loads(file.read_bytes())
            reduce(getitem, path[:-1], content)[path[-1]] = value
            (tmp_path / "model.json").write_text(json.dumps(content))
            try:
                model = cs.load(tmp_path / "model.json")
            except cs.FileError:
                refused += 1
            else:
                assert len(use(model, rows, tmp_path / "again.json")) == len(rows), (path, value)
    assert refused >= 2 * len(WILD)


def test_a_share_of_the_folds_above_one_is_named(tmp_path):
    content = json.loads((Path(__file__).parent / "version-2" / "profile.json").read_bytes())
    content["profile"]["steps"][0]["chosen_in"] = 1e308
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(cs.FileError, match=r"is damaged .*steps\.0\.chosen_in"):
        cs.load(tmp_path / "model.json")
