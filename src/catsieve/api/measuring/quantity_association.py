"""How well some columns, read jointly, explain a quantity."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from catsieve.api.arguments import measure_name
from catsieve.api.result import Result
from catsieve.coding.schema import Design
from catsieve.errors import OptionError
from catsieve.measures.intervals import Interval, check_level
from catsieve.measures.quantity import VarianceShare
from catsieve.report.document import Document
from catsieve.report.wording.measuring.association import quantity_document
from catsieve.report.wording.measuring.cross_section import CrossSection
from catsieve.report.wording.words import listed

if TYPE_CHECKING:
    import polars as pl

_FIGURES = ("tau", "tau_adjusted", "p_value")


@dataclass(frozen=True, eq=False, repr=False)
class QuantityAssociation(Result):
    """The share of a quantity's variance that lies between the `cells` that `by` makes."""

    target: list[Hashable]
    by: list[Hashable]
    cells: int
    binned: Mapping[Hashable, int]
    set_aside: Mapping[Hashable, str]
    notes: Sequence[str]
    design: Design
    cross_table: CrossSection
    _share: VarianceShare

    @property
    def tau(self) -> float:
        """The share of the variance that the cells remove, also called eta squared."""
        return self._share.tau

    @property
    def tau_adjusted(self) -> float:
        """Tau less what chance would give."""
        return self._share.tau_adjusted

    @property
    def p_value(self) -> float:
        """The chance of a tau this large if the target is independent of the cells."""
        return self._share.p_value

    def interval(self, measure: str = "tau", level: float = 0.95) -> Interval:
        """A confidence interval for tau, as (low, high)."""
        measure_name(measure, ("tau",))
        check_level(level)
        return self._share.interval(level)

    @property
    def intervals(self) -> dict[str, Any]:
        """The 95% interval of tau, with its reason if it has none."""
        return {"tau": self.interval().plain()}

    def retained(self, *_: Any, **__: Any) -> Any:
        """Refuse the bootstrap, which redraws classes."""
        raise OptionError(
            f"The share that a subset retains needs classes, but {listed(self.target)} is a "
            "quantity. Compare the taus of the two sets of columns, or list the target in nominal."
        )

    def to_frame(self) -> pl.DataFrame:
        """The figures, as one row."""
        import polars as pl

        low, high = self.interval()
        figures = {name: getattr(self, name) for name in (*_FIGURES, "cells")}
        return pl.DataFrame([figures | {"low": low, "high": high}])

    def describe(self) -> Document:
        return quantity_document(self, self.interval())

    def _attributes(self) -> Iterable[str]:
        small_print = ("intervals", "design", "binned", "set_aside", "notes")
        return ("target", "by", *_FIGURES, "cells", *small_print)
