"""Columns that are too good to be true, because they are only known once the target is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from catsieve import tuning
from catsieve.arrays import best_first
from catsieve.fitting.sample import Sample
from catsieve.measures.guard import Verdict
from catsieve.model.record import LeakKind
from catsieve.selection.stage import Stage

Leak = tuple[int, LeakKind, float]

# Honest measurements come nearer to a quantity than to a class.
_TAU_OF_CLASSES, _TAU_OF_QUANTITY = 0.9, 0.98
_PURE, _ORDINARY = 0.98, 0.75
_NATS_BEYOND_DOUBT = 18
_FIRST_PICKS = 4


def find_leaks(stage: Stage) -> list[Leak]:
    """The columns that give the target away, each with how it does and the tau that it has."""
    screen, start = stage.screen, Stage.start(stage.screen)
    least = _TAU_OF_QUANTITY if screen.target.has_dispersion else _TAU_OF_CLASSES
    is_near_exact = stage.fit.sample.tau(stage.fit.means) >= least
    firsts = list(stage.picks)[:_FIRST_PICKS] if is_near_exact else []
    # A first look shrinks what it shows, most of all of a rare class.
    error, worth = (
        screen.target.error(start.fit.sample.moments, start.fit.means),
        screen.alone.worth,
    )
    strong = [
        int(screen.columns[at]) for at in best_first(worth) if worth[at] > least * error * 2 / 3
    ]
    strong += [one for column in firsts[:1] for one in (column, *stage.picks[column].rivals)]
    taus = {}
    for column in dict.fromkeys(strong):
        taus[column] = _tau(start, [column])
        if taus[column] < least**2:  # far enough below that the weaker ones cannot reach it
            break
    leaks: list[Leak] = [
        (column, "alone", tau) for column, tau in sorted(taus.items()) if tau >= least
    ]
    if not leaks:
        for pair in combinations(firsts, 2):
            if _most_tau(stage, pair) >= least and (tau := _tau(start, pair)) >= least:
                leaks = [(column, "pair", tau) for column in pair]
                break
    known = {column for column, _, _ in leaks}
    filled = [column for column in _filled_for_one_class(stage) if column not in known]
    return [*leaks, *((column, "filled", _tau(start, [column])) for column in filled)]


def _tau(start: Stage, columns: Sequence[int]) -> float:
    stage = start
    for column in columns:
        stage = stage.adding(column, Verdict(1, 0))
    fit = stage.with_tables(columns, interactions=True).fit if len(columns) > 1 else stage.fit
    return fit.sample.tau(fit.means)


def _most_tau(stage: Stage, columns: Sequence[int]) -> float:
    """That of the columns' own cells, which no table of them can beat."""
    counter = stage.screen.counter
    sample = Sample(counter, stage.screen.target, counter.cells(map(counter.view, columns)))
    return sample.tau(sample.totals / np.maximum(sample.weight, 1e-300))


def _filled_for_one_class(stage: Stage) -> Iterator[int]:
    """The columns whose values lie in one class, which the other rows do not."""
    screen, counter = stage.screen, stage.screen.counter
    schema, totals = counter.schema, counter.root.weight
    clear = screen.columns[screen.alone.nats > _NATS_BEYOND_DOUBT].tolist()
    gappy = np.array([column for column in clear if schema.codings[column].has_missing], np.int64)
    if schema.kind == "quantity" or not len(gappy):
        return
    for batch in counter.scan(counter.root, gappy, lambda tables: tables):
        for table in batch.each():
            column = int(table.columns[0])
            is_filled = table.level < schema.sizes[column] - 1
            filled = np.bincount(table.state, table.weight * is_filled, len(totals))
            top, empty = filled.argmax(), totals - filled
            is_pure = filled[top] >= max(_PURE * filled.sum(), 2 * tuning.ROWS_A_CELL)
            if is_pure and empty[top] < _ORDINARY * empty.sum():
                yield column
