"""`discretize`: bins against a target."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

from catsieve.api.arguments import check_choice, check_suits_target, check_target, takes_options
from catsieve.api.modelling import by_hand
from catsieve.api.modelling.discretization import Discretization
from catsieve.api.options import DiscretizeOptions, of_table
from catsieve.binning.blind import blind_views, views_of
from catsieve.binning.cutting import MEASURES
from catsieve.binning.merging import only_places_missing
from catsieve.binning.rules import Cuts, Rule
from catsieve.coding.request import Request, name_list
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells, View
from catsieve.counting.opening import open_counter
from catsieve.discretizing.recipe import Recipe, has_rare_class
from catsieve.discretizing.search import (
    bin_each,
    bin_forward,
    freedom_spent,
)
from catsieve.errors import OptionError
from catsieve.measures.association import Measures
from catsieve.measures.class_weights import class_alphas, class_scales
from catsieve.measures.gains.counting import GainCounter
from catsieve.measures.information_value import chance_value
from catsieve.model.bins import ColumnBins, ForwardStep
from catsieve.report.wording.modelling.binning import discretize_notes

# Cuts are exact over this many distinct values. More are first merged into fine, even pre-bins.
_EXACT_VALUES = 2048
_PRE_BINS = 511


@takes_options
def discretize(data: Any, target: Any, **options: Unpack[DiscretizeOptions]) -> Discretization:
    """Cut numeric columns and group the levels of nominal ones, to best explain a target.

    Args:
        data: A path or a table.
        target: A name, a list of names read jointly, or a value for each row.
    """
    check_target(target)
    _check(options)
    measure, class_weights = options["measure"], options["class_weights"]
    forward, monotone = options["forward"], options["monotone"]
    recipe = Recipe(
        options["max_bins"],
        options["bins"],
        options["search"],
        "tau",
        options["min_bin_share"],
        by_hand.floats_by_column(options["cuts"]),
        by_hand.floats_by_column(options["special"]),
        merge=by_hand.merges_by_column(options["merge"]),
    )
    known, shaped = name_list(options["given"]), list({**recipe.cuts, **recipe.special})
    options["numeric"] = [*name_list(options["numeric"]), *shaped]
    request = Request(
        target=target,
        required=[*known, *shaped, *recipe.merge],
        quantities=True,
        finds_groups=True,
        resolution=_PRE_BINS,
        exact_up_to=_EXACT_VALUES,
        breaks={
            name: by_hand.breaks_at(recipe.cuts.get(name, ()), recipe.special.get(name, ()))
            for name in shaped
        },
        **of_table(options),
    )
    if request.nominal_names != "all":
        labels = {name for name, groups in recipe.merge.items() if not only_places_missing(groups)}
        if both := labels & request.numeric_names:
            raise OptionError(
                f"Column {both.pop()!r} is cut, so merge can only place its missing values, as in "
                "[[None, 30]]. To join intervals, leave out the cut between them."
            )
        request = replace(
            request, nominal=[*request.nominal_names, *labels - request.orders.keys()]
        )
    counter = open_counter(data, request)
    schema = counter.schema
    directions = by_hand.directions_of(schema, monotone)
    recipe = replace(
        recipe, directions=directions, event=by_hand.event_place(schema, options["event"])
    )
    check_suits_target(schema, measure or "tau", class_weights)
    totals = counter.root.weight
    if class_weights != "gk":
        shares = totals / totals.sum()
        alphas = class_alphas(class_weights, schema.classes, shares)
        recipe = replace(recipe, scales=class_scales(alphas, shares))
    is_free = not (measure or forward) and class_weights == "gk"
    is_for_rare = is_free and schema.kind in ("classes", "scale") and has_rare_class(totals)
    recipe = replace(recipe, measure=measure or ("entropy" if is_for_rare else "tau"))
    binned = blind_views(counter) if known else {}
    cells = counter.cells(views_of(counter, [schema.positions[name] for name in known], binned))
    free = [at for at, name in enumerate(schema.names) if name not in known]
    if forward:
        fitted = bin_forward(counter, cells, free, recipe, options["max_features"] or len(free))
    else:
        fitted = bin_each(counter, cells, free, recipe)
    columns = {}
    for rule, view in fitted:
        name = schema.names[view.column]
        if (
            name in {*recipe.cuts, *recipe.merge}
            and view.column in directions
            and monotone != "auto"
        ):
            by_hand.check_direction(counter, rule, view, directions[view.column], recipe.event)
        columns[name] = _column_bins(counter, rule, view, recipe)
    has_cuts = any(isinstance(rule, Cuts) for rule, _ in fitted)
    notes = discretize_notes(counter, recipe, known, is_for_rare and has_cuts)
    steps = _steps(counter, cells, [view for _, view in fitted], recipe) if forward else ()
    return Discretization(
        target=schema.target,
        classes=[] if schema.kind == "quantity" else schema.classes,
        columns=columns,
        set_aside=schema.set_aside,
        notes=notes,
        kind=schema.kind,
        assumed=list(schema.design.assumed),
        steps=list(steps),
        event=recipe.event,
        titles=schema.titles_of(columns),
    )


def _check(options: DiscretizeOptions) -> None:
    """Refuse options that are out of range, or that contradict each other."""
    measure, share = options["measure"], options["min_bin_share"]
    check_choice("search", options["search"], ("optimal", "greedy"))
    check_choice("measure", measure or "tau", MEASURES)
    if options["class_weights"] != "gk" and measure not in (None, "tau"):
        raise OptionError(f"class_weights only applies to tau, not to {measure}. Leave one out.")
    if not 0 <= share <= 0.5:
        raise OptionError(f"min_bin_share must be from 0 to 0.5, not {share}.")
    if options["max_features"] and not options["forward"]:
        raise OptionError("max_features only applies to the forward method. Turn that on.")
    if options["monotone"] and options["search"] == "greedy":
        raise OptionError("Monotone cuts are always optimal. Leave out search or monotone.")


def _column_bins(counter: Counter, rule: Rule, view: View, recipe: Recipe) -> ColumnBins:
    bins, name = ColumnBins.of(counter, rule, view), counter.schema.names[view.column]
    if bins.counts.shape[1] != 2:
        return bins
    is_searched = name not in (recipe.cuts if isinstance(rule, Cuts) else recipe.merge)
    freedom = freedom_spent(rule, view, int(bins.counts.any(1).sum()), is_searched)
    return replace(bins, optimism=chance_value(freedom, counter.root.weight))


def _steps(
    counter: Counter, cells: Cells, views: Sequence[View], recipe: Recipe
) -> Iterator[ForwardStep]:
    schema, target = counter.schema, GainCounter.of(counter, has_order=recipe.has_order)
    for view in views:
        cells = counter.refine(cells, view)
        step = ForwardStep(schema.names[view.column], recipe.baseline(target, cells).tau)
        if not target.is_quantity:
            joint = Measures(cells, schema.classes, "gk", schema.weighted)
            step = replace(step, omega=joint.omega, phi=joint.phi, joint_cells=joint.joint_cells)
        yield step
