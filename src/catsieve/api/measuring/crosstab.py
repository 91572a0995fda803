"""A ready contingency table, as rows with counts."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from catsieve.arrays import Array, Floats, objects
from catsieve.coding.target import joint_labels
from catsieve.errors import DataError
from catsieve.inputs.frames import Frame, open_frame
from catsieve.inputs.raw import Raw, are_whole, as_floats, as_labels
from catsieve.inputs.series import library_of, raw_column
from catsieve.inputs.text.quantities import as_meant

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


def read_crosstab(data: Any, by: Sequence[Hashable], drop_missing: bool) -> Crosstab:
    """Read a matrix or a frame of counts, whose rows the columns `by` label."""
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
    by = by or _label_columns(frame)
    name, levels = _row_labels(frame, by)
    target: Hashable = "columns"
    if library_of(frame.native) == "pandas":
        target = _joint_name(frame.native.columns.names, "columns")
    classes = objects([one for one in frame.names if one not in by])
    counts = np.empty((frame.rows, len(classes)))
    for at, label in enumerate(classes):
        counts[:, at] = _counts(frame, label)
    if _is_total(levels, counts):
        levels, counts = levels[:-1], counts[:-1]
    if _is_total(classes, counts.T):
        classes, counts = classes[:-1], counts[:, :-1]
    if drop_missing:
        labelled = np.not_equal(levels, np.array(None))
        levels, counts = levels[labelled], counts[labelled]
    if not counts.any():
        raise DataError(f"The table counts no rows. {_ADVICE}")
    return Crosstab(
        name, levels, f"{target} (across)" if target == name else target, classes, counts
    )


def _label_columns(frame: Frame) -> list[Hashable]:
    """A first column of text. One of numbers is counts if it cannot well be labels."""
    first = frame.names[0]
    if _column(frame, first).unit != "number":
        return [first]
    library = library_of(frame.native)
    if library in ("pandas", "numpy") or isinstance(frame.native, Mapping):
        index = frame.native.index if library == "pandas" else None
        has_labels = index is not None and (index.name or type(index).__name__ != "RangeIndex")
        is_rising = (np.diff(as_floats(_column(frame, first))) > 0).all()
        if has_labels or not (isinstance(first, str) and is_rising and len(frame.names) > 2):
            return []
    raise DataError(
        f"Column {first!r} holds numbers, which could be labels or counts. If they label the rows, "
        f"name the column in `by`; if not, add a column that does. {_ADVICE}"
    )


def _row_labels(frame: Frame, by: Sequence[Hashable]) -> tuple[Hashable, Array]:
    if by:
        names, labels = by, joint_labels([_column(frame, name) for name in by])
    elif library_of(frame.native) == "pandas":
        index = frame.native.index
        names, labels = index.names, as_labels(raw_column("rows", index.tolist()))
    else:
        return "rows", objects(range(frame.rows))
    return _joint_name(names, "rows"), labels.values[labels.codes]


def _joint_name(names: Sequence[Hashable], default: str) -> Hashable:
    known = tuple(name for name in names if name is not None)
    return known[0] if len(known) == 1 else known or default


def _column(frame: Frame, name: Hashable) -> Raw:
    return as_meant(raw_column(name, frame.series(frame.position(name))))


def _counts(frame: Frame, name: Hashable) -> Floats:
    column = _column(frame, name)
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
