"""What every result can do: print, show in a notebook, and become a page, a plot or JSON."""

from __future__ import annotations

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from catsieve.errors import DataError
from catsieve.report.document import Document, Table
from catsieve.runtime.writing import replacing

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes


class Result(ABC):
    """The base of every result."""

    @abstractmethod
    def describe(self) -> Document:
        """The result in words and figures."""

    @abstractmethod
    def to_frame(self) -> pl.DataFrame:
        """The result as a Polars table."""

    @abstractmethod
    def _attributes(self) -> Iterable[str]:
        """The names of the attributes that `to_dict` gives."""

    def to_dict(self) -> dict[str, Any]:
        """The attributes by name, in JSON's types. An undefined value is None."""
        return {name: json_ready(getattr(self, name)) for name in self._attributes()}

    def to_text(self) -> str:
        """The whole report as text. Printing a result leaves its details out."""
        from catsieve.report.drawing.terminal import to_text

        return to_text(self.describe(), details=True)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """A self-contained page, which is also written to `path` if that is given."""
        from catsieve.report.drawing.html import to_page

        page = to_page(self.describe())
        if path is not None:
            with replacing(path) as draft:
                draft.write_text(page, encoding="utf-8")
        return page

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the result's main figure."""
        from catsieve.report.drawing.plots import plot

        for section in self.describe().sections:
            if not isinstance(section.figure, Table):
                return plot(section.figure, ax)
        raise DataError("This result has nothing to plot. Print it to see why.")

    def __repr__(self) -> str:
        from catsieve.report.drawing.terminal import to_text

        return to_text(self.describe())

    def _repr_html_(self) -> str:
        from catsieve.report.drawing.html import to_fragment

        return to_fragment(self.describe())


def json_ready(value: Any) -> Any:
    """A value in JSON's types. Dates become ISO text, and NaN and infinities None."""
    match value:
        case None | bool() | int() | str():
            return value
        case float():
            return float(value) if math.isfinite(value) else None
        case Result():
            return value.to_dict()
        case np.ndarray() | np.generic():
            return json_ready(value.tolist())
        case Mapping():
            return {_json_key(key): json_ready(item) for key, item in value.items()}
        case list() | tuple():
            return [json_ready(item) for item in value]
    if dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value)
        return {field.name: json_ready(getattr(value, field.name)) for field in fields}
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def _json_key(key: Hashable) -> str:
    return key if isinstance(key, str) else str(key)
