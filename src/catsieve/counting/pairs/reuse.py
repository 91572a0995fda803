"""Tables that follow from the counts of all pairs, without another pass over the rows."""

from collections.abc import Sequence

import numpy as np

from catsieve.arrays import Floats, Ints, sum_rows
from catsieve.counting.counts import Cells, Tables, View, occupied


class PairCounts:
    """What `Counter.cross` found for some views of rows without sampling weights.

    A view that keeps all its codes apart says all that its column does.
    """

    def __init__(self, views: Sequence[View], counts: Floats) -> None:
        self._counts = counts
        starts = np.cumsum([0, *(view.size for view in views)])
        self._places = {
            view.column: start + view.bin_of_each_code()
            for view, start in zip(views, starts, strict=False)
            if not view.merges_codes
        }

    def tables(self, cells: Cells, columns: Ints) -> Tables | None:
        """What a scan would count, if the cells are those of one view and all is known."""
        wanted = [*(view.column for view in cells.views), *columns.tolist()]
        if len(cells.views) != 1 or not len(columns) or not set(wanted) <= self._places.keys():
            return None
        [view], states = cells.views, cells.states
        own, *others = (self._places[column] for column in wanted)
        by_code = self._counts[np.ix_(own, np.concatenate(others))]
        by_bin = sum_rows(view.bin_of_each_code(), by_code.reshape(len(own), -1))
        by_bin = by_bin.reshape(-1, *by_code.shape[1:])
        dense = np.zeros((by_code.shape[1], len(states) + 1))
        dense[:, :-1] = by_bin[cells.keys[states.cell, 0], :, states.klass].T
        sizes = np.array([len(places) for places in others])
        return occupied(columns, sizes, states, dense, dense, dense.size)
