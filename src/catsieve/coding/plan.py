"""Deciding once, from the whole table, how each of its batches is to be coded."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from catsieve.arrays import code_type
from catsieve.coding.columns.census import LabelCensus
from catsieve.coding.columns.roles import (
    is_named_as_unit,
)
from catsieve.coding.encoder import Encoder
from catsieve.coding.inventory import Inventory, take_inventory
from catsieve.coding.notes import lookalike_notes, no_class_notes, word_notes
from catsieve.coding.outcome import outcome_of, spells_amounts
from catsieve.coding.predictors import Predictors, code_matrix, decide_predictors
from catsieve.coding.reader import Reader
from catsieve.coding.request import Request
from catsieve.coding.schema import Schema
from catsieve.coding.target import missing_markers
from catsieve.errors import DataError
from catsieve.inputs.batches import Batches, Frame
from catsieve.inputs.series import library_of
from catsieve.limits import (
    check_columns,
    check_room,
    check_rows,
)
from catsieve.runtime.workers import HERE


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

    columns = code_matrix(table, reader, names) if isinstance(table, Frame) else None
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
        columns, reader = decide_predictors(table, reader, inventory)
    gappy = request.missing == "drop" and _with_missing(columns)
    if gappy:
        reader, set_aside = replace(reader, complete=gappy), columns.set_aside
        inventory = take_inventory(table, reader, columns.names)
        if not inventory.tally.used:
            raise DataError(
                "No rows are left: every row has a missing value. "
                "Keep missing as a level, or use fewer columns."
            )
        columns, reader = decide_predictors(table, reader, inventory)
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


def _finest(columns: Predictors, inventory: Inventory) -> tuple[Hashable] | None:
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


def _with_missing(columns: Predictors) -> list[Hashable]:
    pairs = zip(columns.names, columns.codings, strict=True)
    return [name for name, coding in pairs if coding.has_missing]
