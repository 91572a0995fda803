"""Segments applied to new rows, wherever they are."""

from typing import Any

from catsieve.api.modelling.rows.new_rows import NewRows, in_blocks
from catsieve.api.modelling.rows.partitions import map_partitions
from catsieve.arrays import Array
from catsieve.inputs.lazy import DaskBatches
from catsieve.model.predictor import likeliest
from catsieve.model.segments import Segmentation, locate


class Assigning(NewRows):
    """All that placing rows needs, and so all that travels to a cluster's workers."""

    unseen_fate = "goes the way that most rows went"

    def __init__(self, found: Segmentation) -> None:
        self.found, self.bins, self.dates = found, found.bins, {}

    def probabilities(self, data: Any) -> Any:
        """The class shares of each row's segment."""
        self._need_classes("predict_proba")
        return self.values(data, self.found.means)

    def predictions(self, data: Any) -> Any:
        """The most likely class, or the mean, of each row's segment."""
        means = self.found.means
        values = self._class_array()[likeliest(means)] if self.bins.classes else means[:, 0]
        return self.values(data, values, "prediction")

    def values(self, data: Any, by_segment: Array, name: str | None = None) -> Any:
        """Each row's entry of `by_segment`. For Dask they are a series if they have a name."""
        table = self.open(data)
        if not isinstance(table, DaskBatches):
            bins = self.checked_bins(table)
            return in_blocks(lambda some: by_segment[locate(self.found.tree, some)], bins)
        import pandas as pd

        def on_partition(part: Any, _: int) -> Any:
            values = self.values(part, by_segment)
            if name is None:
                return pd.DataFrame(values)
            return pd.Series(values, part.index, values.dtype, name)

        mapped = map_partitions(table, self.features, on_partition)
        return mapped if name else mapped.to_dask_array()
