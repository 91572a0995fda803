"""Deciding once, from the whole table, how each of its batches is to be coded."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from catsieve.arrays import code_type
from catsieve.coding.columns.census import Census, LabelCensus, numbers_beside, take_census
from catsieve.coding.columns.codes import (
    MOST_INTEGER_CODES,
    Coding,
    Nominal,
    Ordered,
    coding_from,
    encode,
)
from catsieve.coding.columns.matrix import SmallIntegers
from catsieve.coding.columns.roles import (
    FEWEST_ROWS_TO_TELL,
    is_named_as_unit,
    numbers_listed_rows,
    reason_to_set_aside,
)
from catsieve.coding.inventory import Inventory, inventory_pass, take_inventory
from catsieve.coding.notes import lookalike_notes, no_class_notes, word_notes
from catsieve.coding.order import scale_of
from catsieve.coding.outcome import Outcome, outcome_of, spells_amounts
from catsieve.coding.reader import Reader
from catsieve.coding.request import Request
from catsieve.coding.rows import Rows, row_hashes
from catsieve.coding.schema import CodedRows, Schema
from catsieve.coding.target import missing_markers
from catsieve.coding.weights import WeightSums
from catsieve.errors import DataError
from catsieve.inputs.batches import Batches, Frame
from catsieve.inputs.raw import Listing, as_floats, as_labels, from_integers
from catsieve.inputs.series import library_of
from catsieve.inputs.text.words import may_hold_words, words_among
from catsieve.limits import (
    MOST_LABELS_IN_BATCHES,
    check_columns,
    check_limit,
    check_room,
    check_rows,
)
from catsieve.runtime.memory import empty_column, owned
from catsieve.runtime.threads import thread_count
from catsieve.runtime.workers import HERE

_NESTED = "nested: it holds lists or records"


@dataclass(frozen=True)
class Encoder:
    """Codes any batch of one table, in any process.

    `finest` holds the name of the measurement whose exact values give the rows' fingerprints.
    """

    reader: Reader
    names: Sequence[Hashable]
    codings: Sequence[Coding]
    outcome: Outcome
    weights: WeightSums | None
    finest: tuple[Hashable] | None

    def __call__(self, frame: Frame) -> CodedRows:
        reader = self.reader
        rows = reader.rows(frame)

        def code(at: int) -> Any:
            column = rows.of(reader.column(frame, self.names[at]))
            codes = encode(column, self.codings[at], empty_column)
            return codes if reader.request.borrow else owned(codes)

        exact = (
            None if self.finest is None else row_hashes(rows.of(reader.column(frame, *self.finest)))
        )
        weights = rows.weights
        return CodedRows(
            columns=reader.each(code, range(len(self.names)), frame),
            weights=None if weights is None or not self.weights else self.weights.scaled(weights),
            counts=rows.counts,
            fingerprints=exact,
            **self.target(rows, frame),
            **rows.design(frame),
        )

    def target(self, rows: Rows, frame: Frame) -> dict[str, Any]:
        """The "classes" of the rows in use, and the "values" of a quantity."""
        coding = self.outcome.coding
        if self.outcome.kind == "quantity":
            values = rows.among(as_floats(rows.all_targets[0]))
            return {"classes": coding.codes_of(values), "values": values}
        if rows.target_names:
            return {"classes": encode(rows.target_labels(), coding)}
        return {"classes": rows.among(np.zeros(frame.rows, np.uint8))}


@dataclass(frozen=True)
class Plan:
    """What the coded table will be. `rows_by_batch` has the number of coded rows of each batch.

    `spare` are the columns that were left out, but whose names say that they may mark groups.
    """

    schema: Schema
    rows_by_batch: Sequence[int]
    table: Batches
    encoder: Encoder
    inventory: Inventory
    spare: Sequence[Hashable]
    matrix: Any = None  # the columns, if they were coded while being tallied

    @property
    def bytes_a_row(self) -> int:
        """The size of a coded row. Weights and counts come with their products."""
        codes = sum(code_type(size).itemsize for size in self.schema.sizes.tolist())
        values = 8 * (self.schema.kind == "quantity")
        return codes + values + 16 * len(self.encoder.reader.sources.extras)

    def coded(self) -> Any:
        """The CodedRows of each batch, as the table's workers hand them over."""
        coded = self.table.map(self.encoder.reader.needs(self.encoder.names), self.encoder)
        if self.matrix is None:
            return coded
        return [replace(rows, columns=self.matrix) for rows in coded]


@dataclass(frozen=True)
class _Columns:
    names: Sequence[Hashable]
    codings: Sequence[Coding]
    set_aside: dict[Hashable, str]
    matrix: Any = None


def plan_coding(table: Batches, request: Request) -> Plan:
    """Choose the rows, and decide each column's role and codes."""
    check_columns(len(table.names))
    if not table.names or (isinstance(table, Frame) and not table.rows):
        raise _empty(table)
    sources = request.sources(table)
    names, opened = request.predictors(table, sources), table
    spare = _spare(table, request, [*names, *sources.taken])
    if isinstance(table, Frame):
        check_rows(table.rows)
    else:
        if table.workers is HERE:
            check_room(table.known_rows, len(names))
        table = table.held([*names, *sources.columns, *spare])
    # Dask runs a batch on each of its threads.
    threads = request.threads if table.workers is HERE else 1
    reader = Reader(
        request,
        sources,
        threads,
        isinstance(table, Frame),
        dict(opened.no_answers),
        library_of(opened.native) == "dask",
    )

    columns = _code_matrix(table, reader, names) if isinstance(table, Frame) else None
    inventory = take_inventory(table, reader, [] if columns else names)
    if not inventory.rows:
        raise _empty(table)
    if not inventory.tally.used:
        raise DataError("No rows are left: each lacks a target or has a weight of 0.")
    if markers := _missing_classes(inventory, reader):
        return plan_coding(opened, replace(request, no_class=markers))
    if spells_amounts(inventory.target, reader):
        return plan_coding(opened, replace(request, target_as_numbers=True))
    if inventory.weights:
        inventory.weights.check_range()
    if not columns:
        columns, reader = _decide(table, reader, inventory)
    gappy = request.missing == "drop" and _with_missing(columns)
    if gappy:
        reader, set_aside = replace(reader, complete=gappy), columns.set_aside
        inventory = take_inventory(table, reader, columns.names)
        if not inventory.tally.used:
            raise DataError(
                "No rows are left: every row has a missing value. "
                "Keep missing as a level, or use fewer columns."
            )
        columns, reader = _decide(table, reader, inventory)
        columns.set_aside.update(set_aside)

    target = [source.name for source in sources.targets]
    outcome = outcome_of(inventory.target, reader)
    weights = inventory.weights if inventory.weights and inventory.weights.vary else None
    schema = Schema(
        names=columns.names,
        codings=columns.codings,
        target=target,
        classes=outcome.classes,
        set_aside=columns.set_aside,
        rows=inventory.tally,
        weighted=weights is not None,
        titles=dict(table.titles),
        notes=[
            *table.notes,
            *no_class_notes(request),
            *outcome.notes,
            *lookalike_notes(target, outcome.coding, columns.names, columns.codings),
            *word_notes(reader),
        ],
        conventions=dict(opened.conventions),
        design=sources.design,
        kind=outcome.kind,
        extent=outcome.extent,
    )
    uncoded = columns.names if columns.matrix is None else []
    encoder = Encoder(
        reader,
        uncoded,
        columns.codings,
        outcome,
        weights,
        _finest(columns, inventory) if request.seeks_groups else None,
    )
    return Plan(schema, inventory.rows_by_batch, table, encoder, inventory, spare, columns.matrix)


def _spare(table: Batches, request: Request, used: Sequence[Hashable]) -> list[Hashable]:
    if not request.seeks_groups or len(used) == len(table.names):
        return []
    return sorted(filter(is_named_as_unit, set(table.names) - set(used)), key=str)


def _finest(columns: _Columns, inventory: Inventory) -> tuple[Hashable] | None:
    """The column with most values, of those whose codes do not tell all their values apart."""
    if columns.matrix is not None:
        return None
    values = {
        name: census.distinct
        for name, coding in zip(columns.names, columns.codings, strict=True)
        if (census := inventory.columns[name].census) and census.distinct > coding.size
    }
    return (max(values, key=values.__getitem__),) if values else None


def _empty(table: Batches) -> DataError:
    lacking = "rows" if table.names else "columns"
    return DataError(f"The table is empty: it has no {lacking}. Check the file or the filter.")


def _missing_classes(inventory: Inventory, reader: Reader) -> list[str]:
    targets, census = reader.sources.targets, inventory.target and inventory.target.census
    if len(targets) != 1 or reader.request.is_labels(targets[0].name):
        return []
    return missing_markers(census.levels) if isinstance(census, LabelCensus) else []


def _with_missing(columns: _Columns) -> list[Hashable]:
    pairs = zip(columns.names, columns.codings, strict=True)
    return [name for name, coding in pairs if coding.has_missing]


def _decide(table: Batches, reader: Reader, inventory: Inventory) -> tuple[_Columns, Reader]:
    """The columns of use with their codings, and a reader that types them to match."""
    request = reader.request
    useful, set_aside = {}, {}
    worded = _measurements_with_words(table, reader, inventory)
    for name, found in inventory.columns.items():
        if name in worded:
            found = replace(found, census=worded[name][1])
        if not found.census:
            set_aside[name] = _NESTED
        elif reason := _reason(name, found.census, request) or _numbers_counts(
            name, found.census, request, inventory
        ):
            set_aside[name] = reason
        else:
            useful[name] = found.census
    words = {name: worded[name][0] for name in worded if name in useful}
    ordered = {
        name: not (isinstance(one, LabelCensus) or name in words) for name, one in useful.items()
    }
    reader = replace(reader.settling(ordered), words=words)
    sampled = [
        name for name, one in useful.items() if isinstance(one, LabelCensus) and one.halvings
    ]
    for name in sampled:
        what, advice = f"labels, roughly, in column {name!r}", "Leave it out, or group them first."
        check_limit(useful[name].distinct, MOST_LABELS_IN_BATCHES, what, advice)
    if sampled:
        again = inventory_pass(table, reader, sampled, in_full=sampled).columns
        useful |= {name: found.census for name, found in again.items() if found.census}
    codings = [_coding(name, census, request) for name, census in useful.items()]
    codings = [
        _in_order(name, one, inventory.columns[name].listing, reader)
        for name, one in zip(useful, codings, strict=True)
    ]
    return _Columns(list(useful), codings, set_aside), reader


def _in_order(name: Hashable, coding: Coding, listing: Listing | None, reader: Reader) -> Coding:
    """A coding, with what is known of the column's order besides its values."""
    if isinstance(coding, Nominal):
        levels, file_missing = coding.levels.tolist(), reader.file_levels.get(name)
        scale = scale_of(name, levels, listing, reader.request, file_missing)
        return scale.coding(coding.has_missing) if scale else coding
    if name in reader.request.orders:
        coding = replace(coding, may_be_codes=False, is_scale=True)
    return coding.after(reader.words[name]) if name in reader.words else coding


def _measurements_with_words(
    table: Batches, reader: Reader, inventory: Inventory
) -> dict[Hashable, tuple[tuple[str, ...], Census]]:
    """For labels that are many numbers and a few words: the words, and the numbers' census."""
    worded = {}
    for name, found in inventory.columns.items():
        census = found.census
        if not isinstance(census, LabelCensus) or found.declared or reader.request.is_labels(name):
            continue
        if not MOST_INTEGER_CODES < census.distinct <= MOST_LABELS_IN_BATCHES or not may_hold_words(
            census.levels
        ):
            continue
        if census.halvings:  # the sample may lack the words
            census = (
                inventory_pass(table, reader.settling({name: False}), [name], [name])
                .columns[name]
                .census
            )
        if isinstance(census, LabelCensus) and (words := words_among(census.levels)):
            numbers = numbers_beside(words, census, reader.request.breaks_of(name))
            if numbers.distinct > MOST_INTEGER_CODES:
                worded[name] = words, numbers
    return worded


def _reason(name: Hashable, census: Census, request: Request) -> str | None:
    if name in request.named:
        return None
    return reason_to_set_aside(name, census, request.keep_identifiers)


def _numbers_counts(
    name: Hashable, census: Census, request: Request, inventory: Inventory
) -> str | None:
    if request.counts is None or request.keep_identifiers or name in request.named:
        return None
    return numbers_listed_rows(name, census, sum(inventory.rows_by_batch), inventory.rows)


def _coding(name: Hashable, census: Census, request: Request) -> Nominal | Ordered:
    is_exact = census.distinct <= request.exact_up_to
    resolution = request.exact_up_to if is_exact else request.resolution
    return coding_from(census, resolution, request.breaks_of(name))


def _code_matrix(frame: Frame, reader: Reader, names: Sequence[Hashable]) -> _Columns | None:
    """Code a plain matrix of small integers, with one decision for each set of values."""
    request, rows = reader.request, reader.rows(frame)
    typed = [*request.numeric_names, *request.orders]
    typed += [] if request.nominal_names == "all" else request.nominal_names
    declared = any(name in frame for name in typed)
    if declared or request.named or rows.used is not None or frame.rows < 4 * FEWEST_ROWS_TO_TELL:
        return None
    matrix = SmallIntegers.of(frame.native, names, thread_count(request.threads))
    if matrix is None:
        return None

    def decide(at: int) -> Coding | str:
        column = from_integers(matrix.columns[at])
        census = take_census(as_labels(column) if request.is_nominal(at) else column, rows.counts)
        return _reason(names[at], census, request) or _coding(names[at], census, request)

    outcomes = matrix.by_values(decide)
    set_aside = {names[at]: one for at, one in enumerate(outcomes) if isinstance(one, str)}
    codings = [one for one in outcomes if not isinstance(one, str)]
    codes = matrix.ranks(may_borrow=request.borrow)
    if set_aside:
        codes = codes[[name not in set_aside for name in names]]
        names = [name for name in names if name not in set_aside]
    return _Columns(names, codings, set_aside, codes)
