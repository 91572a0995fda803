"""Applying a fitted model to a Dask table, a partition at a time and only when computed."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from catsieve.inputs.lazy import DaskBatches


def map_partitions(
    table: DaskBatches, names: Sequence[Hashable], apply: Callable[[Any, int], Any]
) -> Any:
    """The Dask table or series of `apply(partition, its number)`, given the named columns."""
    for name in names:
        table.position(name)
    wanted = table.native[list(names) or table.names[:1]]

    def on_partition(partition: Any, partition_info: dict[str, Any]) -> Any:
        return apply(partition, partition_info["number"])

    return wanted.map_partitions(on_partition, meta=apply(wanted._meta, 0))
