"""The records that all versions of the format share: their keys and types, and what must agree.

Files of released versions are in use, so a new key here must have a default for them.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    field_serializer,
    model_validator,
)

from catsieve.inputs.units import DAY, from_number, to_number, unit_of
from catsieve.limits import MOST_COUNTED_ROWS
from catsieve.model.saved.labels import label_from_json, label_to_json, level_to_json

Label = Annotated[Any, BeforeValidator(label_from_json), PlainSerializer(label_to_json)]
Level = Annotated[Any, BeforeValidator(label_from_json), PlainSerializer(level_to_json)]
# A reported figure may be undefined. What predictions are made from may not.
Figure = Annotated[float, BeforeValidator(label_from_json), PlainSerializer(label_to_json)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
Whole = PlainSerializer(lambda number: int(number) if number.is_integer() else number)
# A quantity is at most 1e100, so no fit gives a larger sum over rows. Its square is still finite.
_LARGEST = 1e120
Amount = Annotated[Finite, Field(ge=-_LARGEST, le=_LARGEST)]
Count = Annotated[Finite, Field(ge=0, le=_LARGEST), Whole]
Rows = Annotated[Finite, Field(ge=0, le=2 * MOST_COUNTED_ROWS), Whole]
Positive = Annotated[Finite, Field(gt=0), Whole]
_ALL = 1 + 1e-6  # a sum of shares may be rounded up
Share = Annotated[Finite, Field(ge=0, le=_ALL)]
Chance = Annotated[Figure, AfterValidator(lambda one: _within(one, 0, _ALL))]
Estimate = Annotated[Figure, AfterValidator(lambda one: _within(one, -_LARGEST, _LARGEST))]
Point = Annotated[
    Finite, BeforeValidator(lambda one: _moment(one) if isinstance(one, dict) else one)
]
Position = Annotated[int, Field(ge=0, lt=2**63)]
# No fit gives larger log-odds, and SQL could not hold them as whole numbers.
_LARGEST_LOG_ODDS = 1e4
Unit = Literal["number", "date", "datetime", "time", "duration"]


class Record(BaseModel):
    """An object with exactly these keys."""

    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)


class ColumnText(Record):
    column: Label
    text: str


class ColumnFigure(Record):
    column: Label
    value: Figure


class CutsRule(Record):
    kind: Literal["cuts"]
    unit: Unit
    cuts: list[Point]
    special: list[Point]
    words: list[str] = []
    missing: Position | None = None

    @property
    def size(self) -> int:
        return len(self.cuts) + 1 + len(self.special) + len(self.words)

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(_is_rising(self.cuts), "the cuts are out of order")
        require(are_distinct(self.special), "a special value is repeated")
        require(are_distinct(self.words), "a word is repeated")
        for point in () if self.unit == "number" else (*self.cuts, *self.special):
            nearest = to_number(
                from_number(point, "duration" if self.unit == "duration" else "datetime")
            )
            require(abs(nearest - point) <= DAY, "a cut is beyond the calendar")
        return self

    @field_serializer("cuts", "special")
    def _readable(self, points: list[float]) -> list[Any]:
        """Dates and times as such, wherever that is exact."""
        return [
            label_to_json(value if to_number(value) == point else point)
            for point in points
            for value in [from_number(point, self.unit)]
        ]


class GroupsRule(Record):
    kind: Literal["groups"]
    groups: list[list[Level]]
    missing: Position | None = None

    @property
    def size(self) -> int:
        return len(self.groups)

    @model_validator(mode="after")
    def _check(self) -> Self:
        levels = [level for group in self.groups for level in group]
        require(all(self.groups), "a group is empty")
        require(are_distinct([*levels, None]), "a level is repeated or null")
        return self


class Means(Record):
    values: list[Estimate]
    errors: list[Estimate]
    variance: Positive
    correlation: Annotated[float, Field(ge=0, le=1)]


class Column(Record):
    name: Label
    rule: CutsRule | GroupsRule = Field(discriminator="kind")
    counts: list[list[Rows]]
    convention: Literal[".", ",", "day-first", "month-first"] | None = None
    means: Means | None = None
    optimism: Count | None = None
    rows: list[Rows] | None = None


class ForwardStep(Record):
    column: Label
    tau: Finite
    omega: Finite | None
    phi: Finite | None
    joint_cells: Position | None


class Binning(Record):
    target: list[Label]
    kind: Literal["classes", "scale", "ordered", "quantity"] = "classes"
    classes: list[Label]
    event: Annotated[int, Field(ge=0, le=1)] = 1
    columns: list[Column]
    set_aside: list[ColumnText]
    notes: list[str]
    assumed: list[str] = []
    titles: list[ColumnText] = []
    steps: list[ForwardStep] = []

    @property
    def width(self) -> int:
        """The length of a list by class, which for a quantity has one entry."""
        return len(self.classes) or 1

    @property
    def sizes(self) -> list[int]:
        """Each column's bins, with those for missing and unseen."""
        return [column.rule.size + 2 for column in self.columns]

    def check(self, findings: "Findings", steps: list[Any], intercept: list[float]) -> None:
        """Refuse a profile of other columns or classes."""
        require(steps == [one.name for one in self.columns], "the steps are of other columns")
        for by_class in (findings.class_shares, findings.class_scales, intercept):
            require(len(by_class) == self.width, "a list by class does not match the classes")
        require(not self.classes or are_shares(findings.class_shares), "the shares do not add up")
        self.check_effects([intercept])

    def check_effects(self, effects: Iterable[Sequence[float]]) -> None:
        """Refuse log-odds that are out of range. A quantity's effects may be of any size."""
        largest = max((abs(one) for row in effects for one in row), default=0)
        require(not self.classes or largest <= _LARGEST_LOG_ODDS, "an effect is too large")

    @model_validator(mode="after")
    def _check(self) -> Self:
        is_quantity, classes = self.kind == "quantity", len(self.classes)
        require(not classes if is_quantity else classes > 1, "the classes do not suit the target")
        require(are_distinct(self.classes), "a class is repeated")
        require(are_distinct([one.name for one in self.columns]), "a column is repeated")
        for column, size in zip(self.columns, self.sizes, strict=True):
            fits = has_shape(column.counts, [size, self.width])
            fits &= column.rows is None or len(column.rows) == size
            require(fits, f"the counts of {column.name!r} do not match its bins and the classes")
            require(any(map(any, column.counts)), f"{column.name!r} counts no rows")
            require(column.rule.missing in (None, *range(size - 2)), "missing values go to no bin")
            means = [column.means.values, column.means.errors] if column.means else []
            fits = has_shape(means, [2 * is_quantity, size])
            require(fits, f"the means of {column.name!r} do not match its bins and the target")
        return self


class Cell(Record):
    """The classes that occur in one combination of bins."""

    bins: list[Position]
    classes: list[Position] = Field(min_length=1)
    counts: list[Annotated[Count, Field(gt=0)]]

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(_is_rising(self.classes), "its classes are out of order")
        require(len(self.counts) == len(self.classes), "its counts do not match its classes")
        return self


class WeightedCell(Cell):
    squares: list[Count]

    @model_validator(mode="after")
    def _check_squares(self) -> Self:
        require(len(self.squares) == len(self.classes), "its squares do not match its classes")
        return self


class ClassWeight(Record):
    label: Level
    weight: Annotated[Finite, Field(ge=0), Whole]


class Association(Record):
    columns: Position
    class_weights: Literal["gk", "equal", "inverse"] | list[ClassWeight]
    weighted: bool
    no_inference: str | None
    notes: list[str]
    cells: list[WeightedCell]

    def check(self, sizes: list[int], classes: int) -> None:
        """Refuse cells that do not match a binning."""
        require(self.columns <= len(sizes), "the association has too many columns")
        check_cells(self.cells, sizes[: self.columns], classes)
        totals = np.zeros(classes)
        for cell in self.cells:
            totals[cell.classes] += cell.counts
        require(bool(totals.all()), "a class is in none of the association's cells")
        require(totals.max() < totals.sum(), "one class has all of the association's weight")


class Design(Record):
    groups: Label = None
    strata: Label = None
    assumed: list[str] = Field(default=[])


class Alternatives(Record):
    column: Label
    others: list[ColumnFigure]


class Findings(Record):
    stop_reason: str
    roles: list[ColumnText]
    set_aside: list[ColumnText]
    alternatives: list[Alternatives]
    leaks: list[ColumnFigure]
    unpaired: list[Label]
    titles: list[ColumnText]
    notes: list[str]
    class_shares: list[Amount]
    class_scales: list[Count]


def require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _within(figure: float, low: float, high: float) -> float:
    """A figure that is in its range, or undefined."""
    require(not (figure < low or figure > high), f"{figure:g} is out of range")
    return figure


def _moment(tagged: dict[str, Any]) -> float:
    value = label_from_json(tagged)
    require(unit_of(value) != "number", f"{tagged} is not a date or a time")
    return to_number(value)


def _is_rising(values: Iterable[Any]) -> bool:
    return all(low < high for low, high in pairwise(values))


def are_distinct(labels: Sequence[Any]) -> bool:
    return len(set(labels)) == len(labels)


def are_shares(shares: Sequence[float]) -> bool:
    return min(shares) >= 0 and abs(sum(shares) - 1) <= 1e-5


def has_shape(matrix: Sequence[Sequence[Any]], shape: list[int]) -> bool:
    return len(matrix) == shape[0] and all(len(row) == shape[1] for row in matrix)


def check_cells(cells: Sequence[Cell], sizes: list[int], classes: int) -> None:
    require(are_distinct([tuple(cell.bins) for cell in cells]), "a cell is repeated")
    for cell in cells:
        fits = len(cell.bins) == len(sizes) and all(map(int.__lt__, cell.bins, sizes))
        require(fits, f"the cell {cell.bins} does not match the columns' bins")
        require(cell.classes[-1] < classes, f"the cell {cell.bins} has a class that is not there")
