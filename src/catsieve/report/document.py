"""What a result has to say, apart from how it is drawn.

Every string here is plain text, and much of it is users' text: renderers escape all of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, inf

from catsieve.arrays import Array, Floats
from catsieve.report.formatting import percent


@dataclass(frozen=True)
class Table:
    """Rows of ready text. Columns whose positions are in `numbers` align right."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    numbers: Sequence[int] = ()


@dataclass(frozen=True)
class Bars:
    """One value for each label, with further columns of text from `details`.

    `texts` are the values as they should be written, and `bases` the rows behind each. Long labels
    may begin with their `keys`, which stand for them where there is little room.
    """

    label_name: str
    labels: Sequence[str]
    value_name: str
    values: Floats
    details: Table | None = None
    texts: Sequence[str] | None = None
    bases: Array | None = None
    keys: Sequence[str] | None = None


@dataclass(frozen=True)
class HeatMap:
    """A matrix of values that mostly lie between 0 and 1. NaN is undefined.

    A `trivial_diagonal` compares each thing with itself, so it never counts among the largest.
    """

    row_name: str
    rows: Sequence[str]
    column_name: str
    columns: Sequence[str]
    values: Floats
    trivial_diagonal: bool = False


@dataclass(frozen=True)
class Mix:
    """For each label, its share of all rows (`sizes`) and its mix of classes (`shares`).

    `bases` are the rows behind each mix.
    """

    label_name: str
    labels: Sequence[str]
    sizes: Floats
    classes: Sequence[str]
    shares: Floats
    details: Table | None = None
    bases: Array | None = None
    is_ordered: bool = False

    def percents(self, at: int) -> list[str]:
        """A label's mix as text."""
        rows = inf if self.bases is None else self.bases[at]
        return [percent(share, rows) for share in self.shares[at]]


@dataclass(frozen=True)
class Curve:
    """A line through points whose coordinates are shares, beside the diagonal."""

    x_name: str
    y_name: str
    x: Floats
    y: Floats

    @property
    def extent(self) -> float:
        """The end of both axes: the first tenth that holds every point."""
        return max(ceil(round(10 * max(self.x.max(), self.y.max()), 9)), 1) / 10

    @property
    def table(self) -> Table:
        """The points as text."""
        rows = [[f"{x:.1%}", f"{y:.1%}"] for x, y in zip(self.x, self.y, strict=True)]
        return Table([self.x_name, self.y_name], rows, [0, 1])


Figure = Table | Bars | HeatMap | Mix | Curve


@dataclass(frozen=True)
class Section:
    """A figure, with a caption that says how to read it. The terminal keeps details back."""

    title: str
    caption: str
    figure: Figure
    is_detail: bool = False


@dataclass(frozen=True)
class Document:
    """The finding in plain sentences, the evidence, and then the small print."""

    title: str
    findings: Sequence[str]
    sections: Sequence[Section] = ()
    notes: Sequence[str] = ()
