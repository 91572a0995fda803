"""How well some columns, read jointly, explain a target."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

import numpy as np

from catsieve.api.arguments import check_suits_target, measure_name, takes_options
from catsieve.api.measuring.crosstab import read_crosstab
from catsieve.api.measuring.quantity_association import QuantityAssociation
from catsieve.api.measuring.retention import Retention
from catsieve.api.options import AssociateOptions, of_table
from catsieve.api.result import Result
from catsieve.arrays import Flags
from catsieve.binning.blind import blind_views, views_of
from catsieve.coding.request import Names, Request, name_list
from catsieve.coding.schema import Design, Schema
from catsieve.coding.target import label_text
from catsieve.counting.counts import Cells
from catsieve.counting.opening import open_counter
from catsieve.errors import DataError, OptionError, no_such_column
from catsieve.measures import intervals
from catsieve.measures.association import Measures, coarsen
from catsieve.measures.class_weights import ClassWeights
from catsieve.measures.design.unit_sums import UnitSums
from catsieve.measures.intervals import Interval
from catsieve.measures.quantity import VarianceShare
from catsieve.measures.retention import retained_shares
from catsieve.measures.somers import somers_d
from catsieve.model.bins import classes_in_order
from catsieve.report.document import Document
from catsieve.report.wording.measuring.association import classes_document
from catsieve.report.wording.measuring.blind import bin_counts, binning_notes
from catsieve.report.wording.measuring.cross_section import (
    CrossSection,
    cross_section,
    ranked_cells,
)
from catsieve.report.wording.notes import table_notes, target_notes

if TYPE_CHECKING:
    import polars as pl

_NOT_COUNTS = "the table holds shares or weighted totals, not numbers of rows"

_Overall = Literal["tau", "lambda", "lambda_", "somers_d"]
_SCALARS = (
    *("tau", "tau_adjusted", "p_value", "omega", "lambda_", "phi", "ep", "predictor_ep"),
    *("entropy", "predictor_entropy", "joint_entropy", "conditional_entropy"),
    *("mutual_information", "theil_u", "rho", "eta", "cramers_v", "somers_d"),
    *("cells", "joint_cells"),
)
_BY_CLASS = ("shares", "alphas", "matrix", "vector", "miss_rates", "false_alarm_rates")


@dataclass(frozen=True, eq=False, repr=False)
class Association(Measures, Result):
    """The measures of a target's association with the cells that `by` makes.

    It holds counts and no rows. Vectors and matrices follow the order of `classes`.

    Attributes:
        binned: The number of bins of each many-valued number.
        no_inference: Why there is no p-value or interval, or None.
        sized: Whether the number of rows is known, which a correction for chance needs.
        ranked: By cell and class, whether both have a place in an order, if there are orders.
        cross_table: The largest cells, for the report.
    """

    target: list[Hashable]
    by: list[Hashable]
    no_inference: str | None = None
    sized: bool = True
    binned: Mapping[Hashable, int] = field(default_factory=dict)
    set_aside: Mapping[Hashable, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    design: Design = field(default_factory=Design)
    ranked: Flags | None = None
    cross_table: CrossSection | None = None

    def __post_init__(self) -> None:
        _ = self.alphas  # bad class weights fail now, not when tau is first read

    @classmethod
    def of(
        cls,
        cells: Cells,
        schema: Schema,
        by: Sequence[Hashable],
        class_weights: ClassWeights = "gk",
        no_inference: str | None = None,
    ) -> Association:
        """The association of counted cells, whose keys follow `by`."""
        return cls(
            counts=replace(cells, views=(), rows=None),
            classes=schema.classes,
            class_weights=dict(class_weights)
            if isinstance(class_weights, Mapping)
            else class_weights,
            weighted=schema.weighted,
            target=schema.target,
            by=list(by),
            no_inference=no_inference,
            notes=table_notes(schema),
        )

    @property
    def tau_adjusted(self) -> float:
        """Tau less what chance would give. It averages 0 on noise, so it can be negative."""
        return super().tau_adjusted if self.sized else math.nan

    @property
    def p_value(self) -> float:
        """The chance of a tau this large if the target is independent of the cells."""
        return math.nan if self.no_inference else math.exp(self._gains.cellwise_log_p()[0])

    @property
    def somers_d(self) -> float:
        """From -1 to 1, how far the class rises with the predictor. NaN unless both are ordered."""
        return math.nan if self.ranked is None else somers_d(self.counts, self.ranked)[0]

    @overload
    def interval(self, measure: _Overall = ..., level: float = ...) -> Interval: ...
    @overload
    def interval(self, measure: Literal["theta"], level: float = ...) -> list[Interval]: ...
    @overload
    def interval(self, measure: Literal["theta"], level: float = ..., *, of: Any) -> Interval: ...
    @overload
    def interval(self, measure: Literal["matrix"], level: float = ...) -> list[list[Interval]]: ...
    @overload
    def interval(
        self, measure: Literal["matrix"], level: float = ..., *, of: Any
    ) -> list[Interval]: ...
    def interval(self, measure: str = "tau", level: float = 0.95, *, of: Any = None) -> Any:
        """A confidence interval for "tau", "lambda", "theta", "matrix" or "somers_d": (low, high).

        Theta has one for each class, and the matrix a row of them; `of` picks one class's. Where
        the rows cannot support an interval, both ends are NaN and its `reason` says why.
        """
        measure = measure_name(measure, ("tau", "lambda_", "theta", "matrix", "somers_d"))
        intervals.check_level(level)
        if of is not None and (measure not in ("theta", "matrix") or of not in self.classes):
            raise OptionError(
                f"of={of!r} must go with 'theta' or 'matrix' and be one of {self.classes}."
            )
        if measure in ("theta", "matrix") and of is None:
            return [self._interval(measure, level, at) for at in range(len(self.classes))]
        return self._interval(measure, level, 0 if of is None else self.classes.index(of))

    def _interval(self, measure: str, level: float, klass: int) -> Interval | list[Interval]:
        if self.no_inference:
            lacking = Interval.lacking(self.no_inference)
            return [lacking] * len(self.classes) if measure == "matrix" else lacking
        match measure:
            case "tau":
                return intervals.tau_interval(self, level)
            case "lambda_":
                return intervals.lambda_interval(self, level)
            case "theta":
                return intervals.theta_interval(self, klass, level)
            case "matrix":
                return intervals.matrix_intervals(self, klass, level)
        if self.ranked is None:
            return Interval.lacking("it needs one ordered predictor and ordered classes")
        return intervals.signed_interval(self, *somers_d(self.counts, self.ranked), level)

    @property
    def intervals(self) -> dict[str, Any]:
        """The 95% intervals of tau, lambda, each theta and any Somers' D, with their reasons."""
        found = {"tau": self.interval("tau"), "lambda_": self.interval("lambda")}
        if self.ranked is not None:
            found["somers_d"] = self.interval("somers_d")
        thetas = [one.plain() for one in self.interval("theta")]
        return {name: one.plain() for name, one in found.items()} | {"theta": thetas}

    def retained(
        self, subset: Names, *, level: float = 0.95, resamples: int = 1000, seed: int = 0
    ) -> Retention:
        """The share of tau that a subset of `by` retains, bootstrapped within each class."""
        intervals.check_level(level)
        places = self._places(subset)
        if not isinstance(resamples, int | np.integer) or resamples < 1:
            raise OptionError(f"resamples must be a whole number, 1 or more, not {resamples!r}.")
        if reason := self.no_inference or intervals.ONE_GROUP * (self.freedom < 1):
            raise DataError(f"There is no valid bootstrap: {reason}. Use other rows.")
        share, drawn = retained_shares(self, places, resamples, seed)
        if not len(share) or not len(drawn):
            raise DataError("Tau is 0, so there is no association to retain. Try other columns.")
        low, high = np.quantile(drawn, [(1 - level) / 2, (1 + level) / 2]).tolist()
        return Retention(
            by=self.by,
            subset=[self.by[place] for place in places],
            share=float(share[0]),
            mean=float(drawn.mean()),
            low=low,
            high=high,
            level=level,
            resamples=len(drawn),
            notes=[*self.notes, *binning_notes(self.binned)],
            design=self.design,
        )

    def rho_given(self, given: Names) -> float:
        """The share of the entropy left by `given`, a subset of `by`, that the others remove."""
        before = replace(self, counts=coarsen(self.counts, self._places(given))[0])
        removed = before.conditional_entropy - self.conditional_entropy
        return removed / before.conditional_entropy if removed > 0 else 0.0

    def to_frame(self) -> pl.DataFrame:
        """A row for each class: its share, weight, theta with its interval, and errors."""
        import polars as pl

        low, high = np.array(self.interval("theta")).T
        return pl.DataFrame(
            {
                "class": [label_text(label) for label in self.classes],
                "share": self.shares,
                "weight": self.alphas,
                "theta": self.vector,
                "low": low,
                "high": high,
                "miss_rate": self.miss_rates,
                "false_alarm_rate": self.false_alarm_rates,
            }
        )

    def describe(self) -> Document:
        return classes_document(self)

    def _attributes(self) -> Iterable[str]:
        small_print = ("intervals", "no_inference", "design", "binned", "set_aside", "notes")
        return ("target", "by", "classes", *_SCALARS, *_BY_CLASS, *small_print)

    def _places(self, names: Names) -> list[int]:
        for name in name_list(names):
            if name not in self.by:
                raise no_such_column(name, self.by)
        return sorted({self.by.index(name) for name in name_list(names)})


@takes_options
def associate(
    data: Any, target: Any = None, by: Names | None = None, **options: Unpack[AssociateOptions]
) -> Association | QuantityAssociation:
    """Measure how well the columns `by`, read jointly, explain the target.

    For a quantity the result has only tau, with its test and its interval.

    Args:
        data: A table of observations or, without a target, a contingency table that has a row
            for each level and a column for each class.
        target: A name, a list of names read jointly, or a value for each row.
        by: The predictors. By default, every usable column. In a contingency table, the columns
            that label its rows.
    """
    class_weights, keywords = options["class_weights"], of_table(options)
    if target is None:
        return _from_crosstab(data, by, class_weights, keywords)
    request = Request(target=target, quantities=True, finds_groups=True, **keywords)
    if by is not None:
        names = name_list(by)
        request = replace(request, columns=names, required=names)
    counter = open_counter(data, request)
    schema = counter.schema
    check_suits_target(schema, "tau", class_weights)
    binned = blind_views(counter)
    cells = counter.cells(views_of(counter, range(len(schema.names)), binned))
    shared: dict[str, Any] = {
        "binned": bin_counts(schema, binned),
        "set_aside": schema.set_aside,
        "design": schema.design,
        "cross_table": cross_section(counter, cells),
    }
    if schema.kind == "quantity":
        notes = [*table_notes(schema), *target_notes(counter, has_order=False)]
        share = VarianceShare.of(counter, cells)
        return QuantityAssociation(
            schema.target, list(schema.names), len(cells), notes=notes, _share=share, **shared
        )
    association = Association.of(cells, schema, schema.names, class_weights)
    units = UnitSums.of(counter, cells)
    return replace(association, units=units, ranked=_ranked(schema, cells), **shared)


def _ranked(schema: Schema, cells: Cells) -> Flags | None:
    lines, scale = ranked_cells(schema, cells), classes_in_order(schema.kind, schema.classes)
    if lines.sum() < 2 or not scale:
        return None
    ranked: Flags = np.outer(lines, np.isin(range(cells.classes), scale))
    return ranked if (cells.dense(cells.weight) * ranked).any(1).sum() > 1 else None


def _from_crosstab(
    data: Any, by: Names | None, class_weights: ClassWeights, keywords: dict[str, Any]
) -> Association:
    for name, value in keywords.items():
        if value is not None and value is not False and name not in ("missing", "threads"):
            raise OptionError(f"{name}= needs a target. A contingency table is read as it stands.")
    table = read_crosstab(data, name_list(by), drop_missing=Request(**keywords).missing == "drop")
    rows, entries = table.observations()
    association = associate(
        rows,
        table.target,
        [table.by],
        class_weights=class_weights,
        nominal="all",
        groups=False,
        counts=entries if table.is_whole else None,
        weights=None if table.is_whole else entries,
        threads=keywords.get("threads"),
    )
    assert isinstance(association, Association)
    assert association.cross_table
    cross_table = association.cross_table.relabelled(table.levels.tolist(), table.is_whole)
    association = replace(association, cross_table=cross_table)
    note = f"Read as a contingency table of {len(table.levels):,} by {len(table.classes):,}."
    if table.is_whole:
        return replace(association, notes=[note, *association.notes])
    return replace(association, notes=[note], no_inference=_NOT_COUNTS, sized=False)
