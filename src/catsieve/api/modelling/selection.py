"""`select`: the few columns that explain a target."""

from __future__ import annotations

import logging
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

from catsieve.api.arguments import check_target, takes_options
from catsieve.api.modelling.by_hand import (
    breaks_at,
    check_direction,
    directions_of,
    event_place,
    floats_by_column,
    time_columns,
    time_names,
)
from catsieve.api.modelling.discretization import Discretization
from catsieve.api.modelling.profile import Profile
from catsieve.api.options import Monotone, SearchOptions, SelectOptions, of_table
from catsieve.binning.given import view_by_rule
from catsieve.binning.rules import Cuts, Rule
from catsieve.coding.request import DEFAULT_RESOLUTION, Request, name_list
from catsieve.counting.counter import Counter
from catsieve.counting.opening import open_counter
from catsieve.errors import OptionError
from catsieve.report.wording.modelling.binning import direction_notes
from catsieve.report.wording.notes import table_notes
from catsieve.report.wording.words import counted
from catsieve.selection.stepwise import Settings
from catsieve.selection.training import Training
from catsieve.shaping.constraints import Shaping

logger = logging.getLogger("catsieve")

_EXACT_VALUES = 1024


@takes_options
def select(data: Any, target: Any, **options: Unpack[SelectOptions]) -> Profile:
    """Find the few columns that explain a target, and how to bin them.

    A column is chosen only if it beats chance, allowing for all the columns and binnings tried.

    Args:
        data: A path or a table.
        target: A name, a list of names read jointly, or a value for each row. It may be classes,
            ordered classes or a quantity.
    """
    class_weights, pair_columns = options["class_weights"], options["pair_columns"]
    asked = Asked(options, options["monotone"], options["event"])
    training = asked.training(data, target, k=options["k"])
    if training.counter.schema.kind == "quantity" and class_weights != "gk":
        raise OptionError(
            "class_weights needs classes, but the target was taken for a quantity. "
            "If its values are classes, list it in nominal."
        )
    settings = replace(
        training.settings,
        class_weights=class_weights,
        pair_columns=pair_columns,
        interactions=options["interactions"],
    )
    return Profile(replace(training, settings=settings))


@dataclass(frozen=True)
class Asked:
    """The options that `select` and `scorecard` share, and two that each has in its own way."""

    options: SearchOptions
    monotone: Monotone | None
    event: Any

    def training(
        self, data: Any, target: Any, k: int | None = None, round_cuts: bool = False
    ) -> Training:
        """The coded table with these settings, once both have been checked."""
        max_features, time = self.options["max_features"], self.options["time"]
        check_target(target)
        kept = list(dict.fromkeys(name_list(self.options["keep"])))
        if k and max_features:
            raise OptionError(
                "Give k (exactly so many columns) or max_features (at most), not both."
            )
        if len(kept) > (most := k or max_features or len(kept)):
            raise OptionError(f"keep names {len(kept)} columns, but only {most} may be chosen.")
        times = time_names(time)
        if set(times) & set(kept):
            raise OptionError(f"{time!r} is the time, so it cannot also be kept as a predictor.")
        logger.info("Reading the table")
        request = Request(
            target=target,
            required=[*kept, *times],
            quantities=True,
            finds_groups=True,
            exact_up_to=_EXACT_VALUES,
            borrow=False,
            resolution=DEFAULT_RESOLUTION // (1 + round_cuts),  # round numbers add their own
            round_cuts=round_cuts,
            **of_table(self.options),
        )
        counter = open_counter(data, self._with_own_bins(request))
        schema = counter.schema
        if clash := set(kept) & set(schema.target):
            raise OptionError(f"The target {clash.pop()!r} cannot also be kept as a predictor.")
        positions, barred = (
            tuple(schema.positions[name] for name in kept),
            time_columns(schema, times),
        )
        usable = len({*positions, *(schema.sizes > 1).nonzero()[0].tolist()} - {*barred})
        if k and k > usable:
            raise OptionError(
                f"k is {k}, but the table has only {counted(usable, 'usable column')}. "
                "Lower k, or use max_features."
            )
        shaping = self._shaping(counter)
        settings = Settings(max_features, k, positions, barred=barred, shaping=shaping)
        settings = replace(settings, time=next(iter(barred), None), checks_dates=time is None)
        notes = [*table_notes(schema), *direction_notes(schema, shaping.directions, shaping.event)]
        return Training(counter, settings, self.options["seed"], notes)

    @property
    def _rules(self) -> dict[Hashable, Rule]:
        if not isinstance(binning := self.options["binning"], Discretization | None):
            raise OptionError(
                f"binning must be what discretize gives, or a model's binning, not this "
                f"{type(binning).__name__}. Open a saved one with catsieve.load."
            )
        return {name: one.rule for name, one in binning.columns.items()} if binning else {}

    def _with_own_bins(self, request: Request) -> Request:
        """A request under which no code spans a given bin or holds more than a special value."""
        rules, special = self._rules, floats_by_column(self.options["special"])
        if both := [name for name in special if name in rules]:
            raise OptionError(
                f"Column {both[0]!r} keeps its given bins, so its special values must be among "
                "them. Pass those to discretize."
            )
        cuts = {name: rule for name, rule in rules.items() if isinstance(rule, Cuts)}
        breaks = {name: breaks_at(rule.edges, rule.special) for name, rule in cuts.items()}
        breaks |= {name: breaks_at((), values) for name, values in special.items()}
        numeric = [*request.numeric_names, *special, *(a for a, b in cuts.items() if not b.words)]
        nominal: Any = request.nominal_names
        if nominal != "all":
            directed = self.monotone if isinstance(self.monotone, Mapping) else ()
            nominal = [*nominal, *rules.keys() - {*cuts, *request.orders, *directed}]
        return replace(request, breaks=breaks, numeric=numeric, nominal=nominal)

    def _shaping(self, counter: Counter) -> Shaping:
        schema, given = counter.schema, {}
        event, directions = event_place(schema, self.event), directions_of(schema, self.monotone)
        for name, rule in self._rules.items():
            if (at := schema.positions.get(name)) is not None:
                given[at] = rule, view_by_rule(rule, name, at, schema.codings[at])
                if at in directions and self.monotone != "auto":
                    check_direction(counter, *given[at], directions[at], event)
        points = floats_by_column(self.options["special"])
        special = {at: points[name] for at, name in enumerate(schema.names) if name in points}
        return Shaping(given, special, directions, event)
