"""The options with which an analyst shapes bins, checked against the table."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from math import isfinite
from typing import Any

import numpy as np

from catsieve.api.options import Monotone, Points
from catsieve.binning.merging import Merges
from catsieve.binning.rules import Cuts, Rule
from catsieve.coding.request import name_list
from catsieve.coding.schema import Schema
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View, run_starts
from catsieve.errors import DataError, OptionError, no_such_column
from catsieve.inputs.matching import spelling
from catsieve.inputs.series import plain_name
from catsieve.inputs.units import to_number
from catsieve.model.bins import ColumnBins
from catsieve.report.wording.modelling.binning import direction_subject
from catsieve.report.wording.words import listed

_SIGNS = {"up": 1, "down": -1, "auto": 0}


def floats_by_column(points: Points | None) -> dict[Hashable, tuple[float, ...]]:
    """Each column's values as sorted floats."""
    if not isinstance(points, Mapping | None):
        raise OptionError(
            f"Cuts and special values are given by column, as in {{'age': {points!r}}}."
        )
    floats = {}
    for written, values in (points or {}).items():
        name = plain_name(written)
        try:
            floats[name] = tuple(sorted({to_number(value) for value in values}))
        except (TypeError, ValueError):
            floats[name] = (np.nan,)
        if not all(map(isfinite, floats[name])):
            raise OptionError(
                f"Cuts and special values are lists of finite numbers or dates, but column "
                f"{name!r} was given {values!r}."
            )
    return floats


def merges_by_column(merge: Mapping[Any, Iterable[Iterable[Any]]] | None) -> dict[Hashable, Merges]:
    """Each column's groups as lists."""

    def is_list(value: Any) -> bool:
        return isinstance(value, Collection) and not isinstance(value, str | bytes)

    merge = merge or {}
    if not isinstance(merge, Mapping) or not all(
        is_list(groups) and all(map(is_list, groups)) for groups in merge.values()
    ):
        raise OptionError(
            f"merge gives lists of groups by column, as in {{'job': [['a', 'b']]}}, not {merge!r}."
        )
    return {plain_name(name): list(map(list, groups)) for name, groups in merge.items()}


def breaks_at(cuts: Sequence[float], special: Sequence[float]) -> list[float]:
    """A break at each cut, and on both sides of each special value."""
    return [*cuts, *special, *np.nextafter(special, -np.inf)]


def time_names(time: Any) -> list[Hashable]:
    """The name of the time column, if one was given."""
    if time is True or not isinstance(time, Hashable):
        raise OptionError("time must be the name of a column, or False.")
    return [] if time is None or time is False else name_list([time])


def time_columns(schema: Schema, names: Sequence[Hashable]) -> tuple[int, ...]:
    """The numbers of those columns, once they are known to order the rows."""
    for name in names:
        if name in schema.target or not schema.codings[schema.positions[name]].ranked:
            raise OptionError(
                f"Column {name!r} cannot be the time: that must be a column of dates, numbers or "
                "ordered labels, besides the target. For labels, give their order in ordered."
            )
    return tuple(schema.positions[name] for name in names)


def need_two_classes(asker: str, target: list[Hashable], classes: Sequence[Any]) -> None:
    """Refuse any other target. A quantity has no classes."""
    if len(classes) != 2:
        kind = f"has {len(classes):,}: {listed(classes, 5)}" if classes else "is a quantity"
        raise DataError(
            f"{asker} needs a target of two classes, but {listed(target)} {kind}. "
            "Make a column that says whether the event happened, and use that."
        )


def event_place(schema: Schema, event: Any) -> int:
    """The place of the event among two classes. By default it is the second."""
    if event is None:
        return 1
    need_two_classes("event", schema.target, classes_of(schema))
    if event in schema.classes:
        return schema.classes.index(event)
    if (text := spelling(event)) in (texts := list(map(spelling, schema.classes))):
        return texts.index(text)  # a command line has only text
    choices = " or ".join(map(repr, schema.classes))
    raise OptionError(f"The event {event!r} is not in {listed(schema.target)}. Choose {choices}.")


def classes_of(schema: Schema) -> list[Any]:
    """The target's classes, of which a quantity has none."""
    return [] if schema.kind == "quantity" else schema.classes


def directions_of(schema: Schema, monotone: Monotone | None) -> dict[int, int]:
    """For each column that must be monotone: 1 for up, -1 for down, and 0 for either."""
    if not monotone:
        return {}
    if schema.kind != "quantity":
        need_two_classes("monotone", schema.target, schema.classes)
    roles = schema.roles()
    if monotone == "auto":
        return {at: 0 for at, name in enumerate(schema.names) if roles[name] != "nominal"}
    if not isinstance(monotone, Mapping) or not all(one in [*_SIGNS] for one in monotone.values()):
        raise OptionError(
            f"monotone must be 'auto', or give 'up', 'down' or 'auto' by column, not {monotone!r}."
        )
    directions = {}
    for written, word in monotone.items():
        if (name := plain_name(written)) not in roles:
            raise no_such_column(name, schema.names)
        if name not in schema.positions:
            continue  # it was set aside, which the result says
        if not schema.codings[schema.positions[name]].ranked:
            raise OptionError(
                f"Column {name!r} has no order, so it cannot be monotone. "
                "Give its levels in ordered."
            )
        directions[schema.positions[name]] = _SIGNS[word]
    return directions


def check_direction(counter: Counter, rule: Rule, view: View, sign: int, event: int) -> None:
    """Refuse bins set by hand whose rates go against a direction or, for 0, against both."""
    schema, column = counter.schema, ColumnBins.of(counter, rule, view)
    name, rows = schema.names[view.column], column.counts.sum(1)
    if isinstance(rule, Cuts):
        order = np.arange(len(rule.edges) + 1)
    else:
        bins = view.bin_of_each_code()[: schema.codings[view.column].ranked]
        order = bins[run_starts(bins)]
    order = order[rows[order] > 0]
    rates = (
        column.means.values[order] if column.means else column.counts[order, event] / rows[order]
    )
    sign = sign or (-1 if len(rates) and rates[-1] < rates[0] else 1)
    if len(wrong := np.flatnonzero(sign * np.diff(rates) < -1e-12)):
        low, high = (f"{rates[at]:.4g} in {rule.labels()[order[at]]}" for at in wrong[0] + [0, 1])
        raise OptionError(
            f"The bins of {name!r} do not go {'up' if sign > 0 else 'down'}: "
            f"{direction_subject(schema, event)} is {low}, and then {high}. "
            "Join those bins, or change the direction."
        )
