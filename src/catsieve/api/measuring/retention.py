"""The share of an association that some of its predictors retain."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from catsieve.api.result import Result
from catsieve.api.wording import counted, design_note, listed
from catsieve.coding.schema import Design
from catsieve.report.document import Document

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Retention(Result):
    """The share of tau retained in the sample, with its mean and percentiles over resamples.

    `resamples` counts those that had any tau to retain.
    """

    by: list[Hashable]
    subset: list[Hashable]
    share: float
    mean: float
    low: float
    high: float
    level: float
    resamples: int
    notes: Sequence[str]
    design: Design

    def to_frame(self) -> pl.DataFrame:
        """The figures, as one row."""
        import polars as pl

        names = ("share", "mean", "low", "high", "level", "resamples")
        return pl.DataFrame({name: [getattr(self, name)] for name in names})

    def describe(self) -> Document:
        way = "of whole groups" if self.design.has_groups else "within classes"
        findings = [
            f"Keeping {listed(self.subset) or 'no column'} retains {self.share:.1%} of the tau of "
            f"{listed(self.by)}.",
            f"Over {counted(self.resamples, 'resample')} {way} the mean is "
            f"{self.mean:.1%}, and the middle {100 * self.level:g}% run from {self.low:.1%} to "
            f"{self.high:.1%}.",
            *self.design.assumed,
        ]
        caution = "More columns fit more noise, so with thin cells these shares are too low."
        return Document(
            "Association retained", findings, (), [*self.notes, caution, design_note(self.design)]
        )

    def _attributes(self) -> Iterable[str]:
        return self.__dataclass_fields__
