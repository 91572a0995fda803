"""A table as reducts see it: every value a label, and no column that merely names the rows."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from catsieve.arrays import Floats, objects
from catsieve.binning.rules import Cuts
from catsieve.coding.columns.codes import Nominal, Ordered
from catsieve.coding.columns.roles import FEWEST_ROWS_TO_TELL
from catsieve.coding.request import Request, name_list
from catsieve.coding.schema import Schema
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View
from catsieve.counting.local import LocalCounter
from catsieve.counting.opening import open_counter
from catsieve.counting.piece import Piece
from catsieve.errors import ColumnError
from catsieve.inputs.batches import Batches
from catsieve.inputs.frames import open_batches
from catsieve.reduction import measurements
from catsieve.reduction.counting.local import LocalPatterns
from catsieve.reduction.counting.seam import Patterns
from catsieve.reduction.measurements import RoughCuts

# A column with this many values for each row explains any target, and so says nothing of this one.
_MOST_VALUES_PER_ROW = 0.9

_NO_CUT = "nearly all different, and no cut of it beats chance"


@dataclass(frozen=True)
class ReductTable:
    """What the searches need of a table. Columns in `cuts` have their bins as labels."""

    schema: Schema
    patterns: Patterns
    class_totals: Floats
    cuts: dict[int, Cuts]

    def names(self, columns: Iterable[int]) -> list[Hashable]:
        """The names of some columns."""
        return [self.schema.names[column] for column in columns]


def open_table(
    data: Any, target: Any, keywords: Mapping[str, Any], required: Sequence[Hashable] = ()
) -> ReductTable:
    """Code a table and group its rows. The `required` columns are never set aside."""
    asked = Request(target=target, keep_identifiers=target is None, exact=True, **keywords)
    # A file is typed as for any other function, so that 1.0 is 1 and NA among numbers missing.
    table = open_batches(data, nominal=asked.nominal_names, numeric=asked.numeric_names)
    request = replace(asked, nominal="all", numeric=None)
    rough: dict[Hashable, RoughCuts] = {}
    aside: dict[Hashable, str] = {}
    counter = open_counter(table, request if target is None else asked)
    if any(isinstance(coding, Ordered) for coding in counter.schema.codings):
        rough, uncut = _cut_measurements(table, counter, asked)
        aside = {name: _NO_CUT for name in uncut if name not in required}
        breaks = {name: measurements.breaks_for(table, name, one) for name, one in rough.items()}
        worded = [name for name, one in rough.items() if one.cuts.words]
        numeric = [name for name in rough if name not in worded]
        request = replace(_without(request, aside), numeric=numeric, inferred=worded, breaks=breaks)
        del counter
        counter = open_counter(table, request)

    uncoded = [name for name in required if name not in counter.schema.positions]
    if barred := [name for name in uncoded if name not in counter.schema.set_aside]:
        raise ColumnError(
            f"Column {barred[0]!r} cannot be in a reduct: it is absent or left out, or it is the "
            "target, the weights or the counts. Check the name, or take it out of the features."
        )
    request = replace(request, required=required)
    if uncoded:
        counter = open_counter(table, request)
    if too_fine := _nearly_all_different(counter.schema, request):
        counter = open_counter(table, _without(request, too_fine))

    places = {counter.schema.positions.get(name): one for name, one in rough.items()}
    cuts = {
        column: measurements.sharpened(counter, column, one)
        for column, one in places.items()
        if column is not None
    }
    counter = _in_bins(counter, cuts) if cuts else counter
    schema = replace(counter.schema, set_aside=counter.schema.set_aside | aside | too_fine)
    return ReductTable(schema, _group_rows(counter), counter.root.weight, cuts)


def _without(request: Request, names: Iterable[Hashable]) -> Request:
    return replace(request, exclude=[*name_list(request.exclude), *names])


def _cut_measurements(
    table: Batches, counter: Counter, request: Request
) -> tuple[dict[Hashable, RoughCuts], list[Hashable]]:
    """The cuts of the numbers that are too fine to use as they are, and those that have none."""
    schema = counter.schema
    numbers = [
        column
        for column, coding in enumerate(schema.codings)
        if isinstance(coding, Ordered)
        and _may_be_too_fine(coding, schema.rows.used)
        and schema.names[column] not in request.named
    ]
    ratios = measurements.values_per_row(table, counter, numbers) if numbers else []
    fine = [
        one for one, ratio in zip(numbers, ratios, strict=True) if ratio >= _MOST_VALUES_PER_ROW
    ]
    rough = measurements.rough_cuts(counter, fine) if fine else {}
    return rough, [schema.names[one] for one in fine if schema.names[one] not in rough]


def _may_be_too_fine(coding: Ordered, rows: int) -> bool:
    """Whether its codes leave that open, so that its values must be counted."""
    is_known = not coding.has_missing and bool((coding.low == coding.high).all())
    fewest = _MOST_VALUES_PER_ROW * (rows if is_known else FEWEST_ROWS_TO_TELL)
    return rows >= FEWEST_ROWS_TO_TELL and len(coding.low) >= fewest


def _nearly_all_different(schema: Schema, request: Request) -> dict[Hashable, str]:
    """The reason to set aside each label that repeats too often to pass for an identifier."""
    rows = schema.rows.used
    if request.keep_identifiers or rows < FEWEST_ROWS_TO_TELL:
        return {}
    return {
        name: f"nearly all different: {size:,} values in {rows:,} rows"
        for name, size in zip(schema.names, schema.sizes.tolist(), strict=True)
        if size >= _MOST_VALUES_PER_ROW * rows
        and name not in request.named
        and name not in request.numeric_names
        and name not in request.inferred
    }


def _in_bins(counter: Counter, cuts: dict[int, Cuts]) -> Counter:
    """The counter whose cut columns have their bins as labels."""
    codings = list(counter.schema.codings)
    views = [counter.view(column) for column in range(len(codings))]
    for column, rule in cuts.items():
        coding = codings[column]
        assert isinstance(coding, Ordered)
        lookup = rule.bins_of(np.append(coding.high, [np.nan] * coding.has_missing))
        codings[column] = Nominal(objects(rule.labels()[: rule.size]), coding.has_missing)
        views[column] = View(column, codings[column].size, lookup)
    schema = replace(counter.schema, codings=codings)
    if isinstance(counter, LocalCounter):
        return LocalCounter(schema, counter.piece.seen_through(views), counter.threads)
    from catsieve.counting.distributed import DistributedCounter

    assert isinstance(counter, DistributedCounter)
    pieces = counter.workers.keep(counter.each(partial(Piece.seen_through, views=views)))
    return DistributedCounter(schema, counter.workers, pieces, counter.lengths, counter.threads)


def _group_rows(counter: Counter) -> Patterns:
    if isinstance(counter, LocalCounter):
        return LocalPatterns(counter)
    from catsieve.counting.distributed import DistributedCounter
    from catsieve.reduction.counting.distributed import DistributedPatterns

    assert isinstance(counter, DistributedCounter)
    return DistributedPatterns(counter)
