"""Reducts: sets of columns that lose nothing, and in which every column is needed."""

import logging
import math
from collections.abc import Hashable, Iterator, Mapping
from itertools import islice, pairwise
from numbers import Real
from typing import Any, Unpack

import numpy as np

from catsieve.api.arguments import check_count, takes_options
from catsieve.api.options import ReductOptions, TableOptions, of_table
from catsieve.api.reducing.results import Reduct, ReductList
from catsieve.arrays import Floats
from catsieve.coding.columns.codes import Nominal
from catsieve.coding.request import Names, name_list
from catsieve.errors import OptionError, TimeLimitError
from catsieve.reduction.criteria import choose_criterion
from catsieve.reduction.exact.clock import Clock
from catsieve.reduction.exact.listing import Listing
from catsieve.reduction.goal import Goal
from catsieve.reduction.rules import CellRule, label_of
from catsieve.reduction.single import find_reduct, read_criterion
from catsieve.reduction.table import ReductTable, open_table
from catsieve.reduction.worth import appraise
from catsieve.report.wording.reducing.reducts import (
    ReductFigures,
    ReductRule,
    ReductStep,
    change_reasons,
)
from catsieve.report.wording.words import counted, listed

__all__ = ["Reduct", "is_reduct", "list_reducts", "reduct", "reducts"]


@takes_options
def reduct(
    data: Any, target: Any = None, smallest: bool = False, **options: Unpack[ReductOptions]
) -> Reduct:
    """Find columns that say all that the table does, none of which can be dropped.

    Args:
        data: A path or a table. Its values are taken as they are, except that numbers which are
            nearly all different are cut against the target.
        target: What the columns should explain. Without one, they must tell the rows apart.
        smallest: Whether to search on for a reduct of least size or cost, and prove it.
    """
    keep, start = options["keep"], options["start"]
    costs, time_limit = options["costs"], options["time_limit"]
    if not smallest and (costs is not None or time_limit is not None):
        raise OptionError(
            "Costs and a time limit belong to the search for the smallest reduct. "
            "Ask for it with smallest=True, or --smallest."
        )
    clock = _clock(time_limit) if smallest else None
    if not isinstance(keep, Real) or not 0 < float(keep) <= 1:
        raise OptionError(
            f"keep must be a share above 0 and at most 1, such as 0.99, not {keep!r}."
        )
    table = open_table(data, target, of_table(options))
    schema, patterns = table.schema, table.patterns
    ranking = choose_criterion(
        options["criterion"], options["class_weights"], schema.classes, table.class_totals
    )
    prices = _prices(costs, table)
    earlier = list(
        dict.fromkeys(start.features if isinstance(start, ReductFigures) else name_list(start))
    )
    usable = sorted(schema.positions[name] for name in earlier if name in schema.positions)
    found = find_reduct(patterns.root, ranking, keep, prices, clock, usable)
    came, went = ({}, {}) if start is None else change_reasons(table, earlier, found)
    worth = appraise(table, found.columns)

    path = [usable, *([one] for one in found.added)]
    readings = read_criterion(patterns, ranking, path, found.excesses)[1:]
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
    if keep < 1 and len(found.columns) < len(usable) + len(found.added):
        readings = read_criterion(patterns, ranking, [found.columns], found.excesses)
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
        beats_chance=worth.beats_chance,
        coverage=worth.coverage,
        accuracy=worth.accuracy,
        rules=[_named(table, found.columns, rule) for rule in worth.rules],
        has_copies=worth.has_copies,
        cuts={schema.names[column]: rule.cuts for column, rule in table.cuts.items()},
        start=None if start is None else earlier,
        came=came,
        went=went,
        schema=schema,
    )


@takes_options
def reducts(
    data: Any,
    target: Any = None,
    *,
    limit: int | None = None,
    max_size: int | None = None,
    time_limit: float | None = None,
    **options: Unpack[TableOptions],
) -> Iterator[tuple[Hashable, ...]]:
    """Every reduct, each found when it is asked for. Without a target, the minimal keys.

    Args:
        limit: The most reducts to give.
        max_size: The most columns in a reduct.
        time_limit: The seconds to search for. If the list is not finished by then, asking for the
            next reduct raises a `TimeLimitError`, whose `found` has those given so far.
    """
    table, listing = _listing(data, target, limit, max_size, time_limit, options)
    _warn_of_changed_columns(table)
    return islice(_all_or_error(table, listing, time_limit), limit)


def list_reducts(
    data: Any,
    target: Any,
    limit: int,
    max_size: int | None,
    time_limit: float | None,
    **options: Unpack[TableOptions],
) -> ReductList:
    """The first of `reducts`, as a result that can be shown."""
    table, listing = _listing(data, target, limit, max_size, time_limit, options)
    found = [tuple(table.names(columns)) for columns in islice(listing, limit + 1)]
    return ReductList(
        reducts=sorted(found[:limit], key=len),
        complete=listing.is_complete,
        timed_out=not listing.is_complete and len(found) <= limit,
        max_size=max_size,
        cuts={table.schema.names[column]: rule.cuts for column, rule in table.cuts.items()},
        schema=table.schema,
    )


@takes_options
def is_reduct(
    data: Any, features: Names, target: Any = None, **options: Unpack[TableOptions]
) -> bool:
    """Whether these columns say all that the table does, and each of them is needed for that.

    Args:
        data: A path or a table.
        features: The columns to check.
        target: What they should explain. Without one, they must tell the rows apart.
    """
    names = list(dict.fromkeys(name_list(features)))
    table = open_table(data, target, options, required=names)
    _warn_of_changed_columns(table)
    columns = [table.schema.positions[name] for name in names]
    root, goal = table.patterns.root, Goal()
    return goal.is_met(root.refine(columns)) and goal.core(root, columns) == columns


def _listing(
    data: Any,
    target: Any,
    limit: int | None,
    max_size: int | None,
    time_limit: float | None,
    options: TableOptions,
) -> tuple[ReductTable, Listing]:
    check_count("limit", limit, least=0)
    check_count("max_size", max_size, least=0)
    clock = _clock(time_limit)
    table = open_table(data, target, options)
    schema, most = table.schema, math.inf if max_size is None else max_size
    impurity = choose_criterion(None, None, schema.classes, table.class_totals).impurity
    return table, Listing(table.patterns.root, impurity, len(schema.names), most, clock)


def _all_or_error(
    table: ReductTable, listing: Listing, time_limit: float | None
) -> Iterator[tuple[Hashable, ...]]:
    """An iterator that merely stopped would pass for the whole list."""
    found = []
    for columns in listing:
        names = tuple(table.names(columns))
        if time_limit is not None:
            found.append(names)
        yield names
    if not listing.is_complete:
        error = TimeLimitError(
            f"Time ran out after {counted(len(found), 'reduct')}, and there may be more. This "
            "error's `found` has them. Raise time_limit, or use fewer columns or a lower max_size."
        )
        error.found = found
        raise error


def _named(table: ReductTable, columns: list[int], rule: CellRule) -> ReductRule:
    schema, when = table.schema, {}
    for column, code in zip(columns, rule.codes, strict=True):
        coding = schema.codings[column]
        assert isinstance(coding, Nominal)
        when[schema.names[column]] = label_of(coding, code)
    share = rule.weight / float(table.class_totals.sum())
    return ReductRule(when, schema.classes[rule.klass], rule.rows, share, rule.accuracy)


def _warn_of_changed_columns(table: ReductTable) -> None:
    """For answers that have no room to say so. A constant is in no reduct, so it needs no word."""
    reasons = table.schema.set_aside
    if names := [
        name for name, why in reasons.items() if not why.startswith(("constant", "empty"))
    ]:
        logging.getLogger("catsieve").warning(
            "Set aside as identifiers or unusable: %s. To try one anyway, name it in columns.",
            listed([repr(name) for name in names]),
        )
    if table.cuts:
        logging.getLogger("catsieve").warning(
            "Cut against the target, being nearly all different: %s. `reduct` shows the cuts.",
            listed([repr(name) for name in table.names(table.cuts)]),
        )


def _clock(time_limit: float | None) -> Clock:
    if time_limit is None:
        return Clock()
    if not isinstance(time_limit, Real) or not float(time_limit) >= 0:
        raise OptionError(f"time_limit must be a number of seconds, not {time_limit!r}.")
    return Clock(float(time_limit))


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
