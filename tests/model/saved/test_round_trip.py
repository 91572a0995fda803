"""A loaded model is the saved one, down to the types of its labels."""

import dataclasses
import json
import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import catsieve as cs
from catsieve.model.saved.labels import label_from_json, label_to_json

LABELS = {
    "integer": [-1, 0, 7],
    "long": [2**62, 2**62 + 1, 2**62 + 2],
    "boolean": [False, True, True],
    "float": [-math.inf, 2.0, math.inf],
    "date": [date(1, 1, 2), date(2020, 2, 29), date(2021, 1, 1)],
    "datetime": [datetime(2020, 1, 1), datetime(2020, 1, 1, 0, 0, 0, 1), datetime(2021, 1, 1)],
    "time": [time(0), time(9, 30), time(23, 59, 59, 1)],
    "duration": [timedelta(-1), timedelta(0), timedelta(2, 3, 4)],
    "text": ["2020-01-01", 'O\'Brien "<b>"\n', "東京"],
    "mixed": [1, "1", 2.5],
}


def table(rows=600):
    rng = np.random.default_rng(0)
    job, age = rng.integers(5, size=rows), rng.normal(45, 12, rows)
    klass = np.digitize((job > 0) * 1.0 + (age > 45) + rng.normal(0, 0.4, rows), [0.7, 1.5])
    return pd.DataFrame(
        {
            "id": [f"p{at}" for at in range(rows)],
            "job": np.where(rng.random(rows) < 0.05, None, np.array(list("abcde"))[job]),
            "age": age,
            "months": age * 12,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(age.round(2), "D"),
            "noise": rng.integers(3, size=rows),
            "y": klass,
        }
    )


def contents(value):
    """Everything that a result holds, in a form where 1 is not 1.0 or True."""
    if isinstance(value, cs.Profile):
        return contents(value._record())
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return {name: contents(getattr(value, name)) for name in names}
    if isinstance(value, dict):
        return [(repr(key), contents(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [type(value), *map(contents, value)]
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.kind, value.tolist()
    return repr(value.item() if isinstance(value, np.generic) else value)


@pytest.fixture
def reloaded(tmp_path):
    def save_and_load(model):
        model.save(tmp_path / "model.json")
        return cs.load(tmp_path / "model.json")

    return save_and_load


def check(model, loaded, frame):
    assert contents(loaded) == contents(model)
    assert repr(loaded) == repr(model)
    assert loaded.to_frame().equals(model.to_frame())
    if isinstance(model, cs.Profile):
        assert np.array_equal(loaded.predict_proba(frame), model.predict_proba(frame))
        assert contents(loaded.predict(frame)) == contents(model.predict(frame))
    else:
        pd.testing.assert_frame_equal(loaded.transform(frame), model.transform(frame))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 4},
        {"columns": ["noise"]},
        {"weights": np.linspace(0.5, 3, 600), "class_weights": {0: 1.0, 1: 2.5, 2: 1.0}},
        {"counts": np.arange(600) % 3, "class_weights": "equal", "keep": ["joined"]},
    ],
    ids=["plain", "k", "nothing chosen", "weights", "counts"],
)
def test_a_profile_comes_back_whole(reloaded, options):
    frame = table()
    profile = cs.select(frame, "y", **options)
    page = profile.to_html()
    loaded = reloaded(profile)
    check(profile, loaded, frame)
    assert loaded.to_html() == page
    assert loaded.to_dict() == profile.to_dict()
    assert loaded.to_sql("data") == profile.to_sql("data")
    assert loaded.evaluate(frame).to_dict() == profile.evaluate(frame).to_dict()


def test_a_binning_comes_back_whole(reloaded):
    frame = table()
    by_hand = {"cuts": {"months": [0.1 + 0.2, 500]}, "special": {"noise": [1]}}
    binning = cs.discretize(frame, "y", **by_hand)
    loaded = reloaded(binning)
    check(binning, loaded, frame)
    assert loaded.to_html() == binning.to_html()


def test_saving_works_out_the_held_out_figures(reloaded):
    assert reloaded(cs.select(table(), "y")).held_out_tau == cs.select(table(), "y").held_out_tau


def test_no_combination_of_columns_describes_fewer_than_five_rows(tmp_path):
    rng = np.random.default_rng(0)
    a, b = rng.zipf(1.6, (2, 3000)).clip(max=12)
    frame = pd.DataFrame({"a": a.astype(str), "b": b.astype(str), "x": rng.normal(size=3000)})
    y = (a % 2 ^ b % 2) + frame["x"] * (a - 2) / 4 + rng.normal(0, 0.3, 3000) > 0.5
    profile = cs.select(frame, y)
    profile.save(tmp_path / "model.json")
    terms = json.loads((tmp_path / "model.json").read_bytes())["profile"]["predictor"]["terms"]
    bins, rows = profile.binning.transform(frame, codes=True).to_numpy(), []
    for term in (term for term in terms if len(term["features"]) > 1):
        places = [
            np.take(*one) for one in zip(term["indexes"], bins.T[term["features"]], strict=True)
        ]
        rows += [(np.transpose(places) == key).all(1).sum() for key in term["keys"]]
    assert len(rows) > 20
    assert 5 <= min(rows) < 10


@pytest.mark.parametrize("kind", LABELS)
def test_classes_levels_and_names_keep_their_types(reloaded, kind):
    labels, klass = pd.Series(LABELS[kind], dtype=object), table()["y"].to_numpy()
    name = labels[0]
    frame = pd.DataFrame({"x": labels[klass].array, "y": labels[np.minimum(klass, 1)].array})
    frame.columns = pd.Index([name, "y"], dtype=object)
    profile = cs.select(frame, "y", nominal="all")
    assert profile.features == [name]
    check(profile, reloaded(profile), frame)


def test_joint_targets_and_names_of_several_levels(reloaded):
    frame = table()[["job", "age", "noise", "y"]].assign(noise=lambda one: one["noise"] > 0)
    frame.columns = pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1), ("b", 2)])
    profile = cs.select(frame, [("b", 1), ("b", 2)])
    loaded = reloaded(profile)
    assert loaded.features
    assert repr(loaded.classes[0]) == "(False, 0)"
    check(profile, loaded, frame)


def test_levels_of_other_types_are_found_by_their_text(reloaded):
    frame = table().assign(age=lambda one: pd.cut(one["age"], 4))
    binning = cs.discretize(frame, "y", columns=["age"])
    pd.testing.assert_frame_equal(reloaded(binning).transform(frame), binning.transform(frame))


def test_classes_of_other_types_are_refused_and_the_old_file_stays(tmp_path):
    frame, path = table(), tmp_path / "model.json"
    path.write_text("before")
    with pytest.raises(cs.FileError, match="of type Interval"):
        cs.discretize(frame, pd.cut(frame["age"], 2), columns=["job"]).save(path)
    assert [one.read_text() for one in tmp_path.iterdir()] == ["before"]


def test_the_file_holds_no_rows(tmp_path):
    frame = table()
    cs.select(frame, "y").save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text(encoding="utf-8")
    assert not any(f'"{name}"' in text for name in frame["id"])
    assert not any(repr(age) in text for age in frame["age"])


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(cs.FileError, match=r"Cannot write .*absent"):
        cs.discretize(table(), "y").save(tmp_path / "absent" / "model.json")


SINGLE_LABELS = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.binary(), st.dates()),
    *(st.datetimes(timezones=st.sampled_from([None, UTC])), st.times(), st.timedeltas()),
    st.sampled_from([Decimal("1.10"), UUID(int=5)]),
)


@given(st.lists(SINGLE_LABELS | st.tuples(SINGLE_LABELS, SINGLE_LABELS), min_size=5).map(tuple))
def test_any_label_survives_strict_json(label):
    back = label_from_json(json.loads(json.dumps(label_to_json(label), allow_nan=False)))
    assert repr(back) == repr(label).replace(", fold=1", "")
