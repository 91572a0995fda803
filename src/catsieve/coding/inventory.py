"""The pass that learns what a table holds: each batch is tallied, and the tallies are merged."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from catsieve.arrays import Array
from catsieve.coding.census import Census, LabelCensus, merge_censuses, take_census
from catsieve.coding.reader import Reader
from catsieve.coding.schema import RowTally
from catsieve.coding.weights import WeightSums
from catsieve.errors import DataError
from catsieve.inputs.batches import Batches, Frame
from catsieve.inputs.raw import Indexed
from catsieve.inputs.series import NestedValuesError
from catsieve.inputs.text.quantities import are_ordered, telling_values


@dataclass(frozen=True)
class Finding:
    """What some batches hold in one column.

    Each batch types the column by its own values. If they disagree there is no `census`.
    `telling` are values that settle the type, unless the user has, or it is sure to be labels.
    """

    census: Census | None
    telling: Array | None = None
    nested: bool = False
    declared: bool = False


@dataclass(frozen=True)
class Inventory:
    """What some batches hold. `rows_by_batch` has the rows in use, whatever their counts."""

    rows: int
    rows_by_batch: tuple[int, ...]
    tally: RowTally
    target: Census | None
    weights: WeightSums | None
    columns: dict[Hashable, Finding]


def take_inventory(table: Batches, reader: Reader, names: Sequence[Hashable]) -> Inventory:
    """Tally the rows and the named columns, each typed as its whole would be."""
    inventory = inventory_pass(table, reader, names)
    if isinstance(table, Frame):
        return inventory
    disputed = {}
    for name, found in inventory.columns.items():
        if found.nested or (found.census and reader.is_settled(name)):
            continue
        ordered = found.telling is not None and are_ordered(found.telling, reader.text_dates)
        if not found.census or isinstance(found.census, LabelCensus) == ordered:
            disputed[name] = ordered
    if not disputed:
        return inventory
    again = inventory_pass(table, reader.settling(disputed), list(disputed)).columns
    if mixed := [name for name, found in again.items() if not found.census]:
        raise DataError(
            f"Column {mixed[0]!r} holds numbers in some parts of the table and dates or times in "
            "others. Convert it to one type."
        )
    return replace(inventory, columns=inventory.columns | again)


def inventory_pass(
    table: Batches, reader: Reader, names: Sequence[Hashable], in_full: Collection[Hashable] = ()
) -> Inventory:
    """One pass. Of a column with very many labels, only a sample is kept unless it is `in_full`."""
    step = partial(_of_batch, reader, names, in_full)
    inventory: Inventory = table.reduce(reader.needs(names), step, partial(_merge, in_full))
    return inventory


def _of_batch(
    reader: Reader, names: Sequence[Hashable], in_full: Collection[Hashable], frame: Frame
) -> Inventory:
    rows = reader.rows(frame)

    def find(name: Hashable) -> Finding:
        try:
            raw = reader.raw(frame, name)
        except NestedValuesError:
            if name in reader.request.named:
                raise
            return Finding(None, nested=True)
        breaks = reader.request.breaks.get(name, ())
        census = take_census(rows.of(reader.typed(name, raw)), rows.counts, breaks)
        declared = isinstance(raw, Indexed) and raw.declared
        if reader.is_alone:
            return Finding(census, declared=declared)
        telling = None if reader.is_settled(name) else telling_values(raw)
        return Finding(census if name in in_full else census.sampled(), telling, declared=declared)

    target = take_census(rows.target_labels(), rows.counts) if rows.target_names else None
    return Inventory(
        rows=frame.rows,
        rows_by_batch=(frame.rows if rows.used is None else int(np.count_nonzero(rows.used)),),
        tally=rows.tally,
        target=target and target.sampled(),
        weights=None if rows.weights is None else WeightSums.of(rows.weights, rows.counts),
        columns=dict(zip(names, reader.each(find, names, frame), strict=True)),
    )


def _merge(in_full: Collection[Hashable], parts: Sequence[Inventory]) -> Inventory:
    targets = [one.target for one in parts if one.target]
    target = merge_censuses(targets) if targets else None
    weights = [one.weights for one in parts if one.weights]
    return Inventory(
        rows=sum(one.rows for one in parts),
        rows_by_batch=tuple(rows for one in parts for rows in one.rows_by_batch),
        tally=sum((one.tally for one in parts), RowTally(0)),
        target=target and target.sampled(),
        weights=WeightSums.merge(weights) if weights else None,
        columns={
            name: _merge_findings([one.columns[name] for one in parts], name in in_full)
            for name in parts[0].columns
        },
    )


def _merge_findings(findings: Sequence[Finding], in_full: bool) -> Finding:
    censuses = [one.census for one in findings if one.census]
    census = merge_censuses(censuses) if len(censuses) == len(findings) else None
    telling = [one.telling for one in findings if one.telling is not None]
    return Finding(
        census if in_full or not census else census.sampled(),
        telling_values(np.concatenate(telling)) if len(telling) == len(findings) else None,
        any(one.nested for one in findings),
        any(one.declared for one in findings),
    )
