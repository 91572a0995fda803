"""Groups of labels, and the bin of missing values, as set by hand."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from numbers import Real
from typing import Any

import numpy as np

from catsieve.arrays import objects
from catsieve.binning.rules import Cuts, Groups
from catsieve.coding.columns.codes import Nominal
from catsieve.coding.target import sorted_labels
from catsieve.errors import OptionError
from catsieve.inputs.matching import match_labels
from catsieve.inputs.raw import Indexed
from catsieve.inputs.units import to_number

Merges = Sequence[Sequence[Any]]


def only_places_missing(groups: Merges) -> bool:
    """Whether the groups suit a column that is cut: just one, of None and a number or a date."""
    others = [one for group in groups for one in group if one is not None]
    is_pair = len(groups) == 1 and len(groups[0]) == 2 and len(others) == 1
    return is_pair and isinstance(others[0], Real | date | time | timedelta)


def with_missing(rule: Cuts, groups: Merges) -> Cuts:
    """The rule with missing values in the bin of the one other value."""
    values = [to_number(one) for one in groups[0] if one is not None]
    return replace(rule, missing=int(rule.bins_of(np.array(values))[0]))


def groups_by_hand(name: Hashable, coding: Nominal, merges: Merges) -> Groups:
    """These groups of a column's levels, and then one for each other level."""
    levels = coding.levels.tolist()
    known = {level: at for at, level in enumerate(levels)}
    groups, missing = list[tuple[Any, ...]](), None
    for group in merges:
        if not (labels := [one for one in group if one is not None]):
            continue
        typed = Indexed(np.arange(len(labels), dtype=np.uint32), objects(labels))
        codes = match_labels(typed, known, len(levels)).tolist()
        if len(levels) in codes:
            raise OptionError(
                f"Column {name!r} has no level {labels[codes.index(len(levels))]!r} to merge. "
                f"Its levels include {', '.join(map(repr, sorted_labels(levels)[:8]))}."
            )
        missing = len(groups) if len(labels) < len(group) else missing
        groups.append(tuple(levels[code] for code in codes))
    used = [level for group in groups for level in group]
    if len(set(used)) < len(used) or sum(one is None for group in merges for one in group) > 1:
        raise OptionError(f"merge lists a level of {name!r} twice. Put each in one group.")
    rest = [*known.keys() - set(used)]
    groups += [
        (one,)
        for one in (sorted(rest, key=known.__getitem__) if coding.ranked else sorted_labels(rest))
    ]
    return Groups(tuple(groups), missing)
