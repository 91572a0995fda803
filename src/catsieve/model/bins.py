"""Fitted bins of several columns, with the class counts that they held."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from catsieve.arrays import Codes, Floats
from catsieve.binning.rules import Cuts, Groups, Rule
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View
from catsieve.table.frames import Frame, open_frame
from catsieve.table.series import raw_column


@dataclass(frozen=True, eq=False)
class ColumnBins:
    """A rule, and `counts[bin, class]` for all its bins. Weighted counts sum to the rows used."""

    rule: Rule
    counts: Floats

    @classmethod
    def of(cls, counter: Counter, rule: Rule, view: View) -> ColumnBins:
        """Count the classes in a view that bins as the rule does."""
        table = counter.count(counter.root, view)
        counts = np.zeros((rule.size + 2, counter.root.classes))
        counts[table.level, table.state] = table.weight
        if counter.schema.weighted:
            counts *= counter.schema.rows.used / counts.sum()
        return cls(rule, counts)

    @property
    def shown(self) -> list[int]:
        """The rule's own bins, and the one for missing if it held rows."""
        return list(range(self.rule.size + bool(self.counts[self.rule.size].any())))


def open_new(data: Any, columns: Mapping[Hashable, ColumnBins]) -> Frame:
    """New rows, with a file's columns typed as the fitted ones were."""
    nominal = {name for name, one in columns.items() if isinstance(one.rule, Groups)}
    numeric = {
        name
        for name, one in columns.items()
        if isinstance(one.rule, Cuts) and one.rule.unit == "number"
    }
    return open_frame(data, nominal=nominal, numeric=numeric)


def assign(frame: Frame, columns: Mapping[Hashable, ColumnBins]) -> dict[Hashable, Codes]:
    """The bin of each row in each column."""
    series = {name: frame.series(frame.position(name)) for name in columns}
    return {
        name: one.rule.assign(name, raw_column(name, series[name])) for name, one in columns.items()
    }
