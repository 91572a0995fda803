"""`discretize`: bins against a target, and the result that applies them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import floor, isfinite, log10
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np
from scipy.special import ndtri

from catsieve.api.arguments import check_choice, check_count, check_target, checks_keywords
from catsieve.api.modelling.by_hand import breaks_at, floats_by_column
from catsieve.api.modelling.partitions import map_partitions
from catsieve.api.result import Result, json_ready
from catsieve.api.targets import check_suits_target, target_notes
from catsieve.api.wording import (
    class_names,
    counted,
    design_note,
    label_text,
    listed,
    set_aside_sections,
    table_notes,
)
from catsieve.arrays import Floats, objects
from catsieve.binning.blind import blind_views, views_of
from catsieve.binning.cutting import MEASURES, Measure
from catsieve.binning.discretizing import Recipe, bin_each, bin_forward, has_rare_class
from catsieve.binning.rules import Cuts, Groups
from catsieve.coding.request import DesignKeywords, Names, Request, name_list
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells, View
from catsieve.counting.opening import open_counter
from catsieve.errors import OptionError, no_such_column
from catsieve.inputs.frames import frame_like
from catsieve.inputs.lazy import DaskBatches
from catsieve.inputs.raw import Indexed
from catsieve.inputs.units import Quantity
from catsieve.measures.association import Measures
from catsieve.measures.class_weights import ClassWeights, class_alphas, class_scales
from catsieve.measures.losses import table_tau
from catsieve.measures.means import Means
from catsieve.measures.target import Target
from catsieve.model.bins import Bins, ColumnBins, ForwardStep, assign, open_new
from catsieve.report.document import Bars, Document, Mix, Section, Table
from catsieve.report.formatting import UNDEFINED, number, percent

if TYPE_CHECKING:
    import polars as pl

# Cuts are exact over this many distinct values. More are first merged into fine, even pre-bins.
_EXACT_VALUES = 2048
_PRE_BINS = 511


class Discretization(Bins, Result):
    """Fitted bins of some columns: `target`, `classes`, `columns`, `set_aside` and `notes`."""

    @property
    def cuts(self) -> dict[Hashable, list[Quantity]]:
        """The interior cuts of each numeric column. Intervals are (a, b]."""
        rules = {name: one.rule for name, one in self.columns.items()}
        return {name: rule.cuts for name, rule in rules.items() if isinstance(rule, Cuts)}

    @property
    def groups(self) -> dict[Hashable, list[list[Any]]]:
        """The groups of levels of each grouped column. Missing, if it occurred, is [None]."""
        return {
            name: [*map(list, one.rule.groups), [None]][: len(one.shown)]
            for name, one in self.columns.items()
            if isinstance(one.rule, Groups)
        }

    @property
    def tau(self) -> dict[Hashable, float]:
        """The tau of each binned column on its own, on the rows that it was fitted to."""
        is_ordered = self.kind == "ordered"
        return {
            name: one.means.tau(one.counts[:, 0])
            if one.means
            else table_tau(one.counts, is_ordered)
            for name, one in self.columns.items()
        }

    def transform(self, data: Any, *, codes: bool = False) -> Any:
        """The binned columns, in the kind of table given and with its index.

        They hold labels or, with `codes` or for a NumPy array, the bins' numbers. Missing values
        and unseen levels each have a bin of their own, after the fitted ones.
        """
        frame = open_new(data, self.columns)
        if isinstance(frame, DaskBatches):
            names = list(self.columns)
            return map_partitions(frame, names, lambda part, _: self.transform(part, codes=codes))
        bins = assign(frame, self.columns)
        if codes:
            return frame_like(frame, {name: one.astype(np.int64) for name, one in bins.items()})
        labels = {name: objects(one.rule.labels()) for name, one in self.columns.items()}
        return frame_like(frame, {name: Indexed(bins[name], labels[name]) for name in bins})

    def table(self, column: Hashable) -> pl.DataFrame:
        """A column's bins, with their rows and each class's count and share.

        With two classes it also has the weight of evidence, log(share of the first class's rows /
        share of the second's), and each bin's part of the information value. A quantity has
        its mean, with a standard error and a 95% interval, in place of classes.
        """
        import polars as pl

        return pl.DataFrame(self._table(column))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the bins as JSON, for `catsieve.load`."""
        from catsieve.model.saved.file import write_model

        write_model(self, path)

    def to_sql(self, table: str, *, dialect: str = "duckdb") -> str:
        """A query for the table's columns and each binned column's label."""
        from catsieve.model.sql import bins_query

        return bins_query(self.columns, table, dialect, taken=[*self.set_aside, *self.target])

    def to_frame(self) -> pl.DataFrame:
        """Every column's table, one under another."""
        import polars as pl

        tables = [
            self.table(name).select(pl.lit(label_text(name)).alias("column"), pl.all())
            for name in self.columns
        ]
        return pl.concat(tables) if tables else pl.DataFrame(schema={"column": str, "bin": str})

    def to_dict(self) -> dict[str, Any]:
        tables = {name: self._table(name) for name in self.columns}
        return {**super().to_dict(), "table": json_ready(tables)}

    def describe(self) -> Document:
        uncut = [name for name, one in self.columns.items() if len(one.shown) == 1]
        findings = [f"Binned {counted(len(self.columns), 'column')} against {listed(self.target)}."]
        findings += self.assumed
        if uncut:
            findings.append(f"Left whole, since no split beats chance: {listed(uncut)}.")
        sections = [
            bins_section(name, one, self.classes)
            for name, one in self.columns.items()
            if name not in uncut
        ]
        if self.steps:
            sections.insert(0, _steps_section(self.steps))
        if len(self.columns) > 1:
            bins = Table(["bins"], [[str(len(one.shown))] for one in self.columns.values()], [0])
            names, taus = list(map(label_text, self.columns)), np.array(list(self.tau.values()))
            caption = "Tau is the share of prediction errors that the bins remove, from 0 to 1."
            sections.insert(
                0, Section("Each column", caption, Bars("column", names, "tau", taus, bins))
            )
        return Document(
            "Bins", findings, [*sections, *set_aside_sections(self.set_aside)], self.notes
        )

    def _attributes(self) -> Iterable[str]:
        return (
            "target",
            "kind",
            "classes",
            "cuts",
            "groups",
            "tau",
            "steps",
            "set_aside",
            "assumed",
            "notes",
        )

    def _table(self, column: Hashable) -> dict[str, Any]:
        if column not in self.columns:
            raise no_such_column(column, self.columns)
        bins = self.columns[column]
        counts, labels = bins.counts[bins.shown], bins.rule.labels()
        rows = counts.sum(1)
        table = {"bin": labels[: len(rows)], "count": rows, "share": rows / rows.sum()}
        if bins.means:
            return table | _mean_columns(bins.means, bins.shown)
        names = class_names(self.classes)
        for kind, values in (("count", counts), ("share", _shares(counts))):
            table |= {f"{kind}_{name}": one for name, one in zip(names, values.T, strict=True)}
        if len(self.classes) == 2:
            first, second = (counts / counts.sum(0)).T
            with np.errstate(divide="ignore", invalid="ignore"):  # a pure bin's is infinite
                evidence = np.where(rows > 0, np.log(first / second), 0)
            table |= {"woe": evidence, "iv": (first - second) * evidence}
        return table


def bins_section(name: Hashable, bins: ColumnBins, classes: Sequence[Any]) -> Section:
    """A column's bins with their mix of classes, or with a quantity's means."""
    counts, labels = bins.counts[bins.shown], bins.rule.labels()[: len(bins.shown)]
    sizes, title = counts.sum(1) / counts.sum(), label_text(name)
    figure: Bars | Mix
    if bins.means:
        means, _, low, high = _mean_columns(bins.means, bins.shown).values()
        decimals = max(2 - floor(log10(bins.means.variance) / 2), 0)
        spans = [
            f"{number(one, decimals)} to {number(other, decimals)}" if isfinite(one) else UNDEFINED
            for one, other in zip(low, high, strict=True)
        ]
        rows = list(zip(spans, map(percent, sizes), strict=True))
        details = Table(["95% interval", "share of rows"], rows, [0, 1])
        caption, figure = "Each bin's mean.", Bars(title, labels, "mean", means, details)
    else:
        caption = "Each bin's share of the rows, and its mix of classes."
        figure = Mix(title, labels, sizes, list(map(label_text, classes)), _shares(counts))
    if isinstance(bins.rule, Cuts) and bins.rule.edges:
        caption += " (a, b] is above a, up to and including b."
    return Section(f"Bins of {title}", caption, figure)


def _mean_columns(means: Means, shown: list[int]) -> dict[str, Floats]:
    values, errors = means.values[shown], means.errors[shown]
    margin = ndtri(0.975) * errors
    return {
        "mean": values,
        "standard_error": errors,
        "low": values - margin,
        "high": values + margin,
    }


@checks_keywords
def discretize(
    data: Any,
    target: Any,
    *,
    given: Names = (),
    max_bins: int = 5,
    bins: int | None = None,
    search: Literal["optimal", "greedy"] = "optimal",
    measure: Measure | None = None,
    class_weights: ClassWeights = "gk",
    forward: bool = False,
    max_features: int | None = None,
    cuts: Mapping[Any, Iterable[Quantity]] | None = None,
    special: Mapping[Any, Iterable[Quantity]] | None = None,
    min_bin_share: float = 0.0,
    **keywords: Unpack[DesignKeywords],
) -> Discretization:
    """Cut numeric columns and group the levels of nominal ones, to best explain a target.

    Args:
        data: A path or a table.
        target: A name, a list of names read jointly, or a value for each row.
        given: Columns that are already known. Each column is binned for what it adds to them.
        max_bins: The most bins, besides missing and special values. The data decide how many,
            and noise is left whole.
        bins: Exactly this many, whatever the evidence.
        search: "optimal" finds the best cuts; "greedy" adds one at a time, as in the paper.
        measure: What cuts maximise: "tau", "lambda" or "entropy". By default it is tau or, if a
            class is rare and the method is not `forward`, entropy.
        class_weights: How much each class counts in the tau that cuts maximise: "gk", "equal",
            "inverse" or a mapping.
        forward: Choose columns one by one, and bin each given those before it.
        max_features: With `forward`, the most columns to choose.
        cuts: Cuts set by hand, by column.
        special: Values that get a bin each, by column, such as -999 for "refused".
        min_bin_share: The smallest share of the rows that a searched bin may hold.
        **keywords: `columns`, `exclude`, `nominal`, `numeric`, `ordered`, `weights`, `counts`,
            `missing` and `threads`, as everywhere; and the design's `groups` and `strata`.
    """
    check_target(target)
    for name, count in (("max_bins", max_bins), ("bins", bins), ("max_features", max_features)):
        check_count(name, count)
    check_choice("search", search, ("optimal", "greedy"))
    check_choice("measure", measure or "tau", MEASURES)
    if class_weights != "gk" and measure not in (None, "tau"):
        raise OptionError(f"class_weights only applies to tau, not to {measure}. Leave one out.")
    if not 0 <= min_bin_share <= 0.5:
        raise OptionError(f"min_bin_share must be from 0 to 0.5, not {min_bin_share}.")
    if max_features and not forward:
        raise OptionError("max_features only applies to the forward method. Turn that on.")
    recipe = Recipe(
        max_bins,
        bins,
        search,
        "tau",
        min_bin_share,
        floats_by_column(cuts),
        floats_by_column(special),
    )
    known, by_hand = name_list(given), list({**recipe.cuts, **recipe.special})
    keywords["numeric"] = [*name_list(keywords.get("numeric")), *by_hand]
    request = Request(
        target=target,
        required=[*known, *by_hand],
        quantities=True,
        finds_groups=True,
        resolution=_PRE_BINS,
        exact_up_to=_EXACT_VALUES,
        breaks={
            name: breaks_at(recipe.cuts.get(name, ()), recipe.special.get(name, ()))
            for name in by_hand
        },
        **keywords,
    )
    counter = open_counter(data, request)
    schema = counter.schema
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
        fitted = bin_forward(counter, cells, free, recipe, max_features or len(free))
    else:
        fitted = bin_each(counter, cells, free, recipe)
    columns = {
        schema.names[view.column]: ColumnBins.of(counter, rule, view) for rule, view in fitted
    }
    notes = [*table_notes(schema), *target_notes(counter, recipe.has_order)]
    if not schema.design.is_independent:
        notes.append(design_note(schema.design))
    if is_for_rare and any(isinstance(rule, Cuts) for rule, _ in fitted):
        notes.append("A class is rare, so cuts maximise entropy, which also tells low risks apart.")
    if known:
        notes.append(f"Each column was binned for what it adds to {listed(known)}.")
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
    )


def _steps(
    counter: Counter, cells: Cells, views: Sequence[View], recipe: Recipe
) -> Iterator[ForwardStep]:
    schema, target = counter.schema, Target.of(counter, has_order=recipe.has_order)
    for view in views:
        cells = counter.refine(cells, view)
        step = ForwardStep(schema.names[view.column], recipe.baseline(target, cells).tau)
        if not target.is_quantity:
            joint = Measures(cells, schema.classes, "gk", schema.weighted)
            step = replace(step, omega=joint.omega, phi=joint.phi, joint_cells=joint.joint_cells)
        yield step


def _steps_section(steps: Sequence[ForwardStep]) -> Section:
    headers, caption = ["column", "tau"], "Each row reads its column jointly with those above it."
    rows = [[label_text(step.column), number(step.tau)] for step in steps]
    for row, step in zip(rows, steps, strict=True):
        if step.omega is not None and step.phi is not None:
            row += [number(step.omega), number(step.phi), f"{step.joint_cells:,}"]
    if len(rows[0]) > len(headers):
        headers += ["omega", "phi", "joint cells"]
        caption += (
            " Omega is the accuracy of guessing in proportion, and phi that of guessing the "
            "commonest class. Joint cells are the combinations of bins and class that occur."
        )
    return Section("Steps", caption, Table(headers, rows, range(1, len(headers))))


def _shares(counts: Floats) -> Floats:
    with np.errstate(invalid="ignore"):  # a bin set by hand may be empty
        shares: Floats = counts / counts.sum(1, keepdims=True)
    return shares
