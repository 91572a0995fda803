"""Coding a batch of a table, as its plan says."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from catsieve.coding.columns.codes import (
    Coding,
    encode,
)
from catsieve.coding.outcome import Outcome
from catsieve.coding.reader import Reader
from catsieve.coding.rows import Rows, row_hashes
from catsieve.coding.schema import CodedRows
from catsieve.coding.weights import WeightSums
from catsieve.inputs.batches import Frame
from catsieve.inputs.raw import as_floats
from catsieve.runtime.memory import empty_column, owned


@dataclass(frozen=True)
class Encoder:
    """Codes any batch of one table, in any process.

    `finest` holds the name of the measurement whose exact values give the rows' fingerprints.
    """

    reader: Reader
    names: Sequence[Hashable]
    codings: Sequence[Coding]
    outcome: Outcome
    weights: WeightSums | None
    finest: tuple[Hashable] | None

    def __call__(self, frame: Frame) -> CodedRows:
        reader = self.reader
        rows = reader.rows(frame)

        def code(at: int) -> Any:
            column = rows.of(reader.column(frame, self.names[at]))
            codes = encode(column, self.codings[at], empty_column)
            return codes if reader.request.borrow else owned(codes)

        exact = (
            None if self.finest is None else row_hashes(rows.of(reader.column(frame, *self.finest)))
        )
        weights = rows.weights
        return CodedRows(
            columns=reader.each(code, range(len(self.names)), frame),
            weights=None if weights is None or not self.weights else self.weights.scaled(weights),
            counts=rows.counts,
            fingerprints=exact,
            **self.target(rows, frame),
            **rows.design(frame),
        )

    def target(self, rows: Rows, frame: Frame) -> dict[str, Any]:
        """The "classes" of the rows in use, and the "values" of a quantity."""
        coding = self.outcome.coding
        if self.outcome.kind == "quantity":
            values = rows.among(as_floats(rows.all_targets[0]))
            return {"classes": coding.codes_of(values), "values": values}
        if rows.target_names:
            return {"classes": encode(rows.target_labels(), coding)}
        return {"classes": rows.among(np.zeros(frame.rows, np.uint8))}
