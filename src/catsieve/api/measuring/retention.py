"""The share of an association that some of its predictors retain."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from catsieve.api.result import Result
from catsieve.report.document import Document
from catsieve.report.wording.measuring.retention import RetentionFigures, retention_document

if TYPE_CHECKING:
    import polars as pl


class Retention(RetentionFigures, Result):
    """The share of tau retained in the sample, with its mean and percentiles over resamples.

    `resamples` counts those that had any tau to retain.
    """

    def to_frame(self) -> pl.DataFrame:
        """The figures, as one row."""
        import polars as pl

        names = ("share", "mean", "low", "high", "level", "resamples")
        return pl.DataFrame({name: [getattr(self, name)] for name in names})

    def describe(self) -> Document:
        return retention_document(self)

    def _attributes(self) -> Iterable[str]:
        return self.__dataclass_fields__
