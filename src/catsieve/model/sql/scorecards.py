"""A scorecard as a query that a person can read: a CASE for each column, their sum and reasons."""

import re
from collections.abc import Hashable, Mapping, Sequence

from catsieve.arrays import Ints
from catsieve.coding.target import label_text
from catsieve.model.points import REASONS, Scaling
from catsieve.model.sql.dialects import Dialect, dialect_named
from catsieve.model.sql.names import new_columns, require_apart, step_prefix, table_name
from catsieve.model.sql.queries import Columns, cases_of, first_that_fits, label_cases
from catsieve.model.sql.scoring import select


def scorecard_query(
    columns: Columns,
    points: Mapping[Hashable, Ints],
    scaling: Scaling,
    table: str,
    dialect: str,
    bins: bool,
    taken: Sequence[Hashable],
) -> str:
    """The table's columns, each one's points, the score, the reasons and, with `bins`, the bins.

    Each step adds only columns of the answer, so none has to be dropped.
    """
    engine, prefix = dialect_named(dialect), step_prefix(table)
    require_apart(columns, taken, engine)
    texts, count = list(map(label_text, columns)), min(REASONS, len(columns))
    labels = label_cases(columns, engine) if bins else []
    wanted = [*(f"{one}_points" for one in texts), "score"]
    wanted += [*(f"reason_{at + 1}" for at in range(count)), *(name for name, _ in labels)]
    names = iter(new_columns(wanted, [*columns, *taken], engine))
    own, score = [next(names) for _ in texts], next(names)
    cases = cases_of(columns, [list(map(str, one)) for one in points.values()], engine)
    added = [
        f"-- {_remark(text)}: {one.min()} to {one.max()} points\n    {case} AS {name}"
        for text, one, case, name in zip(texts, points.values(), cases, own, strict=True)
    ]
    steps = [select(["t.*", *added], f"{table_name(table, engine)} AS t")]
    losses = {
        engine.text(text): f"{one[-1]} - t.{name}"
        for text, one, name in zip(texts, points.values(), own, strict=True)
    }
    given: list[str] = []
    for at in range(count):
        reason = next(names)
        added = [] if at else [f"{engine.total([f't.{one}' for one in own])} AS {score}"]
        added.append(f"{_reason(losses, given, engine)} AS {reason}")
        added += [f"{case} AS {next(names)}" for _, case in labels] if at == count - 1 else []
        steps.append(select(["t.*", *added], f"{prefix}{at} AS t"))
        given.append(f"t.{reason}")
    heading = (
        f"-- A score of {scaling.points:g} means odds of {scaling.odds:g} to 1 against the event, "
        f"and every {scaling.pdo:g} points more double them.\n"
        "-- The reasons are the columns in which a row falls furthest below the average points.\n"
    )
    earlier = ",\n".join(engine.step(f"{prefix}{at}", one) for at, one in enumerate(steps[:-1]))
    return first_that_fits([f"{heading}WITH {earlier}\n{steps[-1]}"], engine)


def _reason(losses: Mapping[str, str], given: Sequence[str], engine: Dialect) -> str:
    """The first of the columns that lose most, besides those given already."""
    if given:
        losses = {
            text: f"CASE WHEN {text} IN ({', '.join(given)}) THEN 0 ELSE {loss} END"
            for text, loss in losses.items()
        }
    choices = " ".join(f"WHEN {loss} THEN {text}" for text, loss in losses.items())
    most = engine.greatest(["0", *losses.values()])
    return f"CASE {most}\n      WHEN 0 THEN NULL {choices}\n    END"


def _remark(text: str) -> str:
    """Text for a comment, without anything that an engine or a script runner might act on."""
    return re.sub(r"[^\w .,()-]", "_", text)
