"""The answer to `discretize`: bins that apply to new rows."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from catsieve.api.modelling.by_hand import need_two_classes
from catsieve.api.modelling.rows.partitions import map_partitions
from catsieve.api.result import Result, json_ready
from catsieve.arrays import Floats, objects
from catsieve.binning.rules import Cuts, Groups, missing_bin
from catsieve.coding.target import label_text
from catsieve.errors import OptionError, no_such_column
from catsieve.inputs.frames import frame_like
from catsieve.inputs.lazy import DaskBatches
from catsieve.inputs.raw import Indexed
from catsieve.inputs.units import Quantity
from catsieve.measures.design.means import Means
from catsieve.measures.information_value import information_values, weights_of_evidence
from catsieve.measures.losses import table_tau
from catsieve.model.bins import Bins, assign, open_new
from catsieve.report.document import Document
from catsieve.report.wording.modelling.binning import binning_document
from catsieve.report.wording.tabulating import class_shares
from catsieve.report.wording.words import class_names

if TYPE_CHECKING:
    import polars as pl


class Discretization(Bins, Result):
    """Fitted bins of some columns: `target`, `classes`, `columns`, `set_aside` and `notes`."""

    @property
    def cuts(self) -> dict[Hashable, list[Quantity]]:
        """The interior cuts of each numeric column. Intervals are (a, b]."""
        rules = {name: one.rule for name, one in self.columns.items()}
        return {name: rule.cuts for name, rule in rules.items() if isinstance(rule, Cuts)}

    @property
    def groups(self) -> dict[Hashable, list[list[Any]]]:
        """The groups of levels of each grouped column. Missing, if it occurred, is None."""
        return {
            name: [
                [*group, *[None] * (at == missing_bin(one.rule))]
                for at, group in enumerate([*one.rule.groups, ()][: len(one.shown)])
            ]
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

    @property
    def iv_adjusted(self) -> dict[Hashable, float]:
        """With two classes, each column's information value, less what its search has added."""
        return {
            name: one.iv_adjusted for name, one in self.columns.items() if len(self.classes) == 2
        }

    @property
    def woe(self) -> dict[Hashable, Floats]:
        """Each column's weights of evidence by bin. A bin that held no rows has 0."""
        need_two_classes("The weight of evidence", self.target, self.classes)
        order = [1 - self.event, self.event]
        return {
            name: weights_of_evidence(one.counts[:, order]) for name, one in self.columns.items()
        }

    def transform(self, data: Any, *, codes: bool = False, woe: bool = False) -> Any:
        """The binned columns, in the kind of table given and with its index.

        They hold labels or, with `codes` or for a NumPy array, the bins' numbers. Missing values
        and unseen levels each have a bin of their own, after the fitted ones. With `woe` they hold
        the bins' weights of evidence.
        """
        if codes and woe:
            raise OptionError("Ask for codes or for woe, not both.")
        frame = open_new(data, self.columns)
        if isinstance(frame, DaskBatches):
            names = list(self.columns)
            return map_partitions(
                frame, names, lambda part, _: self.transform(part, codes=codes, woe=woe)
            )
        bins = assign(frame, self.columns)
        if woe:
            return frame_like(frame, {name: one[bins[name]] for name, one in self.woe.items()})
        if codes:
            return frame_like(frame, {name: one.astype(np.int64) for name, one in bins.items()})
        labels = {name: objects(one.rule.labels()) for name, one in self.columns.items()}
        return frame_like(frame, {name: Indexed(bins[name], labels[name]) for name in bins})

    def table(self, column: Hashable) -> pl.DataFrame:
        """A column's bins, with their rows and each class's count and share.

        With two classes it also has the weight of evidence, log(share of the other rows / share of
        the events), and each bin's part of the information value on the fitted rows.
        A quantity has
        its mean, with a standard error and a 95% interval, in place of classes.
        """
        import polars as pl

        return pl.DataFrame(self._table(column))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the bins as JSON, for `catsieve.load`."""
        from catsieve.model.saved.file import write_model

        write_model(self, path)

    def to_sql(self, table: str, *, dialect: str = "duckdb", woe: bool = False) -> str:
        """A query for the table's columns and each binned column's label, or its `woe`."""
        from catsieve.model.sql import bins_query

        taken, weights = [*self.set_aside, *self.target], list(self.woe.values()) if woe else []
        return bins_query(self.columns, table, dialect, taken, weights)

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
        return binning_document(self, self.tau, self.iv_adjusted)

    def _attributes(self) -> Iterable[str]:
        return (
            "target",
            "kind",
            "classes",
            "cuts",
            "groups",
            "tau",
            "iv_adjusted",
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
        for kind, values in (("count", counts), ("share", class_shares(counts))):
            table |= {f"{kind}_{name}": one for name, one in zip(names, values.T, strict=True)}
        if len(self.classes) == 2:
            table |= {
                "woe": weights_of_evidence(counts[:, [1 - self.event, self.event]]),
                "iv": information_values(counts),
            }
        return table


def _mean_columns(means: Means, shown: list[int]) -> dict[str, Floats]:
    values, errors = means.values[shown], means.errors[shown]
    margin = ndtri(0.975) * errors
    return {
        "mean": values,
        "standard_error": errors,
        "low": values - margin,
        "high": values + margin,
    }
