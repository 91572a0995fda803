"""How well a profile will tell each class on new rows."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from catsieve.api.result import Result
from catsieve.arrays import Floats
from catsieve.coding.target import label_text
from catsieve.report.document import Document
from catsieve.report.wording.modelling.profile import forecast_document

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Result):
    """The association of a profile's predictions with the target, on held-out rows.

    Attributes:
        shares: Each class's share of the rows.
        vector: For each class, the share of its errors that the profile removes.
        matrix: At [s, t], the mean probability given to class t on rows of class s.
    """

    target: list[Hashable]
    by: list[Hashable]
    classes: list[Any]
    tau: float
    shares: Floats
    vector: Floats
    matrix: Floats

    @property
    def miss_rates(self) -> Floats:
        """For each class, the share of its rows that a draw from the probabilities gets wrong."""
        return 1 - self.matrix.diagonal()

    @property
    def false_alarm_rates(self) -> Floats:
        """For each class, the share of the other rows that such a draw takes for it."""
        guessed = self.shares @ np.nan_to_num(self.matrix - np.diag(self.matrix.diagonal()))
        rates: Floats = guessed / np.maximum(1 - self.shares, 1e-300)
        return rates

    def to_frame(self) -> pl.DataFrame:
        """A row for each class: its share, theta and errors."""
        import polars as pl

        errors = {"miss_rate": self.miss_rates, "false_alarm_rate": self.false_alarm_rates}
        labels = list(map(label_text, self.classes))
        return pl.DataFrame({"class": labels, "share": self.shares, "theta": self.vector, **errors})

    def describe(self) -> Document:
        return forecast_document(self, self.target, self.tau)

    def _attributes(self) -> Iterable[str]:
        return (*self.__dataclass_fields__, "miss_rates", "false_alarm_rates")
