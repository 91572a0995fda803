"""Columns that are too good to be true, because they are only known once the target is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import log

import numpy as np

from catsieve import tuning
from catsieve.fitting.interactions import add_tables
from catsieve.fitting.samples import sample_of
from catsieve.model.record import LeakKind
from catsieve.selection.stage import Stage

Leak = tuple[int, LeakKind, float]

# Honest measurements come nearer to a quantity than to a class.
_TAU_OF_CLASSES, _TAU_OF_QUANTITY = 0.9, 0.98
_PURE, _ORDINARY = 0.98, 0.75
_LOG_P_BEYOND_DOUBT = log(1e-9)
_FIRST_PICKS = 4


def find_leaks(stage: Stage) -> list[Leak]:
    """The columns that give the target away, each with how it does and the tau that it has."""
    screen, start = stage.screen, Stage.start(stage.screen)
    least = _TAU_OF_QUANTITY if stage.fit.sample.width == 1 else _TAU_OF_CLASSES
    strong = screen.columns[screen.alone.worth > least / 2 * screen.start.initial].tolist()
    taus = {column: _tau(start, [column]) for column in strong}
    leaks: list[Leak] = [(column, "alone", tau) for column, tau in taus.items() if tau >= least]
    if not leaks and stage.fit.sample.tau(stage.fit.means, screen.yardstick) >= least:
        for pair in combinations(list(stage.picks)[:_FIRST_PICKS], 2):
            if _most_tau(stage, pair) >= least and (tau := _tau(start, pair)) >= least:
                leaks = [(column, "pair", tau) for column in pair]
                break
    known = {column for column, _, _ in leaks}
    filled = [column for column in _filled_for_one_class(stage) if column not in known]
    return [*leaks, *((column, "filled", _tau(start, [column])) for column in filled)]


def _tau(start: Stage, columns: Sequence[int]) -> float:
    trial = start.trying(columns)
    trial.evidence()
    stage = trial.accept()
    if len(columns) > 1:
        add_tables(stage.fit, stage.features, columns, interactions=True)
    return stage.fit.sample.tau(stage.fit.means, stage.screen.yardstick)


def _most_tau(stage: Stage, columns: Sequence[int]) -> float:
    """That of the columns' own cells, which no table of them can beat."""
    counter = stage.screen.counter
    sample = sample_of(counter, counter.cells(map(counter.view, columns)))
    return sample.tau(sample.own_means, stage.screen.yardstick)


def _filled_for_one_class(stage: Stage) -> Iterator[int]:
    """The columns whose values lie in one class, which the other rows do not."""
    screen, counter = stage.screen, stage.screen.counter
    schema, totals = counter.schema, counter.root.weight
    clear = screen.columns[screen.alone.log_p < _LOG_P_BEYOND_DOUBT].tolist()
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
