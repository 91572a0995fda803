"""One or more files as a single table in batches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from operator import call

import polars as pl

from catsieve import limits
from catsieve.errors import ColumnError, FileError
from catsieve.inputs.batches import Batches, Frame
from catsieve.inputs.files.column_types import (
    Decisions,
    Values,
    convert_columns,
    decide,
    require_numbers,
)
from catsieve.inputs.files.content import Content, Part
from catsieve.inputs.files.options import File, Wishes
from catsieve.inputs.files.where import Where
from catsieve.inputs.packing import is_packed, unpacked
from catsieve.inputs.resident import ResidentBatches
from catsieve.inputs.text.spellings import Converter, convert, tidy
from catsieve.runtime.workers import HERE, Workers, add_up
from catsieve.runtime.writing import Scratch

_TEXT = (pl.String, pl.Categorical, pl.Enum)
_BYTES_A_CELL = 8


@dataclass(frozen=True)
class Member:
    """A file of a table. `keys` are the columns that its folders' names give, as in year=2024."""

    name: str
    content: Content
    keys: Mapping[str, str | None]

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        """The type of each column, as it is written."""
        keys = {name: pl.String() for name in self.keys if name not in self.content.schema}
        return {**self.content.schema, **keys}

    def is_untyped(self, name: str) -> bool:
        """Whether a column is text only because its format has nothing else."""
        return name in self.content.untyped or name not in self.content.schema


@dataclass(frozen=True)
class _Batch:
    """A batch, which can be read in any process."""

    source: Part
    stored: Collection[str]
    keys: Mapping[str, str | None]
    schema: Mapping[str, pl.DataType]
    first_row: int
    where: Where | None
    floats: dict[str, pl.Series]  # the columns that typing has parsed

    def as_written(self) -> pl.DataFrame:
        table = self.source.read(self.stored)
        if table.columns == list(self.schema) and table.dtypes == list(self.schema.values()):
            return table
        found = {column.name: column for column in table}
        for name in self.schema.keys() - found.keys():
            found[name] = pl.repeat(self.keys[name], table.height, dtype=pl.String, eager=True)
        return pl.DataFrame(
            {name: _as_type(found[name], kind) for name, kind in self.schema.items()}
        )

    def typed(self, converters: Mapping[str, Converter]) -> Frame:
        table = convert_columns(self.as_written(), converters, self.floats)
        table = table[self.where.rows(table)] if self.where else table
        return Frame.of_polars(table, first_row=self.first_row)

    def both(
        self, converters: Mapping[str, Converter], places: list[int], shown: pl.DataFrame | None
    ) -> tuple[pl.DataFrame, Frame]:
        written = self.as_written()
        table = convert_columns(written[:, places or [0]], converters, self.floats)
        written = written if shown is None else shown
        if self.where:
            rows = self.where.rows(table)
            written, table = written[rows], table[rows]
        return unpacked(written), Frame.of_polars(table, first_row=self.first_row)


class FileBatches(Batches):
    """Files whose columns are matched by name. Text is typed once, from all the files."""

    def __init__(
        self,
        members: Sequence[Member],
        file: File,
        wishes: Wishes,
        workers: Workers,
        scratch: Scratch,
        notes: Sequence[str] = (),
    ) -> None:
        self._members, self._file, self._wishes, self._notes = members, file, wishes, notes
        self._scratch = scratch  # the members may lie in it
        self.native, self.workers = pl.DataFrame(), workers
        first = members[0].content
        self.titles, self.no_answers, self.is_verbatim = (
            first.titles,
            first.no_answers,
            first.is_verbatim,
        )
        self.names = self._names = list(dict.fromkeys(n for one in members for n in one.schema))
        self._where = None if file.where is None else Where(file.where)
        self._floats = defaultdict[tuple[int, int], dict[str, pl.Series]](dict)  # by batch

    @cached_property
    def rows(self) -> int:  # type: ignore[override]
        return self.reduce([], _rows_of, add_up) if self._where else self._stored_rows

    @property
    def known_rows(self) -> int:
        return 0 if self._where else self._stored_rows

    @property
    def conventions(self) -> Mapping[Hashable, str]:  # type: ignore[override]
        return self._typing.conventions

    @cached_property
    def _stored_rows(self) -> int:
        return sum(part.rows for one in self._members for part in one.content.parts(1))

    @property
    def notes(self) -> list[str]:  # type: ignore[override]
        several = len(self._members) > 1
        own = [
            f"{one.name}: {note}" if several else note
            for one in self._members
            for note in one.content.notes
        ]
        return [*self._notes, *own, *self._typing.notes]

    def held(self, names: Sequence[Hashable]) -> Batches:
        if self.workers is not HERE:
            return self
        if len(parts := self.parts(names)) == 1:
            return parts[0]().described_as(self)
        return ResidentBatches(self, names) if self._may_hold(names) else self

    def _may_hold(self, names: Sequence[Hashable]) -> bool:
        size = self._stored_rows * len(names) * _BYTES_A_CELL
        return self.workers is HERE and size <= limits.most_bytes_held()

    def as_written(
        self, names: Sequence[Hashable], shown: pl.DataFrame | None = None
    ) -> Iterator[tuple[pl.DataFrame, Frame]]:
        """Each batch with every cell as it is written, and its named columns once typed.

        For a table that is one batch, `shown` may give the cells instead.
        """
        places = self._places(names)
        return (
            one.both(self._typing.converters, places, shown) for one in self._layout(self._names)
        )

    def parts(self, names: Sequence[Hashable]) -> list[Callable[[], Frame]]:
        wanted = [self._names[at] for at in self._places(names)]
        return [partial(one.typed, self._typing.converters) for one in self._layout(wanted)]

    def _places(self, names: Sequence[Hashable]) -> list[int]:
        needed = dict.fromkeys([*names, *(self._where.names if self._where else ())])
        return [self.position(name) for name in needed]

    def _layout(self, names: Sequence[str]) -> list[_Batch]:
        schema = {name: self._type_of(name) for name in names or self._names[:1]}
        sources = [(one, part) for one in self._members for part in one.content.parts(len(schema))]
        firsts = accumulate((part.rows for _, part in sources), initial=0)
        return [
            _Batch(
                part,
                _stored(one, schema),
                one.keys,
                schema,
                first,
                self._where,
                self._floats[first, part.rows],
            )
            for (one, part), first in zip(sources, firsts, strict=False)
        ]

    def _type_of(self, name: str) -> pl.DataType:
        """The type that holds a column's values in all the files."""
        kinds = {}
        for member in self._members:
            if name not in member.schema:
                raise ColumnError(
                    f"The file {member.name!r} lacks column {name!r}, which others have. "
                    "Add it to that file, or leave the column out."
                )
            kinds[member.schema[name]] = member.name
        filled = [kind for kind in kinds if kind != pl.Null] or list(kinds)
        if len(filled) == 1:
            return filled[0]
        if all(kind in _TEXT for kind in filled):
            return pl.String() if pl.String in filled else pl.Categorical()
        if all(isinstance(kind, pl.Datetime) and kind.time_zone for kind in filled):
            return pl.Datetime("us", "UTC")
        if (
            all(kind.is_numeric() for kind in filled)
            or all(map(_is_moment, filled))
            or all(kind == pl.Duration for kind in filled)
        ):
            empties = [pl.DataFrame(schema={name: kind}) for kind in filled]
            return pl.concat(empties, how="vertical_relaxed").dtypes[0]
        found = " but ".join(f"{kind} in {kinds[kind]!r}" for kind in filled[:2])
        raise FileError(f"Column {name!r} is {found}. Give it one type, or leave it out.")

    @cached_property
    def _typing(self) -> Decisions:
        wishes, first = self._wishes, self._members[0]
        names = [
            name
            for name, kind in first.schema.items()
            if first.is_untyped(name) or (kind in _TEXT and wishes.is_numeric(name))
            if all(name in member.schema for member in self._members)
        ]
        if not names:
            return Decisions({}, [], {})
        batches = self._layout(names)
        step = partial(_values_of, wishes, len(batches) > 1, self._may_hold(names))
        values = self.workers.reduce(call, [partial(step, one) for one in batches], Values.merge)
        for name in filter(wishes.is_numeric, names):
            require_numbers(values.column(name), self._file, partial(self._row_of, name))
        return decide(values, wishes, self._file, first.content.separator)

    def _row_of(self, name: str, label: str) -> int | None:
        def find(part: _Batch) -> int:
            row = convert(part.as_written()[name].cast(pl.String), tidy).index_of(label)
            return rows if row is None else part.first_row + row

        rows, calls = self._stored_rows, [partial(find, part) for part in self._layout([name])]
        row: int = self.workers.reduce(call, calls, _least)
        return row


def _rows_of(frame: Frame) -> int:
    return frame.rows


def _least(rows: list[int]) -> int:
    return min(rows)


def _stored(member: Member, names: Collection[str]) -> set[str]:
    """The columns to read from a file: at least one, so that its rows can be counted."""
    stored = member.content.schema
    return {name for name in names if name in stored} or set(list(stored)[:1])


def _is_moment(kind: pl.DataType) -> bool:
    return kind == pl.Date or (isinstance(kind, pl.Datetime) and kind.time_zone is None)


def _as_type(column: pl.Series, kind: pl.DataType) -> pl.Series:
    return column if column.dtype == kind or is_packed(column.dtype) else column.cast(kind)


def _values_of(wishes: Wishes, is_one_of_many: bool, keeps_floats: bool, batch: _Batch) -> Values:
    values = Values.of(batch.as_written(), wishes, batch.floats if keeps_floats else {})
    return Values.merge([values]) if is_one_of_many else values
