"""A table as a run of batches. One that is in memory is a single batch: a `Frame`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from catsieve import limits
from catsieve.errors import ColumnError, no_such_column
from catsieve.runtime.workers import HERE, Answer, Merge, Workers

if TYPE_CHECKING:
    import polars as pl

_MOST_BATCH_CELLS = 2**25
# With fewer, a very wide table would spend its time visiting each column of each batch.
_FEWEST_BATCH_ROWS = 2**14


class Batches(ABC):
    """A table that can be read any number of times, some columns and one batch at a time.

    There is always a batch, if only an empty one. `native` is what the user passed, or a stand-in
    of the kind that they should get back. `rows` may take a pass over the table to find.

    A file may also give `no_answers`, the labels that it declares missing in each column whose
    levels its header lists, and `conventions`, the decimal marks and orders of dates with which
    its text was read.
    """

    native: Any
    names: Sequence[Hashable]
    rows: int
    titles: Mapping[str, str] = MappingProxyType({})
    notes: Sequence[str] = ()
    no_answers: Mapping[Hashable, Collection[str]] = MappingProxyType({})
    conventions: Mapping[Hashable, str] = MappingProxyType({})
    workers: Workers = HERE

    @abstractmethod
    def parts(self, names: Sequence[Hashable]) -> Iterable[Any]:
        """For each batch, what `load` needs to give at least these columns."""

    @staticmethod
    def load(part: Any) -> Frame:
        frame: Frame = part()
        return frame

    def map(self, names: Sequence[Hashable], step: Callable[[Frame], Any]) -> Iterable[Any]:
        """What `step` makes of each batch, as the workers hand it over."""
        return self.workers.map(partial(_on_batch, step, self.load), self.parts(names))

    def reduce(
        self, names: Sequence[Hashable], step: Callable[[Frame], Answer], merge: Merge[Answer]
    ) -> Answer:
        """What `step` makes of each batch, merged into one answer."""
        return self.workers.reduce(partial(_on_batch, step, self.load), self.parts(names), merge)

    def held(self, names: Sequence[Hashable]) -> Batches:
        """The table, ready for several passes over these columns. One batch becomes a Frame."""
        return self

    def collect(self, names: Sequence[Hashable]) -> Frame:
        """The table with at least these columns in memory."""
        import polars as pl

        from catsieve.inputs.packing import unpacked

        table = pl.concat(self.map(names, lambda frame: unpacked(frame.native)))
        return Frame.of_polars(table).described_as(self)

    @property
    def known_rows(self) -> int:
        """The number of rows if that takes no pass over them, or else 0."""
        return self.rows

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        positions = dict(zip(self.names, range(len(self.names)), strict=True))
        if len(positions) < len(self.names):
            name, times = Counter(self.names).most_common(1)[0]
            raise ColumnError(f"{times} columns are named {name!r}. Rename all but one.")
        return positions

    def __contains__(self, name: object) -> bool:
        try:
            return name in self._positions
        except TypeError:  # a list, say, or a Polars expression
            return False

    def position(self, name: Hashable) -> int:
        """Where a column is, or an error with the nearest name."""
        if name not in self:
            for whole in self.names:
                if isinstance(whole, tuple) and isinstance(name, str | int) and name in whole:
                    raise ColumnError(
                        f"There is no column {name!r}. "
                        f"Put a name of several levels in a list, as in [{whole!r}]."
                    )
            raise no_such_column(name, self.names)
        return self._positions[name]


@dataclass(frozen=True)
class Frame(Batches):
    """A table in memory. `series(position)` is a column in the container's own type.

    As a batch it starts at `first_row` of its table or, where that is unknown, is a `partition`.
    """

    native: Any
    names: Sequence[Hashable]
    rows: int
    series: Callable[[int], Any]
    titles: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    first_row: int = 0
    partition: int | None = None
    no_answers: Mapping[Hashable, Collection[str]] = field(default_factory=dict)
    conventions: Mapping[Hashable, str] = field(default_factory=dict)

    @classmethod
    def of_polars(cls, table: pl.DataFrame, **details: Any) -> Frame:
        """The frame of a Polars table."""
        return cls(table, table.columns, table.height, table.to_series, **details)

    def described_as(self, table: Batches) -> Frame:
        """This frame, with all that is known about the table whose rows it holds."""
        return replace(
            self,
            titles=dict(table.titles),
            notes=table.notes,
            no_answers=dict(table.no_answers),
            conventions=dict(table.conventions),
        )

    def place_of(self, row: int) -> str:
        """One of these rows, as the user would look for it."""
        row += self.first_row
        within = "" if self.partition is None else f" of partition {self.partition}"
        return f"row {row + 1} (position {row}){within}"

    def collect(self, names: Sequence[Hashable]) -> Frame:
        return self

    def parts(self, names: Sequence[Hashable]) -> Iterable[Any]:
        return [lambda: self]


def batch_rows(columns: int) -> int:
    """How many rows of so many columns to read at once."""
    rows = max(_MOST_BATCH_CELLS // max(columns, 1), _FEWEST_BATCH_ROWS)
    return min(rows, limits.MOST_BATCH_ROWS)


def _on_batch(step: Callable[[Frame], Answer], load: Callable[[Any], Frame], part: Any) -> Answer:
    return step(load(part))
