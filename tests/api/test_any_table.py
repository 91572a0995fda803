"""Any small table, however odd, gives a usable result, or our own error if it has no answer."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import catsieve as cs

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore::UserWarning", "ignore::catsieve.UnseenLevelWarning"
)

AWKWARD_TEXT = ["", " ", "NA", "?", "1", "1.0", "1,5", "007", "inf", "1e999", "missing", "<b>", "*"]
TEXT = st.sampled_from(AWKWARD_TEXT) | st.text(max_size=3)
TYPED = [
    TEXT,
    st.integers(-2, 3),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(),
    st.booleans(),
    st.dates(),
    st.datetimes() | st.just(datetime.max),
    st.times(),
    st.binary(max_size=2),
]
OBJECTS = [
    st.integers(-(10**400), 10**400),
    st.decimals(),
    st.fractions() | st.just(Fraction(10**400, 3)),
    st.sampled_from(["1\udc80", "2"]),
    st.complex_numbers(),
    st.timedeltas(),
    st.datetimes(timezones=st.just(UTC)),
    st.tuples(st.integers(0, 1), st.none() | TEXT),
    st.lists(st.integers(0, 1), max_size=1),
    st.sampled_from([pd.NA, pd.NaT, np.nan]),
]
WEIGHTS = {
    "weights": st.sampled_from([0, 1, 2.5]) | st.floats(0, allow_infinity=False),
    "counts": st.sampled_from([0, 1, 3, 1000, 10**9, 10**15, 1e300]),
}


def pandas_objects(columns):
    return pd.DataFrame({name: pd.Series(one, dtype=object) for name, one in columns.items()})


@st.composite
def questions(draw, answerable=False):
    """A table, its columns' names with the target's first, and keywords.

    An answerable one has a plain target, a column that determines it, and odd columns beside.
    """
    container = draw(st.sampled_from([dict, pandas_objects, pl.DataFrame, pl.LazyFrame, pa.table]))
    kinds = TYPED
    if container in (dict, pandas_objects):
        kinds = [*TYPED, *OBJECTS, st.one_of(*TYPED, *OBJECTS)]
    # Columns that follow one pattern, in repeated rows, give the searches something to find.
    pattern = np.array(draw(st.lists(st.integers(0, 23), min_size=1, max_size=12)))
    repeats = draw(st.sampled_from([20, 1, 3]))

    def column(values):
        levels = draw(st.lists(values, min_size=2, max_size=4))
        return [levels[at] for at in pattern // draw(st.integers(1, 2)) % len(levels)] * repeats

    names = draw(st.lists(TEXT, min_size=2, max_size=4, unique=True))
    gaps = [st.nothing(), st.none()]
    columns = {n: column(draw(st.sampled_from(kinds)) | draw(st.sampled_from(gaps))) for n in names}
    if answerable:
        columns = {name: values * 40 for name, values in columns.items()}
        rows = len(pattern) * repeats * 20
        columns |= {"target": ["a"] * rows + ["b"] * rows, "cause": [1] * rows + [2] * rows}
        return container(columns), ["target", "cause"], {}
    keywords = {"missing": draw(st.sampled_from(["level", "drop"]))}
    if draw(st.booleans()):
        keywords[draw(st.sampled_from(["nominal", "numeric", "columns"]))] = names[1:]
    for keyword in draw(st.sets(st.sampled_from(sorted(WEIGHTS)))):
        keywords[keyword] = column(WEIGHTS[keyword])
    return container(columns), names, keywords


FUNCTIONS = {
    "select": lambda table, y, xs, **keywords: cs.select(table, y, **keywords),
    "select k": lambda table, y, xs, **keywords: cs.select(table, y, k=1, **keywords),
    "associate": lambda table, y, xs, **keywords: cs.associate(table, y, by=xs, **keywords),
    "rank": lambda table, y, xs, **keywords: cs.rank(table, y, given=xs[1:2], **keywords),
    "pairwise": lambda table, y, xs, **keywords: cs.pairwise(table, **keywords),
    "equivalence": lambda table, y, xs, **kw: cs.equivalence(table, y, xs[0], xs[-1], **kw),
    "discretize": lambda table, y, xs, **keywords: cs.discretize(table, y, **keywords),
    "reduct": lambda table, y, xs, **keywords: cs.reduct(table, y, **keywords),
    "key": lambda table, y, xs, **keywords: cs.reduct(table, smallest=True, **keywords),
    "reducts": lambda table, y, xs, **keywords: list(cs.reducts(table, y, **keywords)),
    "redundancy": lambda table, y, xs, **keywords: cs.redundancy(table, **keywords),
    "is_reduct": lambda table, y, xs, **keywords: cs.is_reduct(table, xs, y, **keywords),
}


def output_of(model, table):
    if isinstance(model, cs.Profile):
        probabilities = model.predict_proba(table)
        assert probabilities.sum(1) == pytest.approx(1)
        assert len(model.predict(table)) == len(probabilities)
        return probabilities.tolist()
    bins = model.transform(table, codes=True)
    bins = bins.collect() if isinstance(bins, pl.LazyFrame) else bins
    return [np.asarray(bins[name]).tolist() for name in [*model.cuts, *model.groups]]


@pytest.mark.parametrize("function", FUNCTIONS)
@given(question=questions())
def test_a_result_or_our_own_error(function, question, tmp_path_factory):
    table, (target, *others), keywords = question
    try:
        result = FUNCTIONS[function](table, target, others, **keywords)
    except cs.CatsieveError:
        return
    check_usable(result, table, tmp_path_factory)


ANSWERS = {
    "select": lambda result: result.features == ["cause"],
    "select k": lambda result: result.features == ["cause"],
    "associate": lambda result: result.tau == pytest.approx(1),
    "rank": lambda result: result.to_frame().row(0)[0] == "cause",
    "pairwise": lambda result: "cause" in json.dumps(result.to_dict()),
    "equivalence": lambda result: result.to_frame().height > 0,
    "discretize": lambda result: result.cuts["cause"] != [],
    "reduct": lambda result: result.features == ["cause"],
    "key": lambda result: {"target", "cause"} & set(result.features),
    "reducts": lambda result: result == [("cause",)],
    "redundancy": lambda result: {"target", "cause"} & set(result.drop),
    "is_reduct": lambda result: result is True,
}


@pytest.mark.parametrize("function", FUNCTIONS)
@settings(max_examples=10)
@given(question=questions(answerable=True))
def test_odd_columns_never_stop_an_answer(function, question, tmp_path_factory):
    table, (target, *others), _ = question
    assume(is_decoded(table))
    result = FUNCTIONS[function](table, target, others)
    assert ANSWERS[function](result)
    check_usable(result, table, tmp_path_factory)


def is_decoded(table):
    """Text with lone surrogates is refused, wherever it is."""
    columns = (table[name] for name in table) if isinstance(table, dict | pd.DataFrame) else ()
    return not any(type(one) is str and "\udc80" in one for values in columns for one in values)


def check_usable(result, table, tmp_path_factory):
    if isinstance(result, bool | list):
        return
    assert repr(result)
    assert isinstance(result.to_frame(), pl.DataFrame)
    assert json.dumps(result.to_dict(), allow_nan=False)
    if isinstance(result, cs.Profile | cs.Discretization):
        output = output_of(result, table)
        path = tmp_path_factory.getbasetemp() / "any-model.json"
        with suppress(cs.FileError):  # classes of some types cannot be saved
            path.unlink(missing_ok=True)
            result.save(path)
        if path.exists():
            assert output_of(cs.load(path), table) == output
