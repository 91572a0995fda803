"""What the user asked of `discretize`."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from catsieve import tuning
from catsieve.arrays import Floats
from catsieve.binning.cutting import Measure
from catsieve.binning.merging import Merges
from catsieve.counting.counts import Cells
from catsieve.measures.gains.baseline import Baseline
from catsieve.measures.gains.counting import GainCounter


@dataclass(frozen=True)
class Recipe:
    """How to bin. `cuts` and `special` are floats in the sense of `inputs.units`, by column."""

    max_bins: int = 5
    bins: int | None = None
    search: Literal["optimal", "greedy"] = "optimal"
    measure: Measure = "tau"
    min_bin_share: float = 0.0
    cuts: Mapping[Hashable, tuple[float, ...]] = field(default_factory=dict)
    special: Mapping[Hashable, tuple[float, ...]] = field(default_factory=dict)
    scales: Floats | None = None  # of the classes' errors in tau, if they are not all alike
    merge: Mapping[Hashable, Merges] = field(default_factory=dict)
    directions: Mapping[int, int] = field(default_factory=dict)  # of the event's rate; 0 is either
    event: int = 1

    @property
    def has_order(self) -> bool:
        """Whether ordered classes count as such. Other measures and weights are of each class."""
        return self.measure == "tau" and self.scales is None

    def baseline(self, source: GainCounter, cells: Cells) -> Baseline:
        """The cells as the baseline that bins have to improve on."""
        return source.baseline(
            cells, np.ones(cells.classes) if self.scales is None else self.scales
        )


def has_rare_class(totals: Floats) -> bool:
    """Whether tau would spend its cuts on the highest risks, and leave the low ones together."""
    return bool(totals.min() * len(totals) < tuning.RARE_SHARE * totals.sum())
