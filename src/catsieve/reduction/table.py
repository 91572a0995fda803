"""A table as reducts see it: every value a label, and no column that merely names the rows."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

from catsieve.arrays import Floats
from catsieve.coding.request import Request, TableKeywords, name_list
from catsieve.coding.roles import FEWEST_ROWS_TO_TELL
from catsieve.coding.schema import Schema
from catsieve.counting.counter import Counter
from catsieve.counting.local import LocalCounter
from catsieve.counting.opening import open_counter
from catsieve.errors import ColumnError
from catsieve.inputs.frames import open_batches
from catsieve.reduction.counting.local import LocalPatterns
from catsieve.reduction.counting.seam import Patterns

# A column with this many values for each row explains any target, and so says nothing of this one.
_MOST_VALUES_PER_ROW = 0.9


@dataclass(frozen=True)
class ReductTable:
    """What the searches need of a table."""

    schema: Schema
    patterns: Patterns
    class_totals: Floats

    def names(self, columns: Iterable[int]) -> list[Hashable]:
        """The names of some columns."""
        return [self.schema.names[column] for column in columns]


def open_table(
    data: Any, target: Any, keywords: TableKeywords, required: Sequence[Hashable] = ()
) -> ReductTable:
    """Code a table and group its rows. The `required` columns are never set aside."""
    asked = Request(target=target, **keywords)
    if isinstance(data, str | PathLike):
        # A file is typed as for any other function, so that 1.0 is 1 and NA among numbers missing.
        data = open_batches(data, nominal=asked.nominal_names, numeric=asked.numeric_names)
    request = replace(
        asked, nominal="all", numeric=None, keep_identifiers=target is None, exact=True
    )
    counter = open_counter(data, request)
    uncoded = [name for name in required if name not in counter.schema.positions]
    if barred := [name for name in uncoded if name not in counter.schema.set_aside]:
        raise ColumnError(
            f"Column {barred[0]!r} cannot be in a reduct: it is absent or left out, or it is the "
            "target, the weights or the counts. Check the name, or take it out of the features."
        )
    request = replace(request, required=required)
    if uncoded:
        counter = open_counter(data, request)
    if too_fine := _nearly_all_different(counter.schema, request):
        request = replace(request, exclude=[*name_list(request.exclude), *too_fine])
        counter = open_counter(data, request)
    schema = replace(counter.schema, set_aside=counter.schema.set_aside | too_fine)
    return ReductTable(schema, _group_rows(counter), counter.root.weight)


def _group_rows(counter: Counter) -> Patterns:
    if isinstance(counter, LocalCounter):
        return LocalPatterns(counter)
    from catsieve.counting.distributed import DistributedCounter
    from catsieve.reduction.counting.distributed import DistributedPatterns

    assert isinstance(counter, DistributedCounter)
    return DistributedPatterns(counter)


def _nearly_all_different(schema: Schema, request: Request) -> dict[Hashable, str]:
    """The reason to set aside each measurement that repeats too often to pass for an identifier."""
    rows = schema.rows.used
    if request.keep_identifiers or rows < FEWEST_ROWS_TO_TELL:
        return {}
    return {
        name: f"nearly all different: {size:,} values in {rows:,} rows"
        for name, size in zip(schema.names, schema.sizes.tolist(), strict=True)
        if size >= _MOST_VALUES_PER_ROW * rows and name not in request.named
    }
