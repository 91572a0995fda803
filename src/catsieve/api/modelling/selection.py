"""`select`: the few columns that explain a target."""

from __future__ import annotations

import logging
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Literal, Unpack

from catsieve.api.arguments import check_count, check_target, checks_keywords
from catsieve.api.modelling.profile import Profile
from catsieve.api.wording import counted, table_notes
from catsieve.coding.codes import Ordered
from catsieve.coding.request import DesignKeywords, Names, Request, name_list
from catsieve.counting.opening import open_counter
from catsieve.errors import OptionError
from catsieve.measures.class_weights import ClassWeights
from catsieve.selection.stepwise import DEFAULT_PAIR_COLUMNS, Settings
from catsieve.selection.training import Training

logger = logging.getLogger("catsieve")

_EXACT_VALUES = 1024


@checks_keywords
def select(
    data: Any,
    target: Any,
    *,
    max_features: int | None = None,
    k: int | None = None,
    keep: Names = (),
    class_weights: ClassWeights = "gk",
    time: Hashable | Literal[False] | None = None,
    pair_columns: int = DEFAULT_PAIR_COLUMNS,
    interactions: bool = True,
    seed: int = 0,
    **keywords: Unpack[DesignKeywords],
) -> Profile:
    """Find the few columns that explain a target, and how to bin them.

    A column is chosen only if it beats chance, allowing for all the columns and binnings tried.

    Args:
        data: A path or a table.
        target: A name, a list of names read jointly, or a value for each row. It may be classes,
            ordered classes or a quantity.
        max_features: The most columns to choose.
        k: Choose exactly this many, for a model downstream, even past the evidence.
        keep: Columns to include whatever the evidence.
        class_weights: How much each class counts in tau: "gk", "equal", "inverse" or a mapping.
        time: A column of dates or numbers. It is then no predictor, and the figures for new rows
            come from the later ones. A date that is chosen is checked so too, unless this is False.
        pair_columns: Try all pairs of this many columns, for two that matter only together.
        interactions: Whether columns may act together. If not, each has one table of its own.
        seed: For the rows that `held_out_tau` holds out. The search itself draws nothing.
        **keywords: `columns`, `exclude`, `nominal`, `numeric`, `ordered`, `weights`, `counts`,
            `missing` and `threads`, as everywhere; and the design's `groups` and `strata`.
    """
    check_target(target)
    check_count("max_features", max_features)
    check_count("k", k)
    check_count("pair_columns", pair_columns, least=0)
    check_count("seed", seed, least=0)
    kept = list(dict.fromkeys(name_list(keep)))
    if k and max_features:
        raise OptionError("Give k (exactly so many columns) or max_features (at most), not both.")
    if len(kept) > (most := k or max_features or len(kept)):
        raise OptionError(f"keep names {len(kept)} columns, but only {most} may be chosen.")
    times = [] if time is None or time is False else [_time_name(time, kept)]
    logger.info("Reading the table")
    request = Request(
        target=target,
        required=[*kept, *times],
        quantities=True,
        finds_groups=True,
        exact_up_to=_EXACT_VALUES,
        borrow=False,
        **keywords,
    )
    counter = open_counter(data, request)
    schema = counter.schema
    if clash := set(kept) & set(schema.target):
        raise OptionError(f"The target {clash.pop()!r} cannot also be kept as a predictor.")
    if schema.kind == "quantity" and class_weights != "gk":
        raise OptionError(
            "class_weights needs classes, but the target was taken for a quantity. "
            "If its values are classes, list it in nominal."
        )
    positions, barred = (tuple(schema.positions[name] for name in one) for one in (kept, times))
    if times and (times[0] in schema.target or not isinstance(schema.codings[barred[0]], Ordered)):
        raise OptionError(
            f"Column {time!r} cannot be the time: that must be a column of dates, numbers or "
            "ordered labels, besides the target. For labels, give their order in ordered."
        )
    usable = len({*positions, *(schema.sizes > 1).nonzero()[0].tolist()} - {*barred})
    if k and k > usable:
        raise OptionError(
            f"k is {k}, but the table has only {counted(usable, 'usable column')}. "
            "Lower k, or use max_features."
        )
    settings = Settings(max_features, k, positions, class_weights, pair_columns, interactions)
    settings = replace(
        settings, barred=barred, time=next(iter(barred), None), checks_dates=time is None
    )
    return Profile(Training(counter, settings, seed, table_notes(schema)))


def _time_name(time: Any, kept: list[Hashable]) -> Hashable:
    if time is True or not isinstance(time, Hashable):
        raise OptionError("time must be the name of a column, or False.")
    if time in kept:
        raise OptionError(f"{time!r} is the time, so it cannot also be kept as a predictor.")
    return name_list([time])[0]
