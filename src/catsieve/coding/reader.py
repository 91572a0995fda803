"""How each batch of a table is read: which rows are in use, and as what type each column."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from catsieve.coding.request import Request, Source, Sources
from catsieve.coding.rows import Rows, rows_in_use
from catsieve.inputs.batches import Frame
from catsieve.inputs.raw import Indexed, Numbers, Raw, as_labels, missing_rows, without_labels
from catsieve.inputs.series import raw_column
from catsieve.inputs.text.quantities import as_meant, as_ordered
from catsieve.inputs.text.words import with_words
from catsieve.runtime.threads import parallel_map, thread_count
from catsieve.runtime.workers import Answer

# Below this, Python's own work outweighs the rows', and threads only queue for the GIL.
_ROWS_WORTH_THREADS = 20_000
# In a larger table, floats are quicker to read again than they are worth keeping.
_FEW_CELLS = 2**22


@dataclass(frozen=True)
class Reader:
    """Reads any batch of one table, in any process.

    Attributes:
        is_alone: Whether the table is one batch. Then work on it is kept from pass to pass.
        file_levels: The columns whose levels a file lists, with those that it declares missing.
        text_dates: Whether the container turns dates into text.
        ordered: For columns whose type has been settled, whether they are numbers or dates.
        words: For columns of labels that are really measurements, the words among them.
        complete: Columns in which a row must have a value.
    """

    request: Request
    sources: Sources
    threads: int | None
    is_alone: bool
    file_levels: Mapping[Hashable, Collection[str]]
    text_dates: bool
    ordered: Mapping[Hashable, bool] = field(default_factory=dict)
    words: Mapping[Hashable, tuple[str, ...]] = field(default_factory=dict)
    complete: Sequence[Hashable] = ()
    _columns: dict[Hashable, Raw] = field(default_factory=dict)
    _rows: dict[int, Rows] = field(default_factory=dict)

    def settling(self, ordered: Mapping[Hashable, bool]) -> Reader:
        """A reader that takes these columns as ordered or as labels, whatever a batch suggests."""
        return replace(self, ordered={**self.ordered, **ordered})

    def grouped_by(self, groups: Source) -> Reader:
        """A reader that also reads the rows' groups."""
        sources = replace(self.sources, extras=self.sources.extras | {"groups": groups})
        return replace(self, sources=sources, _rows={})

    def is_settled(self, name: Hashable) -> bool:
        """Whether a column's type does not depend on its values."""
        request = self.request
        return name in self.ordered or name in request.numeric_names or request.is_labels(name)

    @property
    def may_be_quantity(self) -> bool:
        """Whether the target is a quantity if its values say so."""
        request, targets = self.request, self.sources.targets
        if not request.quantities or len(targets) != 1:
            return False
        name = targets[0].name
        return request.is_quantity or not (request.is_nominal(name) or name in request.orders)

    def needs(self, names: Sequence[Hashable]) -> list[Hashable]:
        """The columns to load in order to read these."""
        return list(dict.fromkeys([*names, *self.complete, *self.sources.columns]))

    def rows(self, frame: Frame) -> Rows:
        """The rows in use."""
        if rows := self._rows.get(len(self.complete)):
            return rows
        rows = rows_in_use(frame, self.sources)
        if self.complete:
            filled = np.ones(frame.rows, bool)
            for name in self.complete:
                if (absent := missing_rows(self.column(frame, name))) is not None:
                    filled &= ~absent
            rows = rows.only(filled)
        if self.is_alone:
            self._rows[len(self.complete)] = rows
        return rows

    def raw(self, frame: Frame, name: Hashable) -> Raw:
        """A column on all rows, which may not be typed yet."""
        if column := self._columns.get(name):
            return column
        column = raw_column(name, frame.series(frame.position(name)))
        absent = self.file_levels.get(name, ()) if self.request.drops_no_answers else ()
        column = without_labels(column, absent)
        if (
            self.is_alone
            and isinstance(column, Numbers)
            and frame.rows * len(frame.names) <= _FEW_CELLS
        ):
            self._columns[name] = column
        return column

    def typed(self, name: Hashable, column: Raw) -> Raw:
        """A column as labels or as ordered values: as settled, or else as it seems meant."""
        if not self.is_settled(name):
            column = as_meant(column, self.text_dates)
        elif self.ordered.get(name, name in self.request.numeric_names):
            column = as_ordered(name, column)
        else:
            column = as_labels(column)
        if self.is_alone and isinstance(column, Indexed):
            self._columns[name] = column
        return column

    def column(self, frame: Frame, name: Hashable) -> Raw:
        """A typed column on all rows."""
        column = self._columns.get(name) or self.typed(name, self.raw(frame, name))
        return with_words(column, self.words[name]) if name in self.words else column

    def each(
        self, step: Callable[[Any], Answer], columns: Sequence[Any], frame: Frame
    ) -> list[Answer]:
        """A step for each of some columns of a batch, on threads if that pays."""
        threads = thread_count(self.threads) if frame.rows >= _ROWS_WORTH_THREADS else 1
        return parallel_map(step, columns, threads)
