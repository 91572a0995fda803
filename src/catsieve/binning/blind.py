"""Bins for many-valued numbers, chosen without the target so that inference stays valid."""

from collections.abc import Iterable

import numpy as np

from catsieve.coding.columns.codes import MOST_INTEGER_CODES, Coding, Ordered, even_bins
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Tables, View

MOST_BINS = 10
_ROWS_A_BIN = 5


def blind_views(counter: Counter) -> dict[int, View]:
    """A view with bins of about equal weight, for each column that has too many numbers."""
    schema = counter.schema
    rows = schema.rows.used
    many = {coding for coding in set(schema.codings) if _is_many_valued(coding, rows)}
    if not many:
        return {}
    bins = min(max(rows // _ROWS_A_BIN, 2), MOST_BINS)

    def bin_columns(tables: Tables) -> list[View]:
        return [_even_view(one, schema.codings[one.columns[0]], bins) for one in tables.each()]

    columns = np.flatnonzero([coding in many for coding in schema.codings])
    batches = counter.scan(counter.root, columns, bin_columns)
    return {view.column: view for batch in batches for view in batch}


def views_of(counter: Counter, columns: Iterable[int], binned: dict[int, View]) -> list[View]:
    """Each column in its bins if it has any, or else as it is."""
    sizes = counter.schema.sizes.tolist()
    return [binned.get(column) or View(column, sizes[column]) for column in columns]


def _is_many_valued(coding: Coding, rows: int) -> bool:
    if not isinstance(coding, Ordered) or coding.may_be_codes:
        return False
    return len(coding.low) > min(max(rows // _ROWS_A_BIN, MOST_BINS), MOST_INTEGER_CODES)


def _even_view(table: Tables, coding: Coding, bins: int) -> View:
    weights = np.bincount(table.level, table.weight, coding.size).astype(np.float64)
    words = len(coding.words) if isinstance(coding, Ordered) else 0
    runs = even_bins(weights[words : coding.size - coding.has_missing], bins)
    lookup = np.append(np.arange(words), words + runs)
    if coding.has_missing:
        lookup = np.append(lookup, lookup[-1] + 1)
    return View(int(table.columns[0]), int(lookup[-1]) + 1, lookup.astype(np.uint8))
