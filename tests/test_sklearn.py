import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

import catsieve as cs
from catsieve.sklearn import (
    Discretizer,
    ProfileClassifier,
    ProfileRegressor,
    ReductSelector,
    Selector,
)

KINDS = [Selector, Discretizer, ReductSelector, ProfileClassifier]
TRANSFORMERS = KINDS[:3]


def expected_failures(estimator):
    if estimator.weight_kind == "counts" or isinstance(estimator, ReductSelector):
        return {}
    return {"check_sample_weight_equivalence_on_dense_data": "sampling weights are not repeats"}


@parametrize_with_checks(
    [
        kind(weight_kind=weights)
        for kind in [*KINDS, ProfileRegressor]
        for weights in ("sampling", "counts")
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def table():
    """Text, numbers and missing values. `job` says most, and stands after `age`."""
    rng = np.random.default_rng(0)
    age, job = rng.uniform(20, 70, 900).round(1), rng.choice(["clerk", "cook", "nurse"], 900)
    score = 3 * (job == "cook") + 1.5 * (age > 45) + rng.normal(0, 0.5, 900)
    frame = pd.DataFrame(
        {
            "id": [f"person {at}" for at in range(900)],
            "age": np.where(rng.random(900) < 0.05, np.nan, age),
            "noise": pd.Categorical(rng.choice(["x", "y"], 900)),
            "job": np.where(rng.random(900) < 0.05, None, job),
        },
        index=rng.permutation(900) + 7,
    )
    return frame, pd.Series(np.array(["a", "b", "c", "d"])[np.digitize(score, [0.75, 2.25, 3.75])])


def held_in(container, frame):
    if container == "array":
        return frame.to_numpy(object, na_value=None)
    return frame if container == "pandas" else pl.from_pandas(frame)


def test_selected_data_agree_with_their_names_whatever_the_order_chosen(table):
    frame, y = table
    selector = Selector(k=2, keep=["job"]).fit(frame, y)
    assert selector.profile_.features == ["job", "age"]
    assert selector.get_feature_names_out().tolist() == ["age", "job"]
    pd.testing.assert_frame_equal(selector.transform(frame), frame[["age", "job"]])


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
@pytest.mark.parametrize("container", ["pandas", "polars", "array"])
@pytest.mark.parametrize("kind", TRANSFORMERS)
def test_every_input_gives_every_output(table, kind, container, output):
    frame, y = table
    data, fitted = held_in(container, frame), kind().fit(frame, y)
    expected = fitted.transform(frame)
    assert expected.index.equals(frame.index)
    transformer = kind().set_output(transform=output)
    found = transformer.fit_transform(data, y)
    kinds = {"default": type(data), "pandas": pd.DataFrame, "polars": pl.DataFrame}
    assert type(found) is kinds[output]
    assert transformer.get_feature_names_out(frame.columns).tolist() == list(expected.columns)
    if not isinstance(found, np.ndarray):
        assert list(found.columns) == transformer.get_feature_names_out().tolist()
    values, wanted = np.asarray(found, object), expected.to_numpy(object)
    assert ((values == wanted) | (pd.isna(values) & pd.isna(wanted))).all()
    if container == output == "pandas":
        pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("container", ["pandas", "polars", "array"])
def test_the_classifier_is_the_profile(table, container):
    frame, y = table
    data, profile = held_in(container, frame), cs.select(frame, y.to_numpy())
    classifier = ProfileClassifier().fit(data, y)
    assert classifier.classes_.tolist() == profile.classes
    np.testing.assert_allclose(classifier.predict_proba(data), profile.predict_proba(frame))
    assert classifier.predict(data).tolist() == profile.predict(frame).tolist()
    assert classifier.score(data, y) > 0.7  # so y was matched by position, and not by its index


def test_the_discretizer_drops_identifiers_and_keeps_missing_and_unseen_apart(table):
    frame, y = table
    discretizer = Discretizer().fit(frame, y)
    assert discretizer.get_feature_names_out().tolist() == ["age", "noise", "job"]
    codes = discretizer.transform(frame.head(3).assign(job=["cook", None, "pilot"]))["job"]
    assert codes.nunique() == 3


def test_names_follow_columns_when_parameters_name_some(table):
    frame, y = table
    discretizer = Discretizer(cuts={"age": [30, 60]}).set_output(transform="pandas")
    found = discretizer.fit_transform(frame[["job", "age", "noise"]], y)
    assert found["age"][frame["age"] > 60].unique().tolist() == [2]


def test_lists_keep_their_missing_values():
    rows, y = [["a", 1.5], [np.nan, 2.5], ["b", 1.5]] * 30, ["u", "v", np.nan] * 30
    binning = Discretizer().fit(rows, y).binning_
    assert binning.classes == ["u", "v"]
    assert binning.groups[0] == [["a"], [None]]


@pytest.mark.parametrize("container", ["pandas", "polars", "array"])
def test_choosing_nothing_leaves_no_columns(container):
    data = held_in(container, pd.DataFrame({"x": [1, 1, 2, 2] * 20}))
    assert Selector().fit_transform(data, ["a", "b"] * 40).shape == (80, 0)


def test_a_reduct_needs_no_target():
    frame = pd.DataFrame({"a": list("xxyy"), "twin": list("ppqq"), "b": [1, None, 1, None]})
    assert ReductSelector(smallest=True).fit_transform(frame).shape == (4, 2)


@pytest.mark.parametrize("kind", KINDS)
def test_bad_frames_are_refused_by_name(table, kind):
    frame, y = table
    with pytest.raises(ValueError, match="'age'"):
        kind().fit(frame.rename(columns={"noise": "age"}), y)
    fitted = kind().fit(frame, y)
    apply = fitted.predict if kind is ProfileClassifier else fitted.transform
    with pytest.raises(ValueError, match="job"):
        apply(frame.drop(columns="job"))
    with pytest.raises(ValueError, match="same order"):
        apply(frame[frame.columns[::-1]])
    with pytest.raises(cs.OptionError, match="weight_kind"):
        kind(weight_kind="frequency").fit(frame, y)


@pytest.mark.parametrize("kind", KINDS)
def test_pickles_give_the_same_output(table, kind):
    frame, y = table
    fitted = kind().fit(frame, y)
    method = "predict_proba" if kind is ProfileClassifier else "transform"
    outputs = [getattr(one, method)(frame) for one in (fitted, pickle.loads(pickle.dumps(fitted)))]
    pd.testing.assert_frame_equal(*map(pd.DataFrame, outputs))


def test_large_sampling_weights_do_not_let_noise_through_as_counts_would():
    rng = np.random.default_rng(1)
    noise, y, weights = rng.integers(4, size=(300, 3)), rng.integers(2, size=300), [1000] * 300
    assert not Selector().fit(noise, y, weights).support_.any()
    assert Selector(weight_kind="counts").fit(noise, y, weights).support_.any()


def test_weights_are_routed(table):
    frame, y = table
    weights = np.where(y == "d", 0.0, 1.0)
    with sklearn.config_context(enable_metadata_routing=True):
        steps = [
            Selector(),
            Discretizer(),
            ProfileClassifier().set_score_request(sample_weight=True),
        ]
        pipeline = make_pipeline(*(step.set_fit_request(sample_weight=True) for step in steps))
        params = {"sample_weight": weights}
        runs = cross_validate(pipeline, frame, y, params=params, cv=2, return_estimator=True)
    selector, discretizer, classifier = runs["estimator"][0]
    for result in (selector.profile_, discretizer.binning_, classifier.profile_):
        assert result.classes == ["a", "b", "c"]


@pytest.mark.parametrize("container", ["pandas", "polars"])
def test_a_pipeline_in_a_parallel_grid_search(table, container):
    frame, y = table
    columns = ColumnTransformer(
        [
            ("few", make_pipeline(Selector(), Discretizer()), ["id", "age", "noise", "job"]),
            ("lossless", make_pipeline(ReductSelector(), Discretizer()), ["noise", "job"]),
        ]
    ).set_output(transform=container)
    pipeline = make_pipeline(columns, OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    grid = {"columntransformer__few__selector__max_features": [1, 2]}
    search = GridSearchCV(clone(pipeline), grid, cv=2, n_jobs=2, error_score="raise")
    search.fit(held_in(container, frame), y)
    assert list(search.best_params_.values()) == [2]
    assert search.best_estimator_[0].get_feature_names_out()[:2].tolist() == [
        "few__age",
        "few__job",
    ]


def test_a_dask_table_is_refused_and_not_collected():
    dask_frames = pytest.importorskip("dask.dataframe")
    table = dask_frames.from_pandas(pd.DataFrame({"x": [0, 1] * 20}), npartitions=2)
    with pytest.raises(ValueError, match="needs a table in memory"):
        Selector().fit(table, [0, 1] * 20)


@pytest.mark.parametrize("classes", [[0, 1], [False, True]])
@pytest.mark.parametrize("series", [lambda y: pd.Series(pd.array(y)), pl.Series])
@pytest.mark.parametrize("last", [None, "a class"])
def test_a_nullable_target_keeps_its_own_values(classes, series, last):
    table, y = pd.DataFrame({"x": ["a", "b"] * 30}), classes * 30
    classifier = ProfileClassifier().fit(table, series([*y[:-1], last and y[-1]]))
    assert repr(classifier.classes_.tolist()) == repr(classes)
    assert classifier.score(table, y) == 1


def test_swapped_columns_of_a_polars_frame_are_refused():
    table = pl.DataFrame({"a": ["x", "y"] * 30, "b": ["x", "x", "y"] * 20})
    classifier = ProfileClassifier().fit(table, [0, 1] * 30)
    with pytest.raises(ValueError, match="feature names"):
        classifier.predict(table.select("b", "a"))


@pytest.fixture(scope="module")
def amounts():
    rng = np.random.default_rng(0)
    x = rng.integers(4, size=(900, 3))
    return x, 10 * x[:, 1] + rng.normal(0, 3, 900)


def test_a_continuous_target_is_a_quantity(amounts):
    x, y = amounts
    assert Selector(nominal="all").fit(x, y).get_support().tolist() == [False, True, False]
    assert len(np.unique(Discretizer().fit_transform(x, y)[:, 1])) == 4
    assert ProfileRegressor().fit(x, y).score(x, y) > 0.9


def test_an_estimators_kind_settles_its_target(amounts):
    x, y = amounts
    whole = y.round().astype(int) // 2
    assert ProfileClassifier().fit(x, whole).classes_.tolist() == np.unique(whole).tolist()
    assert ProfileRegressor().fit(x, x[:, 1]).predict(x) == pytest.approx(x[:, 1], abs=0.05)


def test_a_classifiers_probabilities_follow_its_sorted_classes(amounts):
    x = amounts[0]
    y = np.array(["0-4", "5-9", "10-19", "20+"])[x[:, 1]]
    classifier = ProfileClassifier().fit(x, y)
    assert classifier.classes_.tolist() == sorted(set(y))
    assert (classifier.classes_[classifier.predict_proba(x).argmax(1)] == y).all()


@pytest.mark.parametrize("kind", [Selector, ProfileClassifier, ProfileRegressor])
def test_groups_are_routed_to_the_guard(kind):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 30)
    x, y = rng.integers(3, size=(40, 3))[groups], rng.integers(2, size=40)[groups]
    with sklearn.config_context(enable_metadata_routing=True):
        routed = cross_validate(
            kind().set_fit_request(groups=True),
            x,
            y,
            cv=GroupKFold(2),
            params={"groups": groups},
            scoring=lambda fitted, *_: len(fitted.profile_.features),
        )
    assert routed["test_score"].tolist() == [0, 0]
    assert kind().fit(x, y, groups=False).profile_.features
