"""Reducts: sets of columns that lose nothing, and in which every column is needed."""

import logging
import math
import time
from collections.abc import Hashable, Iterator, Mapping
from itertools import islice, pairwise
from numbers import Real
from typing import Any, Unpack

import numpy as np

from catsieve.api.arguments import check_count
from catsieve.api.reducing.results import Reduct, ReductList, ReductStep
from catsieve.api.wording import listed
from catsieve.arrays import Floats
from catsieve.coding.request import Names, TableKeywords, name_list
from catsieve.errors import OptionError
from catsieve.measures.class_weights import ClassWeights
from catsieve.reduction.criteria import CriterionName, choose_criterion
from catsieve.reduction.goal import Goal
from catsieve.reduction.listing import all_reducts
from catsieve.reduction.single import find_reduct, read_criterion
from catsieve.reduction.table import ReductTable, open_table

__all__ = ["Reduct", "is_reduct", "list_reducts", "reduct", "reducts"]


def reduct(
    data: Any,
    target: Any = None,
    smallest: bool = False,
    *,
    criterion: CriterionName | None = None,
    class_weights: ClassWeights | None = None,
    keep: float = 1.0,
    costs: Mapping[Any, float] | None = None,
    time_limit: float | None = None,
    **keywords: Unpack[TableKeywords],
) -> Reduct:
    """Find columns that say all that the table does, none of which can be dropped.

    Args:
        data: A path or a table. Its values are taken as they are, and never binned.
        target: What the columns should explain. Without one, they must tell the rows apart.
        smallest: Whether to search on for a reduct of least size or cost, and prove it.
        criterion: What ranks the columns: "entropy", "tau" (with a target) or "ep" (without).
            By default it is "entropy", or "tau" if there are class weights.
        class_weights: For tau: "gk", "equal", "inverse", or a positive weight for each class.
        keep: The share of the association to keep, such as 0.99.
        costs: With `smallest`, the cost of each column.
        time_limit: With `smallest`, the seconds after which to return the best found so far.
    """
    deadline = _deadline(smallest, costs, time_limit)
    if not isinstance(keep, Real) or not 0 < float(keep) <= 1:
        raise OptionError(
            f"keep must be a share above 0 and at most 1, such as 0.99, not {keep!r}."
        )
    table = open_table(data, target, keywords)
    schema, patterns = table.schema, table.patterns
    ranking = choose_criterion(criterion, class_weights, schema.classes, table.class_totals)
    prices = _prices(costs, table)
    found = find_reduct(patterns.root, ranking, keep, prices, deadline)

    readings = read_criterion(patterns, ranking, [[column] for column in found.added])
    steps = [
        ReductStep(
            feature=schema.names[column],
            value=after.value,
            coefficient=ranking.coefficient(before.value, after.value),
            share=after.share,
            kept=column in found.columns,
        )
        for column, (before, after) in zip(found.added, pairwise(readings), strict=True)
    ]
    if keep < 1 and len(found.columns) < len(found.added):
        readings = read_criterion(patterns, ranking, [found.columns])
    as_cost = round if costs is None else float
    cost = as_cost(math.fsum(prices[found.columns]))
    bound = None if found.lower_bound is None else as_cost(found.lower_bound)
    return Reduct(
        features=table.names(found.columns),
        core=table.names(found.core),
        dropped=table.names(sorted(set(range(len(prices))) - set(found.columns))),
        steps=steps,
        measure=ranking.value_name,
        coefficient=ranking.coefficient_name,
        value=readings[-1].value,
        share=readings[-1].share,
        keep=float(keep),
        cost=None if costs is None else cost,
        proven_smallest=found.is_proven,
        lower_bound=cost if found.is_proven else bound,
        consistent=not patterns.mixed,
        patterns=patterns.count,
        mixed_patterns=patterns.mixed,
        twins=[table.names(group) for group in patterns.twins()],
        schema=schema,
    )


def reducts(
    data: Any,
    target: Any = None,
    *,
    limit: int | None = None,
    max_size: int | None = None,
    **keywords: Unpack[TableKeywords],
) -> Iterator[tuple[Hashable, ...]]:
    """Every reduct, each found when it is asked for. Without a target, the minimal keys.

    Args:
        limit: The most reducts to give.
        max_size: The most columns in a reduct.
    """
    check_count("limit", limit, least=0)
    check_count("max_size", max_size, least=0)
    table = open_table(data, target, keywords)
    _warn_of_set_aside(table)
    return islice(_each_reduct(table, max_size), limit)


def list_reducts(
    data: Any, target: Any, limit: int, max_size: int | None, **keywords: Unpack[TableKeywords]
) -> ReductList:
    """The first of `reducts`, as a result that can be shown."""
    check_count("limit", limit, least=0)
    check_count("max_size", max_size, least=0)
    table = open_table(data, target, keywords)
    found = list(islice(_each_reduct(table, max_size), limit + 1))
    return ReductList(sorted(found[:limit], key=len), len(found) <= limit, max_size, table.schema)


def is_reduct(
    data: Any, features: Names, target: Any = None, **keywords: Unpack[TableKeywords]
) -> bool:
    """Whether these columns say all that the table does, and each of them is needed for that."""
    names = list(dict.fromkeys(name_list(features)))
    table = open_table(data, target, keywords, required=names)
    _warn_of_set_aside(table)
    columns = [table.schema.positions[name] for name in names]
    root, goal = table.patterns.root, Goal()
    return goal.is_met(root.refine(columns)) and goal.core(root, columns) == columns


def _each_reduct(table: ReductTable, max_size: int | None) -> Iterator[tuple[Hashable, ...]]:
    most = math.inf if max_size is None else max_size
    for columns in all_reducts(table.patterns.root, len(table.schema.names), most):
        yield tuple(table.names(columns))


def _warn_of_set_aside(table: ReductTable) -> None:
    """For answers that have no room to say so. A constant is in no reduct, so it needs no word."""
    reasons = table.schema.set_aside
    if names := [
        name for name, why in reasons.items() if not why.startswith(("constant", "empty"))
    ]:
        logging.getLogger("catsieve").warning(
            "Set aside as identifiers or unusable: %s. To try one anyway, name it in columns.",
            listed([repr(name) for name in names]),
        )


def _deadline(smallest: bool, costs: object, time_limit: float | None) -> float | None:
    """When the search for the smallest reduct must end, or None if there is to be none."""
    if not smallest:
        if costs is not None or time_limit is not None:
            raise OptionError(
                "Costs and a time limit belong to the search for the smallest reduct. "
                "Ask for it with smallest=True, or --smallest."
            )
        return None
    if time_limit is None:
        return math.inf
    if not isinstance(time_limit, Real) or not float(time_limit) >= 0:
        raise OptionError(f"time_limit must be a number of seconds, not {time_limit!r}.")
    return time.monotonic() + float(time_limit)


def _prices(costs: Mapping[Any, float] | None, table: ReductTable) -> Floats:
    names = table.schema.names
    if costs is None:
        return np.ones(len(names))
    if not hasattr(costs, "keys"):
        raise OptionError("costs must map each column's name to its cost, like {'age': 1.5}.")
    if lacking := [repr(name) for name in names if name not in costs]:
        raise OptionError(f"There is no cost for {listed(lacking)}. Give each column one.")
    for name in names:
        if not isinstance(costs[name], Real) or not 0 <= float(costs[name]) < math.inf:
            raise OptionError(
                f"The cost of {name!r} is {costs[name]!r}. Costs must be finite and not negative."
            )
    return np.array([costs[name] for name in names], np.float64)
