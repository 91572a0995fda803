"""Many rows a part at a time: blocks of an array, or the partitions of a Dask table."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from catsieve.arrays import Array, Codes
from catsieve.inputs.lazy import DaskBatches

_ROWS_IN_A_BLOCK = 2**18


def in_blocks(step: Callable[[Codes], Array], bins: Codes) -> Array:
    """What `step` gives for each row of bins, with its working arrays kept within the cache."""
    first = step(bins[:_ROWS_IN_A_BLOCK])
    if len(first) == len(bins):
        return first
    whole = np.empty_like(first, shape=(len(bins), *first.shape[1:]))
    whole[:_ROWS_IN_A_BLOCK] = first
    for start in range(_ROWS_IN_A_BLOCK, len(bins), _ROWS_IN_A_BLOCK):
        whole[start : start + _ROWS_IN_A_BLOCK] = step(bins[start : start + _ROWS_IN_A_BLOCK])
    return whole


def map_partitions(
    table: DaskBatches, names: Sequence[Hashable], apply: Callable[[Any, int], Any]
) -> Any:
    """The Dask table or series of `apply(partition, its number)`, given the named columns.

    Nothing is read until it is computed.
    """
    for name in names:
        table.position(name)
    wanted = table.native[list(names) or table.names[:1]]

    def on_partition(partition: Any, partition_info: dict[str, Any]) -> Any:
        return apply(partition, partition_info["number"])

    return wanted.map_partitions(on_partition, meta=apply(wanted._meta, 0))
