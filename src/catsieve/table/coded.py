"""A coded table: what is known about it, and its rows."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.table.coding import Coding, Nominal


@dataclass(frozen=True)
class RowTally:
    """How many rows were used and left out. A row with a count of 3 is three rows."""

    used: int
    without_target: int = 0
    with_missing: int = 0


@dataclass(frozen=True)
class Schema:
    """All that code above `counting` knows of a table, besides counts.

    Columns are numbered by their place in `names`. Without a target there is one class, None.
    `target` holds the target's column names, or a name for values that were passed directly.
    """

    names: Sequence[Hashable]
    codings: Sequence[Coding]
    target: list[Hashable]
    classes: list[Any]
    set_aside: dict[Hashable, str]
    rows: RowTally
    weighted: bool
    titles: Mapping[str, str]
    notes: list[str]

    @cached_property
    def sizes(self) -> Ints:
        """The number of codes in each column."""
        size_of = {coding: coding.size for coding in set(self.codings)}
        return np.array([size_of[coding] for coding in self.codings], np.int64)

    @cached_property
    def positions(self) -> dict[Hashable, int]:
        """The number of each column."""
        return {name: position for position, name in enumerate(self.names)}

    def roles(self) -> dict[Hashable, str]:
        """Each column's role: "nominal", "numeric" or "set aside"."""
        kinds = ["nominal" if isinstance(one, Nominal) else "numeric" for one in self.codings]
        return dict(zip(self.names, kinds, strict=True)) | dict.fromkeys(
            self.set_aside, "set aside"
        )


@dataclass(frozen=True)
class CodedRows:
    """The rows in use. `columns` is a list of arrays, or a matrix with a row for each column."""

    columns: Sequence[Codes] | Codes
    classes: Codes
    weights: Floats | None
    counts: Floats | None
    groups: Codes | None
