"""The queries for bins and for predictions. Each gives all of the table's columns first."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any

import numpy as np

from catsieve.arrays import Floats
from catsieve.coding.target import label_text
from catsieve.errors import LimitError
from catsieve.model.bins import ColumnBins
from catsieve.model.predictor import TIE, Predictor
from catsieve.model.sql.cases import bin_case
from catsieve.model.sql.dialects import Dialect, dialect_named
from catsieve.model.sql.names import (
    new_columns,
    require_apart,
    source_columns,
    step_prefix,
    table_name,
)
from catsieve.model.sql.scoring import Scoring, select

Columns = Mapping[Hashable, ColumnBins]

_MOST_DECIMALS, _FEWEST_ROUNDED = 14, 6


def bins_query(
    columns: Columns,
    table: str,
    dialect: str,
    taken: Sequence[Hashable] = (),
    woe: Sequence[Floats] = (),
) -> str:
    """The table's columns and each binned column's label, or else its bin's entry in `woe`.

    New names avoid those `taken`.
    """
    engine = dialect_named(dialect)
    require_apart(columns, taken, engine)
    values = label_cases(columns, engine)
    if woe:
        cases = cases_of(columns, [list(map(engine.number, one)) for one in woe], engine)
        values = [
            (f"{name}_woe", engine.cast(case, "double"))
            for name, case in zip(columns, cases, strict=True)
        ]
    added = named(values, [*columns, *taken], engine)
    query = select(["t.*", *added], f"{table_name(table, engine)} AS t")
    return first_that_fits([query], engine)


def prediction_query(
    columns: Columns,
    predictor: Predictor,
    classes: Sequence[Any],
    table: str,
    dialect: str,
    bins: bool = False,
    taken: Sequence[Hashable] = (),
) -> str:
    """The table's columns, the prediction, each class's probability and, with `bins`, the labels.

    The combinations of bins that the table holds are scored, and then joined back to it. So no
    working column ever stands beside the table's own, where it might clash or need dropping.
    """
    engine = dialect_named(dialect)
    require_apart(columns, taken, engine)
    source = f"{table_name(table, engine)} AS t"
    values = _outputs(predictor, classes, bool(columns), engine)
    values += label_cases(columns, engine) if bins else []
    output = ["t.*", *named(values, [*columns, *taken], engine)]
    if not columns:
        return select(output, source)

    prefix, sizes = step_prefix(table), [one.rule.size + 2 for one in columns.values()]
    cases = cases_of(columns, [list(map(str, range(size))) for size in sizes], engine)
    numbers = [f"{engine.cast(case, 'bigint')} AS b{at}" for at, case in enumerate(cases)]
    distinct = select(numbers, source, "SELECT DISTINCT")
    match = "\n    AND ".join(f"s.b{at} = {case}" for at, case in enumerate(cases))
    final = select(output, f"{source}\n  LEFT JOIN {prefix}scores AS s\n    ON {match}")
    scorings = (Scoring(predictor, len(sizes), prefix, one, engine) for one in _decimals(predictor))
    steps = (",\n".join(scoring.steps(distinct)) for scoring in scorings)
    return first_that_fits((f"WITH {one}\n{final}" for one in steps), engine)


def _outputs(
    predictor: Predictor, classes: Sequence[Any], is_scored: bool, engine: Dialect
) -> list[tuple[str, str]]:
    """Each new column's name and value: from the joined scores `s`, or else a constant."""
    if is_scored:
        shares, top = [f"s.o{at} / s.total" for at in range(len(classes))], "1 / s.total"
    else:
        (overall,) = predictor.means(np.empty((1, 0), np.uint8))
        shares = [engine.cast(engine.number(share), "double") for share in overall]
        top = shares[overall.argmax()]
    if not classes:
        return [("prediction", "s.o0" if is_scored else top)]
    least, labels = f"{top} - {TIE}", _class_constants(classes, engine)
    choices = (f"WHEN {p} >= {least} THEN {one}" for p, one in zip(shares, labels, strict=True))
    by_class = [(f"p_{label_text(one)}", share) for one, share in zip(classes, shares, strict=True)]
    return [("prediction", "\n      ".join(["CASE", *choices]) + "\n    END"), *by_class]


def _decimals(predictor: Predictor) -> Sequence[int]:
    """The decimals that hold the effects exactly, and then fewer, for a query that is too long."""
    effects = np.vstack([predictor.intercept, *(term.effects for term in predictor.terms)])
    # A quantity may be on any scale, and its effects must still fit in whole numbers.
    size = math.floor(math.log10(np.abs(effects).max() or 1)) if predictor.bounds else 0
    finest = _MOST_DECIMALS - size
    exact = (at for at in range(min(finest, 0), finest) if (effects.round(at) == effects).all())
    most = next(exact, finest)
    return range(most, min(most, _FEWEST_ROUNDED - size) - 1, -1)


def cases_of(columns: Columns, results: Sequence[Sequence[str]], engine: Dialect) -> list[str]:
    """For each column, a CASE that gives the result of each row's bin."""
    sources = source_columns(columns, engine)
    return [
        bin_case(name, one.rule, source, result, engine)
        for (name, one), source, result in zip(columns.items(), sources, results, strict=True)
    ]


def label_cases(columns: Columns, engine: Dialect) -> list[tuple[str, str]]:
    """For each column, a name and a CASE for the label of each row's bin."""
    labels = [list(map(engine.text, one.rule.labels())) for one in columns.values()]
    names = [f"{name}_bin" for name in columns]
    return list(zip(names, cases_of(columns, labels, engine), strict=True))


def named(values: list[tuple[str, str]], taken: list[Hashable], engine: Dialect) -> list[str]:
    """Each value AS its name, or as a like one if that is `taken`."""
    names = new_columns([name for name, _ in values], taken, engine)
    return [f"{value} AS {name}" for (_, value), name in zip(values, names, strict=True)]


def _class_constants(classes: Sequence[Any], engine: Dialect) -> list[str]:
    """The classes in their own type, if they share one that SQL has, and otherwise as text."""
    kinds = set(map(type, classes))
    if kinds == {bool} or (kinds == {int} and max(map(abs, classes)) < 2**63):
        return [str(label).upper() for label in classes]
    if kinds == {float}:
        return [engine.cast(engine.number(label), "double") for label in classes]
    texts = list(map(label_text, classes))
    texts = texts if len(set(texts)) == len(texts) else list(map(repr, classes))
    constants = list(map(engine.text, texts))
    if engine.engine == "sqlite":  # whose dates are text
        return constants
    if kinds == {date}:
        return [engine.cast(text, "date") for text in constants]
    if kinds == {datetime} and not any(label.tzinfo for label in classes):
        return [engine.cast(text, "timestampntz") for text in constants]
    return constants


def first_that_fits(queries: Iterable[str], engine: Dialect) -> str:
    """The first query that is not too long for the engine."""
    size = math.inf
    for query in queries:
        if (size := len(query.encode())) <= engine.longest_query:
            return query
    raise LimitError(
        f"The query takes {size:,} bytes, and {engine.engine} allows {engine.longest_query:,}. "
        "Fit fewer columns, or apply the model in Python."
    )
