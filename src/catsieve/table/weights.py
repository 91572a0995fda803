"""The two kinds of weight, read and checked."""

from collections.abc import Hashable

import numpy as np

from catsieve.arrays import Flags, Floats
from catsieve.errors import DataError
from catsieve.table.meaning import as_ordered
from catsieve.table.raw import Raw, as_floats


def read_weights(name: Hashable, column: Raw, used: Flags, *, whole: bool) -> Floats:
    """Sampling weights or, if `whole`, counts. Only the `used` rows need a valid one."""
    ordered = as_ordered(name, column)
    if ordered.unit != "number":
        raise DataError(f"Column {name!r} holds dates or times, which cannot be weights.")
    weights = as_floats(ordered)
    valid = np.isfinite(weights) & (weights >= 0)
    if whole:
        valid &= np.floor(weights) == weights
    valid |= ~used
    if valid.all():
        return weights
    row = int(np.argmin(valid))
    found = "no value" if np.isnan(weights[row]) else f"{weights[row]:g}"
    rule = (
        "Counts must be whole numbers, 0 or more; pass sampling weights as weights instead."
        if whole
        else "Weights must be finite numbers, 0 or more; a weight of 0 leaves the row out."
    )
    raise DataError(f"Column {name!r} has {found} in row {row + 1} (position {row}). {rule}")
