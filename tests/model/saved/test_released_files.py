"""Files that earlier releases saved, from simulated data, and what they gave then.

Never write these again: a release that needs them changed has broken its users' models.
"""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import catsieve as cs
from catsieve.model.saved.file import VERSION

FOLDERS = [Path(__file__).parent / f"version-{number}" for number in range(1, VERSION + 1)]
each_version = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


@each_version
def test_a_released_profile_says_and_predicts_what_it_did(folder):
    profile = cs.load(folder / "profile.json")
    rows = pl.read_csv(folder / "expected.csv", try_parse_dates=True)
    with pytest.warns(cs.UnseenLevelWarning):
        probabilities, predictions = profile.predict_proba(rows), profile.predict(rows)
    np.testing.assert_allclose(probabilities, rows.select("^p_.*$"), rtol=0, atol=1e-12)
    assert predictions.tolist() == rows["prediction"].to_list()
    for name, value in json.loads((folder / "expected.json").read_bytes()).items():
        assert getattr(profile, name) == pytest.approx(value)
    assert "held-out tau" in profile.to_html()


@each_version
def test_a_released_binning_gives_the_bins_that_it_did(folder):
    path = folder / "expected.csv"
    found = cs.load(folder / "binning.json").transform(pl.read_csv(path, try_parse_dates=True))
    assert found.rows() == pl.read_csv(path, infer_schema=False).select("^.*_bin$").rows()


@pytest.mark.parametrize("name", ["profile.json", "binning.json"])
def test_this_release_writes_the_newest_version_as_it_was_released(name, tmp_path):
    cs.load(FOLDERS[-1] / name).save(tmp_path / name)
    written, released = (json.loads((one / name).read_bytes()) for one in (tmp_path, FOLDERS[-1]))
    assert written == released


def test_a_version_1_profile_keeps_its_figures_when_it_is_saved_again(tmp_path):
    released = json.loads((FOLDERS[0] / "profile.json").read_bytes())["profile"]
    profile = cs.load(FOLDERS[0] / "profile.json")
    profile.save(tmp_path / "again.json")
    again = cs.load(tmp_path / "again.json")
    assert again.to_dict() == profile.to_dict()
    assert again.to_sql("data") == profile.to_sql("data")
    assert again.association.cells == len(released["association"]["cells"])
    assert [step.cells for step in again.steps] == [step["cells"] for step in released["steps"]]
    assert "from the training rows" in " ".join(again.describe().findings)


@pytest.mark.parametrize(
    ("name", "figure"),
    [
        ("quantity", lambda model, rows: model.predict(rows)),
        ("segments", lambda model, rows: model.predict_proba(rows)[:, 1]),
        ("scorecard", lambda model, rows: model.score(rows)),
    ],
)
def test_the_other_kinds_of_version_2_give_what_they_did(name, figure):
    rows, model = pl.read_csv(FOLDERS[1] / "others.csv"), cs.load(FOLDERS[1] / f"{name}.json")
    np.testing.assert_allclose(figure(model, rows), rows[name], rtol=0, atol=1e-12)
