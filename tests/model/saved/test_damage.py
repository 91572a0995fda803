"""A file that is not a whole model gets a FileError, and never a model that fails later."""

import json
import pickle
import warnings
from functools import reduce
from operator import getitem
from pathlib import Path

import polars as pl
import pytest

import catsieve as cs

FOLDERS = {version: Path(__file__).parent / f"version-{version}" for version in (1, 2)}
TEXTS = {version: (folder / "profile.json").read_bytes() for version, folder in FOLDERS.items()}
TEXT = TEXTS[1]
each_version = pytest.mark.parametrize("version", FOLDERS)
GONE = object()


def places(value, path=()):
    """The path to every kind of value. Of a long list, only the first item's."""
    keys = value if isinstance(value, dict) else range(len(value) if len(value) < 5 else 1)
    for key in keys:
        yield (*path, key)
        if isinstance(value[key], dict | list):
            yield from places(value[key], (*path, key))


def changed(path, value, version=1):
    content = json.loads(TEXTS[version])
    parent = reduce(getitem, path[:-1], content)
    if value is GONE:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return json.dumps(content).encode()


@pytest.fixture
def load(tmp_path):
    def load_bytes(content):
        (tmp_path / "model.json").write_bytes(content)
        return cs.load(tmp_path / "model.json")

    return load_bytes


@pytest.mark.parametrize("length", [0, 1, len(TEXT) // 2, len(TEXT) - 2])
def test_a_truncated_file(load, length):
    with pytest.raises(cs.FileError, match=r"model\.json.* is damaged"):
        load(TEXT[:length])


@pytest.mark.parametrize(
    "content",
    [b"a,b\n1,2\n", b"[]", b"null", b'{"version": 1}', pickle.dumps({}), b"[" * 100_000],
    ids=["csv", "list", "null", "other json", "pickle", "deep"],
)
def test_a_file_that_is_not_ours(load, content):
    with pytest.raises(cs.FileError, match="not a catsieve model"):
        load(content)


def test_a_newer_version(load):
    with pytest.raises(cs.FileError, match=r"newer catsieve, in version 999 .* Upgrade"):
        load(b'{"format": "catsieve", "version": 999, "anything": []}')


def test_a_path_without_a_file(tmp_path):
    for path in (tmp_path / "absent.json", tmp_path):
        with pytest.raises(cs.FileError, match="Cannot read"):
            cs.load(path)


@each_version
def test_every_key_is_needed(load, version):
    for path in places(json.loads(TEXTS[version])):
        if isinstance(path[-1], str):
            with pytest.raises(cs.FileError):
                load(changed(path, GONE, version))


PREDICTOR, COLUMNS = ("profile", "predictor"), ("binning", "columns")


@pytest.mark.parametrize(
    ("path", "value", "fault"),
    [
        (("version",), 0, "version"),
        (("profile", "extra"), 1, "profile.extra"),
        (("binning", "classes", 0), "top", "class is repeated"),
        (("binning", "classes", 0), {"date": "soon"}, "is not a label"),
        ((*COLUMNS, 0, "counts", 0), GONE, "do not match its bins"),
        ((*COLUMNS, 0, "counts", 0, 0), -1, "columns.0.counts.0.0"),
        ((*COLUMNS, 0, "rule", "groups", 0), ["cook", "cook"], "level is repeated"),
        ((*COLUMNS, 1, "rule", "cuts"), [2, 1], "out of order"),
        ((*COLUMNS, 1, "rule", "cuts", 0), -1e300, "beyond the calendar"),
        (("profile", "steps", 0, "column"), "other", "steps are of other columns"),
        ((*PREDICTOR, "strength"), 0, "strength"),
        ((*PREDICTOR, "intercept", 0), float("nan"), "finite"),
        ((*PREDICTOR, "intercept", 0), GONE, "does not match the classes"),
        ((*PREDICTOR, "terms", 0, "features"), [9], "column that is not there"),
        ((*PREDICTOR, "terms", 0, "effects", 0, 0), GONE, "term does not match"),
        ((*PREDICTOR, "cells", 0, "bins", 0), 200, "does not match the columns' bins"),
        ((*PREDICTOR, "cells", 0, "classes", -1), 3, "class that is not there"),
        (("profile", "association", "class_weights", 0, "label"), "gold", "class weights"),
    ],
)
def test_the_error_names_the_fault(load, path, value, fault):
    with pytest.raises(cs.FileError, match=f"is damaged .*{fault}"):
        load(changed(path, value))


@pytest.mark.parametrize("value", [GONE, None, "x", 0, 250, [], {}])
@each_version
def test_any_change_is_refused_or_leaves_a_working_model(load, value, version):
    rows, refused = pl.read_csv(FOLDERS[version] / "expected.csv", try_parse_dates=True), 0
    for path in {
        tuple(map(_kind, path)): path for path in places(json.loads(TEXTS[version]))
    }.values():
        try:
            model = load(changed(path, value, version))
        except cs.FileError:
            refused += 1
            continue
        assert model.describe().findings
        if isinstance(model, cs.Profile):
            with warnings.catch_warnings(action="ignore", category=cs.UnseenLevelWarning):
                assert model.predict_proba(rows).sum(1) == pytest.approx(1), path
    assert refused > 40


def _kind(key):
    return key if isinstance(key, str) else "item"


@pytest.mark.parametrize("depth", [600, 900])
def test_a_label_that_is_nested_too_deeply(load, depth):
    nested = b"[" * depth + b"1" + b"]" * depth
    with pytest.raises(cs.FileError, match="damaged"):
        load(changed(["binning", "classes", 0], "deep").replace(b'"deep"', nested))
