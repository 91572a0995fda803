"""What each chosen column adds on new rows, after those before it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from catsieve.arrays import Floats
from catsieve.counting.counter import Counter
from catsieve.fitting.fit import Fit
from catsieve.fitting.sample import Sample
from catsieve.selection.outcome import Outcome


@dataclass(frozen=True)
class Path:
    """A refit's columns, and its held-out squared errors after each step but the last."""

    columns: list[int]
    errors: Floats

    @classmethod
    def of(cls, columns: Sequence[int], outcome: Outcome, held: Sequence[Counter]) -> Path:
        """Follow the order of `columns`, with the refit's own tables."""
        target, whole = outcome.target, outcome.finished.fit
        samples = [
            Sample(target.standardised(one, hold=False), target).telling_apart(outcome.columns)
            for one in held
        ]
        # The rows that were enough for the search are enough for its steps.
        fit, errors = Fit.start((whole if outcome.filled else outcome.stage.fit).sample), []
        entered: set[int | None] = set()
        for column in _counterparts(columns, outcome.columns)[:-1]:
            entered.add(column)
            new = [
                replace(table, coefficients=0 * table.coefficients, is_held=False)
                for table in whole.tables
                if column in table.shape.columns and table.shape.columns <= entered
            ]
            fit = replace(fit, tables=(*fit.tables, *new), dispersion=whole.dispersion).descended()
            errors.append(
                sum(target.error(one.moments, Fit.of(one, fit.tables).means) for one in samples)
            )
        return cls(outcome.columns, np.array(errors))


def _counterparts(columns: Sequence[int], found: Sequence[int]) -> list[int | None]:
    """For each column, the one that a refit chose in its place: itself, or else the next other."""
    others = (column for column in found if column not in columns)
    return [column if column in found else next(others, None) for column in columns]
