"""What the caller asked of a table, checked against its column names."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, Literal

import numpy as np

from catsieve.coding.schema import Design
from catsieve.errors import DataError, OptionError
from catsieve.inputs.batches import Batches, Frame
from catsieve.inputs.frames import open_frame
from catsieve.inputs.matching import match_labels
from catsieve.inputs.raw import Raw, as_labels, without_labels
from catsieve.inputs.series import is_column, library_of, plain_name, raw_column
from catsieve.inputs.text.quantities import as_ordered

Names = Hashable | Iterable[Hashable]
Orders = Names | Mapping[Any, Iterable[Any] | None]

# With missing, this many pre-bins fill one byte.
DEFAULT_RESOLUTION = 255


@dataclass(frozen=True)
class SettledTarget:
    """A value for each row, from a caller that knows whether they are a quantity."""

    values: Any
    is_quantity: bool


@dataclass(frozen=True)
class Source:
    """Values that go with the rows, such as the target: a column, or a series beside the table."""

    name: Hashable
    series: Any  # None for a column
    in_table: bool
    absent: Collection[str] = ()  # labels that count as missing
    is_number: bool = False  # whether text is read as numbers

    def column(self, frame: Frame) -> Raw:
        """Its values on the rows of a batch."""
        series = (
            frame.series(frame.position(self.name))
            if self.series is None
            else _beside(frame, self.series)
        )
        column = without_labels(raw_column(self.name, series), self.absent)
        return as_ordered(self.name, column) if self.is_number else column


@dataclass(frozen=True)
class Sources:
    """The target's sources, and those of the weights, counts and design that were given."""

    targets: list[Source]
    extras: dict[str, Source]

    @property
    def taken(self) -> list[Hashable]:
        """The table's columns that cannot be predictors."""
        return [one.name for one in (*self.targets, *self.extras.values()) if one.in_table]

    @property
    def design(self) -> Design:
        """The design that was declared."""
        groups, strata = (self.extras.get(purpose) for purpose in ("groups", "strata"))
        return Design(groups and groups.name, strata and strata.name)

    @property
    def columns(self) -> list[Hashable]:
        """The table's columns that must be read."""
        return [one.name for one in (*self.targets, *self.extras.values()) if one.series is None]


@dataclass(frozen=True, kw_only=True)
class Request:
    """How to turn a table into coded columns.

    Attributes:
        target: A name, a list of names read jointly, values by position, or None.
        columns: The columns to use; they are never set aside. By default, all others.
        exclude: Columns to leave out.
        nominal: Columns to take as labels, or "all".
        numeric: Columns to take as numbers.
        ordered: Columns whose levels have an order: names, or each name's levels from low to high.
        weights: Sampling weights, as a name or values. Their scale does not matter.
        counts: How many times each row is repeated, as a name or values.
        missing: "level" keeps missing as a level; "drop" drops rows with any missing value.
        threads: The most threads to use. By default, all cores.
        groups: Labels of rows that belong together, as a name or values. False finds none.
        strata: Labels of the parts of the population that were sampled apart, likewise.
        finds_groups: Whether to look for repeated units and copies, unless `groups` is given.
        quantities: Whether a target of numbers may be a quantity. If not, its values are classes.
        required: Columns to code besides `columns`, and never to set aside.
        keep_identifiers: Whether identifiers are of use, as in a search for keys.
        exact: Whether counts are only compared, so that no class is too light to matter.
        resolution: The most codes for a numeric column's values.
        exact_up_to: A numeric column with no more distinct values than this has a code for each.
        breaks: For some numeric columns, values that no code may span.
        round_cuts: Whether no code of any column may span a round number either.
        borrow: Whether codes may share the caller's memory. Not if they outlive the call.
        inferred: Exceptions to `nominal="all"` whose values decide their role.
        no_class: Labels of the target that stand for a missing one.
        target_as_numbers: Whether a target of text or objects is read as numbers.
        is_quantity: Whether it is a quantity whatever its values. It follows a `SettledTarget`.
        drops_no_answers: Whether the labels that a file declares missing are. It follows `missing`,
            and lasts when that is replaced in order to drop rows pair by pair.
    """

    target: Any = None
    columns: Names | None = None
    exclude: Names | None = None
    nominal: Names | None = None
    numeric: Names | None = None
    ordered: Orders | None = None
    weights: Any = None
    counts: Any = None
    missing: Literal["level", "drop"] = "level"
    threads: int | None = None
    groups: Any = None
    strata: Any = None
    finds_groups: bool = False
    quantities: bool = False
    required: Names | None = None
    keep_identifiers: bool = False
    exact: bool = False
    resolution: int = DEFAULT_RESOLUTION
    exact_up_to: int = 0
    breaks: Mapping[Hashable, Sequence[float]] = field(default_factory=dict)
    round_cuts: bool = False
    borrow: bool = True
    inferred: Collection[Hashable] = ()
    no_class: Collection[str] = ()
    target_as_numbers: bool = False
    is_quantity: bool = False
    drops_no_answers: bool = False

    def __post_init__(self) -> None:
        if isinstance(settled := self.target, SettledTarget):
            object.__setattr__(self, "target", settled.values)
            for name in ("quantities", "target_as_numbers", "is_quantity"):
                object.__setattr__(self, name, settled.is_quantity)
        if self.missing not in ("level", "drop"):
            raise OptionError(f"missing must be 'level' or 'drop', not {self.missing!r}.")
        if self.missing == "drop":
            object.__setattr__(self, "drops_no_answers", True)
        if self.nominal_names != "all" and (both := self.numeric_names & set(self.nominal_names)):
            raise OptionError(f"Column {both.pop()!r} is both nominal and numeric. Choose one.")
        for role, names in (("nominal", self.nominal_names), ("numeric", self.numeric_names)):
            if names != "all" and (both := self.orders.keys() & set(names)):
                raise OptionError(f"Column {both.pop()!r} is both {role} and ordered. Choose one.")

    @cached_property
    def orders(self) -> dict[Hashable, list[Any]]:
        """The columns declared ordered, each with its levels if they were given."""
        if not isinstance(self.ordered, Mapping):
            return {name: [] for name in name_list(self.ordered)}
        for name, levels in self.ordered.items():
            if levels is not None and not is_column(levels):
                raise OptionError(
                    f"The order of {name!r} must be a list of its levels from low to high, "
                    f"not {levels!r}."
                )
        return {plain_name(name): name_list(levels) for name, levels in self.ordered.items()}

    @cached_property
    def nominal_names(self) -> Collection[Hashable] | Literal["all"]:
        """The columns declared nominal."""
        if isinstance(self.nominal, str) and self.nominal == "all":
            return "all"
        return set(name_list(self.nominal))

    @cached_property
    def numeric_names(self) -> set[Hashable]:
        """The columns declared numeric."""
        return set(name_list(self.numeric))

    @cached_property
    def named(self) -> set[Hashable]:
        """The columns that are never set aside."""
        return {*name_list(self.columns), *name_list(self.required)}

    @property
    def seeks_groups(self) -> bool:
        """Whether to look for groups. Rows with counts are independent on the user's word."""
        return self.finds_groups and self.groups is None and self.counts is None

    def breaks_of(self, name: Hashable) -> Sequence[float]:
        """The values that no code of a column may span."""
        return [*self.breaks.get(name, ()), *(_round_numbers() if self.round_cuts else ())]

    def is_nominal(self, name: Hashable) -> bool:
        """Whether a column was declared nominal. With "all", `numeric` names the exceptions."""
        if self.nominal_names == "all":
            return name not in self.numeric_names and name not in self.inferred
        return name in self.nominal_names

    def is_labels(self, name: Hashable) -> bool:
        """Whether a column's values are labels, even if they are numbers."""
        return self.is_nominal(name) or bool(self.orders.get(name))

    def sources(self, table: Batches) -> Sources:
        """Where the target, weights, counts and design come from."""
        absent = table.no_answers if self.drops_no_answers else {}
        targets = [
            replace(one, absent={*absent.get(one.name, ()), *self.no_class})
            for one in self._target_sources(table)
        ]
        if self.quantities and len(targets) == 1:
            is_number = self.target_as_numbers or targets[0].name in self.numeric_names
            targets = [replace(targets[0], is_number=is_number)]
        extras = {
            purpose: source_of(table, value, purpose)
            for purpose in ("weights", "counts", "groups", "strata")
            if (value := getattr(self, purpose)) is not None and value is not False
        }
        return Sources(targets, extras)

    def _target_sources(self, frame: Batches) -> list[Source]:
        target = self.target
        if target is None:
            return []
        if isinstance(target, list | tuple) and _lists_names(frame, target):
            return [source_of(frame, name, "target") for name in target]
        return [source_of(frame, target, "target")]

    def predictors(self, frame: Batches, sources: Sources) -> Sequence[Hashable]:
        """The columns to code, given those that serve as target, weights, counts or groups."""
        required = name_list(self.required)
        declared = () if self.nominal_names == "all" else self.nominal_names
        targets = [one.name for one in sources.targets]  # which may lie beside the table
        typed = [
            one for one in (*declared, *self.numeric_names, *self.orders) if one not in targets
        ]
        for name in (*self.named, *name_list(self.exclude), *typed):
            frame.position(name)
        left_out = {*name_list(self.exclude), *sources.taken}
        wanted = frame.names if self.columns is None else name_list(self.columns)
        if self.columns is None and not left_out:
            frame.position(wanted[0])  # refuses repeated names
            return wanted
        kept = [name for name in wanted if name not in left_out or name in required]
        return list(dict.fromkeys([*kept, *required]))


@cache
def _round_numbers() -> list[float]:
    """Those of two significant digits."""
    sizes = [float(f"{one}e{power}") for power in range(-6, 10) for one in range(10, 100)]
    return [0.0, *sizes, *(-one for one in sizes)]


def name_list(names: Names | None) -> list[Hashable]:
    """One name or several, as a list."""
    if names is None:
        return []
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        return [plain_name(names)]
    return [plain_name(name) for name in names]


def _lists_names(frame: Batches, target: Sequence[Any]) -> bool:
    """Whether a list names columns. Classes repeat, though 0 and 1 also name a matrix's columns."""
    if not 0 < len(target) <= len(frame.names) or plain_name(target) in frame:
        return False
    if not all(isinstance(name, Hashable) for name in target) or len(set(target)) < len(target):
        return False
    return all(name in frame for name in target) or len(target) != frame.known_rows


def source_of(frame: Batches, value: Any, purpose: str) -> Source:
    """The column that `value` names, or `value` itself if it has an entry for each row."""
    if library_of(value) == "dask":
        return _dask_source(frame, value, purpose)
    if len(shape := getattr(value, "shape", ())) > 1:
        if shape[1:] != (1,):
            raise DataError(f"The {purpose} must be one column of values, not {shape}.")
        value = open_frame(value).series(0)
    if not is_column(value) or (isinstance(value, tuple) and plain_name(value) in frame):
        if not isinstance(value, Hashable):
            raise DataError(
                f"The {purpose} cannot be this {type(value).__name__}. "
                "Pass a column's name, or a list, array or series with a value for each row."
            )
        frame.position(name := plain_name(value))
        return Source(name, None, in_table=True)
    if len(value) != frame.rows:
        raise DataError(
            f"The {purpose} has {len(value):,} values, but the table has {frame.rows:,} rows. "
            "Pass one value for each row, or a column's name."
        )
    # `select(table, table["y"])` must not explain y by itself. PyArrow keeps its name private.
    name = plain_name(getattr(value, "name", getattr(value, "_name", None)))
    in_table = name in frame and frame.reduce([name], partial(_matches, value, name), all)
    return Source(purpose if name in (None, "") else name, value, in_table)


def _dask_source(frame: Batches, value: Any, purpose: str) -> Source:
    name = getattr(value, "name", None)
    is_dask_table = library_of(frame.native) == "dask"
    if is_dask_table and name in frame and _same_graph(frame.native[name], value):
        return Source(name, None, in_table=True)
    raise DataError(
        f"The {purpose} is a Dask collection that is not a column of the table. "
        "Add it to a Dask table with assign, and pass its name."
    )


def _same_graph(one: Any, other: Any) -> bool:
    from dask.base import tokenize

    return bool(tokenize(one) == tokenize(other))


def _beside(frame: Frame, values: Any) -> Any:
    """The entries of values beside a table that go with one of its batches."""
    if len(values) == frame.rows:
        return values
    return getattr(values, "iloc", values)[frame.first_row : frame.first_row + frame.rows]


def _matches(values: Any, name: Hashable, frame: Frame) -> bool:
    """Whether some values are those of a column, in whatever type each is held."""
    pair = _beside(frame, values), frame.series(frame.position(name))
    one, other = (getattr(series, "array", series) for series in pair)
    if type(one) is type(other) and hasattr(one, "equals") and one.equals(other):
        return True
    one, other = (as_labels(raw_column(name, series)) for series in pair)
    known = {label: code for code, label in enumerate(one.values)}
    unseen = len(one.values)
    return np.array_equal(match_labels(one, known, unseen), match_labels(other, known, unseen))
