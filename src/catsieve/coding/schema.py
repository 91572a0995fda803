"""A coded table: what is known about it, and its rows."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, fields
from functools import cached_property
from operator import add
from typing import Any, Literal

import numpy as np

from catsieve.arrays import Array, Codes, Floats, Ints
from catsieve.coding.columns.codes import Coding, Nominal
from catsieve.errors import DataError


@dataclass(frozen=True)
class RowTally:
    """How many rows were used and left out. A row with a count of 3 is three rows."""

    used: int
    without_target: int = 0
    with_missing: int = 0

    def __add__(self, other: "RowTally") -> "RowTally":
        return RowTally(*map(add, astuple(self), astuple(other)))


@dataclass(frozen=True)
class Design:
    """How the rows were sampled: the names of their `groups` and `strata`, if they have any.

    `assumed` says what was found in the table and not declared, in sentences for the reader.
    """

    groups: Hashable | None = None
    strata: Hashable | None = None
    assumed: Sequence[str] = ()

    @property
    def has_groups(self) -> bool:
        return self.groups is not None

    @property
    def is_independent(self) -> bool:
        return self.groups is None and self.strata is None


# "scale" is classes that may have an order, such as a few whole numbers. Tau ignores it.
TargetKind = Literal["classes", "scale", "ordered", "quantity"]


@dataclass(frozen=True)
class Extent:
    """A quantity's extreme values. `low` is its fifth lowest, and `high` its fifth highest."""

    lowest: float
    low: float
    high: float
    highest: float


@dataclass(frozen=True)
class Schema:
    """All that code above `counting` knows of a table, besides counts.

    Columns are numbered by their place in `names`. Without a target there is one class, None.
    `target` holds the target's column names, or a name for values that were passed directly.
    `conventions` are the decimal marks and orders of dates with which a file was read.

    A quantity's rows have their `values`, and its `classes` only number a few bands of them.
    """

    names: Sequence[Hashable]
    codings: Sequence[Coding]
    target: list[Hashable]
    classes: list[Any]
    set_aside: dict[Hashable, str]
    rows: RowTally
    weighted: bool
    titles: Mapping[str, str]
    notes: list[str]
    conventions: Mapping[Hashable, str] = field(default_factory=dict)
    design: Design = Design()
    kind: TargetKind = "classes"
    extent: Extent | None = None

    @cached_property
    def sizes(self) -> Ints:
        """The number of codes in each column."""
        size_of = {coding: coding.size for coding in set(self.codings)}
        return np.array([size_of[coding] for coding in self.codings], np.int64)

    @cached_property
    def positions(self) -> dict[Hashable, int]:
        """The number of each column."""
        return {name: position for position, name in enumerate(self.names)}

    def titles_of(self, names: Iterable[Hashable]) -> dict[Hashable, str]:
        """A survey file's labels for some columns and the target."""
        wanted = {*names, *self.target}
        return {name: title for name, title in self.titles.items() if name in wanted}

    def roles(self) -> dict[Hashable, str]:
        """Each column's role: "nominal", "ordered", "numeric" or "set aside"."""
        kinds = map(_role, self.codings)
        return dict(zip(self.names, kinds, strict=True)) | dict.fromkeys(
            self.set_aside, "set aside"
        )


def _role(coding: Coding) -> str:
    if not isinstance(coding, Nominal):
        return "numeric"
    return "ordered" if coding.ranked and not coding.may_be_codes else "nominal"


@dataclass(frozen=True, eq=False, kw_only=True)
class RowFacts:
    """What goes with each row besides its columns.

    Attributes:
        classes: The target's class.
        weights: Sampling weights. Over a whole table they sum to its effective number of rows.
        counts: How many times the row is repeated.
        groups: A hash of its group, which is nested in its stratum.
        strata: A hash of its stratum.
        values: The target, if it is a quantity.
        fingerprints: A hash of one measurement, which tells rows apart where codes do not.
    """

    classes: Codes
    weights: Floats | None = None
    counts: Floats | None = None
    groups: Codes | None = None
    strata: Codes | None = None
    values: Floats | None = None
    fingerprints: Codes | None = None

    def facts(self, rows: Any = slice(None)) -> dict[str, Any]:
        """The fields that are there, for some of the rows."""
        arrays = {one.name: getattr(self, one.name) for one in fields(RowFacts)}
        return {name: array[rows] for name, array in arrays.items() if array is not None}


@dataclass(frozen=True, eq=False)
class CodedRows(RowFacts):
    """The rows in use. `columns` is a list of arrays, or a matrix with a row for each column."""

    columns: Sequence[Codes] | Codes

    def __sizeof__(self) -> int:
        return bytes_in(*self.columns, *self.facts().values())


def bytes_in(*arrays: Array | None) -> int:
    """For `__sizeof__`, by which Dask decides what to move between workers and what to spill."""
    return sum(array.nbytes for array in arrays if array is not None)


def join_rows(batches: Iterable[CodedRows], rows: int) -> CodedRows:
    """Batches with so many rows in all as one. Each can be freed once it has been copied."""
    whole: list[Any] = []
    filled, facts = 0, {}
    for batch in batches:
        start, filled = filled, filled + len(batch.classes)
        if filled > rows:
            break
        if filled - start == rows:
            return batch
        facts = batch.facts()
        parts = [*facts.values(), *batch.columns]
        whole = whole or [np.empty(rows, one.dtype) for one in parts]
        for column, part in zip(whole, parts, strict=True):
            column[start:filled] = part
    if filled != rows:
        raise DataError(
            "The table changed while it was being read. If it is a query that draws random rows, "
            "or a file that is still being written, save it first."
        )
    return CodedRows(whole[len(facts) :], **dict(zip(facts, whole, strict=False)))
