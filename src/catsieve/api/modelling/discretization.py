"""The answer to `discretize`: bins that apply to new rows."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from catsieve.api.modelling.by_hand import need_two_classes
from catsieve.api.modelling.documents.effects import bins_section, effect_sentence
from catsieve.api.modelling.rows.partitions import map_partitions
from catsieve.api.phrases import measure_words, names_words, worded
from catsieve.api.result import Result, json_ready
from catsieve.api.tabulating import class_shares
from catsieve.api.wording import (
    class_names,
    counted,
    label_text,
    set_aside_sections,
)
from catsieve.arrays import Floats, objects
from catsieve.binning.rules import Cuts, Groups, missing_bin
from catsieve.errors import OptionError, no_such_column
from catsieve.inputs.frames import frame_like
from catsieve.inputs.lazy import DaskBatches
from catsieve.inputs.raw import Indexed
from catsieve.inputs.units import Quantity
from catsieve.measures.design.means import Means
from catsieve.measures.information_value import information_values, weights_of_evidence
from catsieve.measures.losses import table_tau
from catsieve.model.bins import Bins, ForwardStep, assign, open_new, telling_classes
from catsieve.report.document import Bars, Document, Section, Table
from catsieve.report.formatting import number

if TYPE_CHECKING:
    import polars as pl

_MOST_PRINTED = 4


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
        uncut = [name for name, one in self.columns.items() if len(one.shown) == 1]
        target = names_words(self.target, self.titles)
        findings = [f"Binned {counted(len(self.columns), 'column')} against {target}."]
        findings += self.assumed
        if uncut:
            whole = names_words(uncut, self.titles, 6)
            findings.append(f"Left whole, since no split beats chance: {whole}.")
        strongest = sorted(self.columns, key=self.tau.__getitem__, reverse=True)[:_MOST_PRINTED]
        for name in strongest[:1]:
            focus = telling_classes(self.columns[name].counts, self.kind, self.classes)
            subject = measure_words(self, focus)
            if sentence := effect_sentence(subject, name, self.columns[name], self, focus, False):
                findings.insert(0, sentence)
        sections = [
            bins_section(name, one, self, is_detail=name not in strongest)
            for name, one in self.columns.items()
            if name not in uncut
        ]
        if self.steps:
            sections.insert(0, _steps_section(self.steps, self.titles))
        if len(self.columns) > 1:
            texts = {"bins": [str(len(one.shown)) for one in self.columns.values()]}
            if values := self.iv_adjusted:
                texts["information value"] = list(map(number, values.values()))
            bins = Table(list(texts), list(zip(*texts.values(), strict=True)), range(len(texts)))
            names = [worded(name, self.titles) for name in self.columns]
            taus = np.array(list(self.tau.values()))
            caption = "Tau is the share of prediction errors that the bins remove, from 0 to 1."
            caption += " The information value is that to expect on new rows." * bool(values)
            sections.insert(
                0, Section("Each column", caption, Bars("column", names, "tau", taus, bins))
            )
        return Document(
            f"Bins for {target}",
            findings,
            [*sections, *set_aside_sections(self.set_aside)],
            self.notes,
        )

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


def _steps_section(steps: Sequence[ForwardStep], titles: dict[Hashable, str]) -> Section:
    headers, caption = ["column", "tau"], "Each row reads its column jointly with those above it."
    rows = [[worded(step.column, titles), number(step.tau)] for step in steps]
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
