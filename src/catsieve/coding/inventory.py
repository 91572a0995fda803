"""The pass that learns what a table holds: each batch is tallied, and the tallies are merged."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from catsieve.arrays import Array
from catsieve.coding.columns.census import (
    Census,
    LabelCensus,
    NumberCensus,
    labels_of,
    merge_censuses,
    take_census,
)
from catsieve.coding.reader import Reader
from catsieve.coding.rows import Rows
from catsieve.coding.schema import RowTally
from catsieve.coding.weights import WeightSums
from catsieve.errors import DataError
from catsieve.inputs.batches import Batches, Frame
from catsieve.inputs.raw import Indexed, Listing, Raw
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
    listing: Listing | None = None

    @classmethod
    def of(cls, raw: Raw, census: Census, telling: Array | None = None) -> Finding:
        """The finding for one batch, with what the column's type declares."""
        if not isinstance(raw, Indexed):
            return cls(census, telling)
        return cls(census, telling, declared=raw.declared, listing=raw.listing)


@dataclass(frozen=True)
class Inventory:
    """What some batches hold. `rows_by_batch` has the rows in use, whatever their counts."""

    rows: int
    rows_by_batch: tuple[int, ...]
    tally: RowTally
    target: Finding | None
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
        breaks = reader.request.breaks_of(name)
        census = take_census(rows.of(reader.typed(name, raw)), rows.counts, breaks)
        if reader.is_alone:
            return Finding.of(raw, census)
        telling = None if reader.is_settled(name) else telling_values(raw)
        return Finding.of(raw, census if name in in_full else census.sampled(), telling)

    return Inventory(
        rows=frame.rows,
        rows_by_batch=(frame.rows if rows.used is None else int(np.count_nonzero(rows.used)),),
        tally=rows.tally,
        target=_of_target(reader, rows) if rows.target_names else None,
        weights=None if rows.weights is None else WeightSums.of(rows.weights, rows.counts),
        columns=dict(zip(names, reader.each(find, names, frame), strict=True)),
    )


def _of_target(reader: Reader, rows: Rows) -> Finding:
    raw = rows.all_targets[0]
    is_number = reader.may_be_quantity and raw.unit == "number"
    column = rows.of(raw) if is_number else rows.target_labels()
    return Finding.of(raw, take_census(column, rows.counts).sampled())


def _merge_targets(findings: Sequence[Finding]) -> Finding:
    merged = _merge_findings(findings, in_full=False)
    if merged.census:
        return merged
    as_labels = [
        replace(one, census=labels_of(one.census)) if isinstance(one.census, NumberCensus) else one
        for one in findings
    ]
    return _merge_findings(as_labels, in_full=False)


def _merge(in_full: Collection[Hashable], parts: Sequence[Inventory]) -> Inventory:
    targets = [one.target for one in parts if one.target]
    weights = [one.weights for one in parts if one.weights]
    return Inventory(
        rows=sum(one.rows for one in parts),
        rows_by_batch=tuple(rows for one in parts for rows in one.rows_by_batch),
        tally=sum((one.tally for one in parts), RowTally(0)),
        target=_merge_targets(targets) if targets else None,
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
        _common_listing([one for one in findings if one.census and one.census.present]),
    )


def _common_listing(findings: Sequence[Finding]) -> Listing | None:
    """The listing that all of them follow, if there is one."""
    listings = [one.listing for one in findings if one.listing]
    if not listings or len(listings) < len(findings):
        return None
    longest = max(listings, key=lambda one: len(one.labels))
    for listing in listings:
        later = iter(longest.labels)
        if listing.claim is not longest.claim or not all(one in later for one in listing.labels):
            return None
    return longest
