"""`select`: the few columns that explain a target."""

from __future__ import annotations

import logging
from typing import Any, Unpack

from catsieve.api.arguments import check_count, check_target, checks_keywords
from catsieve.api.measuring.association import CHOSEN_BY_TARGET, Association
from catsieve.api.modelling.discretization import Discretization
from catsieve.api.modelling.profile import Profile, Step
from catsieve.api.modelling.training import Training
from catsieve.api.wording import counted, table_notes
from catsieve.coding.request import Names, Request, TableKeywords, name_list
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells
from catsieve.counting.opening import open_counter
from catsieve.errors import OptionError
from catsieve.measures.baseline import Baseline
from catsieve.measures.class_weights import ClassWeights
from catsieve.model.bins import ColumnBins
from catsieve.selection.guard import FALSE_ALARM_RATE
from catsieve.selection.outcome import Outcome, search_columns
from catsieve.selection.stepwise import DEFAULT_PAIR_COLUMNS, Settings

logger = logging.getLogger("catsieve")

_EXACT_VALUES = 1024
_FEW_WEIGHTED_ROWS = 100


@checks_keywords
def select(
    data: Any,
    target: Any,
    *,
    max_features: int | None = None,
    k: int | None = None,
    keep: Names = (),
    class_weights: ClassWeights = "gk",
    groups: Any = None,
    pair_columns: int = DEFAULT_PAIR_COLUMNS,
    seed: int = 0,
    **keywords: Unpack[TableKeywords],
) -> Profile:
    """Find the few columns that explain a target, and how to bin them.

    A column is chosen only if it beats chance, allowing for all the columns and binnings tried.

    Args:
        data: A path or a table.
        target: A name, a list of names read jointly, or a value for each row.
        max_features: The most columns to choose.
        k: Choose exactly this many, for a model downstream, even past the evidence.
        keep: Columns to include whatever the evidence.
        class_weights: How much each class counts in tau: "gk", "equal", "inverse" or a mapping.
        groups: A name or values that mark rows which belong together, such as a patient's
            visits. `held_out_tau` keeps each group on one side.
        pair_columns: Try all pairs of this many columns, for two that matter only together.
        seed: For the rows that `held_out_tau` holds out. The search itself draws nothing.
        **keywords: `columns`, `exclude`, `nominal`, `numeric`, `weights`, `counts`, `missing`
            and `threads`, as everywhere.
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
    logger.info("Reading the table")
    request = Request(
        target=target,
        required=kept,
        groups=groups,
        exact_up_to=_EXACT_VALUES,
        borrow=False,
        **keywords,
    )
    counter = open_counter(data, request)
    schema = counter.schema
    if clash := set(kept) & set(schema.target):
        raise OptionError(f"The target {clash.pop()!r} cannot also be kept as a predictor.")
    positions = tuple(schema.positions[name] for name in kept)
    usable = len({*positions, *(schema.sizes > 1).nonzero()[0].tolist()})
    if k and k > usable:
        raise OptionError(
            f"k is {k}, but the table has only {counted(usable, 'usable column')}. "
            "Lower k, or use max_features."
        )
    settings = Settings(max_features, k, positions, class_weights, pair_columns)
    outcome = search_columns(counter, settings)
    return _profile(Training(counter, settings, outcome, seed, grouped=groups is not None))


def _profile(training: Training) -> Profile:
    counter, outcome = training.counter, training.outcome
    schema, names = counter.schema, counter.schema.names
    steps, cells = _steps(counter, outcome)
    columns = {
        names[view.column]: ColumnBins.of(counter, rule, view)
        for rule, view in zip(outcome.rules, outcome.views, strict=True)
    }
    notes = table_notes(schema)
    if schema.weighted and not steps and schema.rows.used < _FEW_WEIGHTED_ROWS:
        notes.append("Weights add no evidence. If each row stands for many, pass them as counts.")
    by = [names[pick.column] for pick in outcome.picks]
    return Profile(
        steps=steps,
        stop_reason=outcome.stop_reason,
        binning=Discretization(schema.target, schema.classes, columns),
        association=Association.of(
            cells, schema, by, training.settings.class_weights, CHOSEN_BY_TARGET
        ),
        roles=schema.roles(),
        set_aside=schema.set_aside,
        alternatives={
            names[pick.column]: {names[other]: share for other, share in pick.alternatives.items()}
            for pick in outcome.picks
            if pick.alternatives
        },
        leaks={names[column]: tau for column, tau in outcome.leaks.items()},
        unpaired=[names[column] for column in outcome.unpaired.tolist()],
        titles={name: title for name, title in schema.titles.items() if name in columns},
        notes=notes,
        class_shares=counter.root.weight / counter.root.weight.sum(),
        class_scales=outcome.scales,
        _training=training,
    )


def _steps(counter: Counter, outcome: Outcome) -> tuple[list[Step], Cells]:
    """The steps as they stand with the final bins, and the cells that they end in."""
    names, weighted = counter.schema.names, counter.schema.weighted
    now = Baseline.of(counter.root, outcome.scales, weighted)
    steps = []
    for pick, view in zip(outcome.picks, outcome.views, strict=False):
        before, now = (
            now.tau,
            Baseline.of(counter.refine(now.cells, view), outcome.scales, weighted),
        )
        steps.append(
            Step(
                column=names[pick.column],
                gain=now.tau - before,
                tau=now.tau,
                cells=len(now.cells),
                p_value=pick.p_value,
                passed_guard=pick.p_value <= FALSE_ALARM_RATE,
                partner=None if pick.partner is None else names[pick.partner],
            )
        )
    steps += [
        Step(names[one.column], one.worth / now.initial, None, None, None, passed_guard=False)
        for one in outcome.filled
    ]
    return steps, now.cells
