"""The search for the further tables that pay, among columns that have been chosen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from math import comb, inf, log

import numpy as np

from catsieve import tuning
from catsieve.fitting.fit import Fit
from catsieve.fitting.rough import Columns, rough_evidence
from catsieve.fitting.shapes import Feature, best_table

_ROUNDS, _SWEEPS = 3, 16
# Until the others have made up for a new table, about this share of its gain is left over. Among
# many rows that would pass for further interactions.
_UNSETTLED_SHARE = 0.05
# Coarse bins may show only this share of a table's evidence. Only a table with as much to spare is
# tried with one more column.
_ROUGH_SHARE = 1 / 3
# Among so few columns, all threes and the table of all are tried too.
_FEW_COLUMNS = 8


def add_tables(
    fit: Fit, features: Mapping[int, Feature], new: Collection[int], interactions: bool
) -> bool:
    """Add tables while they pay: of the `new` columns, of their pairs, and so on. True if any."""
    waiting: set[Columns] = {(column,) for column in new}
    if interactions:
        waiting |= {_joined((one,), other) for one in new for other in features}
        if len(features) <= _FEW_COLUMNS:
            waiting |= {*combinations(sorted(features), 3), tuple(sorted(features))}
    before = len(fit.tables)
    for _ in range(_ROUNDS):
        count = len(fit.tables)
        waiting, strong = _add_best(fit, features, waiting)
        if len(fit.tables) == count:
            break
        fit.settle(sweeps=2)
        waiting |= {_joined(columns, other) for columns in strong for other in features}
    return len(fit.tables) > before


def _add_best(
    fit: Fit, features: Mapping[int, Feature], waiting: set[Columns]
) -> tuple[set[Columns], list[Columns]]:
    """One round. It gives the sets of columns to try again, and the interactions that stood out."""
    least = tuning.DETAIL_SHARE * fit.stake
    has_rows_to_spare = least > -log(tuning.FALSE_ALARM_RATE)
    if has_rows_to_spare and any(len(columns) > 1 for columns in waiting):
        fit.settle(_SWEEPS, tolerance=least / 4)
    found = Counter(len(table.shape.views) for table in fit.tables)
    found[1] = 0  # each column's first table paid in another way
    in_use = {tuple(sorted(table.shape.columns)) for table in fit.tables}
    finer: set[Columns] = {
        (at,) for at, one in features.items() if len(one.axis.levels) > one.coarse.size
    }

    def bar(columns: Columns) -> float:
        """The more tables of this size have paid, the likelier is the next."""
        rivals = comb(len(features), min(len(columns), 3))
        return max(log(rivals / (1 + found[len(columns)])), least)

    def rough(tables: Sequence[Columns], unbounded: set[Columns]) -> dict[Columns, float]:
        others = [one for one in tables if one not in unbounded]
        found = rough_evidence(fit.residuals, features, others) if others else {}
        return {one: found.get(one, inf) for one in tables}

    evidence = rough(sorted(waiting), in_use)
    hopeful = [columns for columns, nats in evidence.items() if nats > _ROUGH_SHARE * bar(columns)]
    again, strong = {columns for columns in hopeful if evidence[columns] < inf}, []
    for columns in sorted(hopeful, key=lambda one: -float(np.float32(evidence[one] / len(one)))):
        fit.loosen(frozenset(columns))
        if not fit.is_exact and rough([columns], finer & in_use)[columns] > _ROUGH_SHARE * bar(
            columns
        ):
            offer = best_table(fit.residuals, [features[column] for column in columns])
            # However few the rivals, a large table must be worth reading.
            if offer.nats > max(bar(columns), log(offer.shape.size)):
                if len(columns) > 1 and _ROUGH_SHARE * offer.nats > bar(columns):
                    strong.append(columns)
                fit.add(offer.shape, offer.variance)
                if has_rows_to_spare and offer.nats > least / _UNSETTLED_SHARE:
                    fit.loosen(frozenset(columns))
                    fit.settle(_SWEEPS, tolerance=least / 4)
                found[len(columns)] += 1
                again.add(columns)
    return again, strong


def _joined(columns: Columns, other: int) -> Columns:
    return tuple(sorted({*columns, other}))
