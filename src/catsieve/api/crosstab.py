"""A ready contingency table, as rows with counts."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from catsieve.arrays import Array, Floats, objects
from catsieve.errors import DataError
from catsieve.table.frames import Frame, open_frame
from catsieve.table.raw import are_whole, as_floats, as_labels
from catsieve.table.series import library_of, raw_column

_TOTALS = {"all", "sum", "total", "totals", "grand total"}
_ADVICE = (
    "Without a target, the data must be a contingency table: a row for each level, a column for "
    "each class, and counts inside. For a table of observations, name the target."
)


@dataclass(frozen=True)
class Crosstab:
    """Counts with a row for each level of `by` and a column for each class of `target`."""

    by: Hashable
    levels: Array
    target: Hashable
    classes: Array
    counts: Floats

    @property
    def is_whole(self) -> bool:
        """Whether the entries count rows. Shares and weighted totals do not say how many."""
        return are_whole(self.counts)

    def observations(self) -> tuple[dict[Hashable, Array], Floats]:
        """A row for each entry that is not 0, and those entries."""
        level, klass = np.nonzero(self.counts)
        return {self.by: level, self.target: self.classes[klass]}, self.counts[level, klass]


def read_crosstab(data: Any, drop_missing: bool) -> Crosstab:
    """Read a matrix or a frame of counts. A first column of text labels the rows."""
    if isinstance(data, list | tuple):
        try:
            data = np.array(data, np.float64)
        except (TypeError, ValueError):
            raise DataError(
                f"These lists are not equally long rows of numbers. {_ADVICE}"
            ) from None
    frame = open_frame(data)
    if not frame.rows or not frame.names:
        raise DataError(f"The table is empty. {_ADVICE}")
    by, levels, target, first = _margins(frame)
    classes = objects(frame.names[first:])
    counts = np.empty((frame.rows, len(classes)))
    for at in range(len(classes)):
        counts[:, at] = _counts(frame, first + at)
    if _is_total(levels, counts):
        levels, counts = levels[:-1], counts[:-1]
    if _is_total(classes, counts.T):
        classes, counts = classes[:-1], counts[:, :-1]
    if drop_missing:
        labelled = np.not_equal(levels, np.array(None))
        levels, counts = levels[labelled], counts[labelled]
    if not counts.any():
        raise DataError(f"The table counts no rows. {_ADVICE}")
    return Crosstab(by, levels, f"{target} (columns)" if target == by else target, classes, counts)


def _margins(frame: Frame) -> tuple[Hashable, Array, Hashable, int]:
    """The rows' name and labels, the columns' name, and where the counts begin."""
    first = raw_column(frame.names[0], frame.series(0))
    if first.unit is None:
        labels = as_labels(first)
        return frame.names[0], labels.values[labels.codes], "columns", 1
    if library_of(frame.native) != "pandas":
        return "rows", objects(range(frame.rows)), "columns", 0
    index, columns = frame.native.index, frame.native.columns
    labels = as_labels(raw_column("rows", index.tolist()))
    return _axis_name(index, "rows"), labels.values[labels.codes], _axis_name(columns, "columns"), 0


def _axis_name(axis: Any, default: str) -> Hashable:
    names = tuple(name for name in axis.names if name is not None)
    return names[0] if len(names) == 1 else names or default


def _counts(frame: Frame, position: int) -> Floats:
    name = frame.names[position]
    column = raw_column(name, frame.series(position))
    if column.unit != "number":
        raise DataError(f"Column {name!r} does not hold counts. {_ADVICE}")
    counts = as_floats(column)
    if (invalid := ~(np.isfinite(counts) & (counts >= 0))).any():
        row = int(invalid.argmax())
        raise DataError(f"Column {name!r} has {counts[row]:g} in row {row + 1}. {_ADVICE}")
    return counts


def _is_total(labels: Array, counts: Floats) -> bool:
    """Whether the last row is named as a total, and is one."""
    if len(labels) < 2:
        return False
    label = labels[-1][0] if isinstance(labels[-1], tuple) else labels[-1]
    return str(label).casefold() in _TOTALS and np.allclose(counts[-1], counts[:-1].sum(axis=0))
