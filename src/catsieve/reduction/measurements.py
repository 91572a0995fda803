"""Numbers that are nearly all different, cut against the target so that a reduct can use them.

Cuts are chosen among runs of values, as in `discretize`. One row on the wrong side of a sharp
border would draw noise columns into the reduct, so such a cut is then placed among single values.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.binning.rounding import roundest_cut
from catsieve.binning.rules import Cuts
from catsieve.coding.columns.codes import Ordered
from catsieve.counting.counter import Counter
from catsieve.discretizing.recipe import Recipe
from catsieve.discretizing.search import bin_each
from catsieve.inputs.batches import Batches, Frame
from catsieve.inputs.raw import as_floats
from catsieve.inputs.series import raw_column
from catsieve.inputs.text.quantities import as_meant
from catsieve.inputs.text.words import with_words, word_values
from catsieve.measures.losses import bits
from catsieve.runtime.threads import parallel_map
from catsieve.runtime.workers import HERE

# Values are counted exactly in about this many rows, and in more from a sample of their hashes.
_ROWS_COUNTED = 2**18
_MOST_BINS = 32
_MOST_BREAKS = 2**16  # around one cut
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)

# For each column, its different values or a sample of them, and its rows with and without one.
_Distinct = list[tuple[Floats, Ints]]


@dataclass(frozen=True)
class RoughCuts:
    """Cuts, and for each that may be sharp, by its place, the interval in which to look."""

    cuts: Cuts
    windows: dict[int, tuple[float, float]]


def values_per_row(table: Batches, counter: Counter, columns: Sequence[int]) -> list[float]:
    """For each numeric column, its different values over the rows that have a value."""
    schema = counter.schema
    halvings = (schema.rows.used // _ROWS_COUNTED).bit_length()

    names = [schema.names[column] for column in columns]
    step = partial(_distinct, names, halvings, counter.threads if table.workers is HERE else 1)
    found = table.reduce(names, step, _merge_distinct)
    repeats = max(schema.rows.used / found[0][1].sum(), 1)  # a row may count as several
    return [(len(values) << halvings) / max(rows[0] * repeats, 1) for values, rows in found]


def rough_cuts(counter: Counter, columns: Sequence[int]) -> dict[Hashable, RoughCuts]:
    """The cuts of those columns that have any worth making."""
    found = {}
    most = min(max(len(counter.schema.classes), Recipe.max_bins), _MOST_BINS)  # one for each class
    for rule, view in bin_each(counter, counter.root, columns, Recipe(most, measure="entropy")):
        coding = counter.schema.codings[view.column]
        if not isinstance(rule, Cuts) or not isinstance(coding, Ordered) or not rule.edges:
            continue
        counts, bins = _counts(counter, view.column), rule.bins_of(coding.high)
        windows = {}
        for place, run in enumerate(np.searchsorted(coding.high, rule.edges, "right").tolist()):
            near = slice(max(run - 2, 0), run + 2)  # two runs on either side of the cut
            is_far = np.ones(len(bins), bool)
            is_far[near] = False
            below, above = (counts[is_far & (bins == place + up)].any(axis=0) for up in (0, 1))
            if (below != above).any():  # some class stops here
                windows[place] = float(coding.low[near][0]), float(coding.high[near][-1])
        found[counter.schema.names[view.column]] = RoughCuts(rule, windows)
    return found


def breaks_for(table: Batches, name: Hashable, rough: RoughCuts) -> list[float]:
    """The values that a coding must keep apart, for `sharpened` to choose among."""
    breaks = [np.array(rough.cuts.edges)]
    for window in rough.windows.values():
        values = table.reduce([name], partial(_within, name, *window), np.concatenate)
        breaks.append(np.unique(values)[:: len(values) // _MOST_BREAKS + 1])
    return [float(one) for one in np.unique(np.concatenate(breaks))]


def sharpened(counter: Counter, column: int, rough: RoughCuts) -> Cuts:
    """The cuts, each moved within its window to where it leaves the least entropy."""
    coding, edges = counter.schema.codings[column], list(rough.cuts.edges)
    assert isinstance(coding, Ordered)
    for place, (low, high) in rough.windows.items():
        borders = [word_values(len(coding.words)).max(initial=-np.inf), *edges, np.inf]
        runs = np.flatnonzero((coding.high > borders[place]) & (coding.high <= borders[place + 2]))
        counts, tops = _counts(counter, column)[runs].cumsum(axis=0), coding.high[runs[:-1]]
        sides = np.stack([counts[:-1], (counts[-1] - counts[:-1]).clip(0)])
        totals = sides.sum(axis=2, keepdims=True).clip(np.finfo(float).tiny)
        loss = bits(sides, totals).sum(axis=(0, 2)) / counts[-1].sum()
        if (is_near := (tops >= low) & (tops < high)).any():
            best = float(tops[is_near][loss[is_near].round(12).argmin()])
            above = float(coding.low[np.searchsorted(coding.low, best, "right")])
            edges[place] = roundest_cut(best, above, coding.unit)
    return replace(rough.cuts, edges=tuple(edges))


def _counts(counter: Counter, column: int) -> Floats:
    """The weight of each class at each code but that for missing."""
    table, coding = (
        counter.count(counter.root, counter.view(column)),
        counter.schema.codings[column],
    )
    counts = np.zeros((coding.size, len(counter.schema.classes)))
    counts[table.level, table.state] = table.weight
    return counts[: coding.size - coding.has_missing]


def _values(name: Hashable, frame: Frame) -> Floats:
    column = as_meant(raw_column(name, frame.series(frame.position(name))), text_dates=True)
    values = as_floats(with_words(column, ()))
    return values[~np.isnan(values) & ~np.isin(values, word_values(1))]


def _within(name: Hashable, low: float, high: float, frame: Frame) -> Floats:
    values = _values(name, frame)
    return values[(values >= low) & (values <= high)]


def _distinct(names: list[Hashable], halvings: int, threads: int, frame: Frame) -> _Distinct:
    def of(name: Hashable) -> tuple[Floats, Ints]:
        values = sample = _values(name, frame)
        if halvings:
            hashes = values.view(np.uint64)
            hashes = (hashes ^ hashes >> 32) * _GOLDEN_RATIO
            sample = values[hashes >> (64 - halvings) == 0]
        return np.unique(sample), np.array([len(values), frame.rows - len(values)])

    return parallel_map(of, names, threads)


def _merge_distinct(batches: Sequence[_Distinct]) -> _Distinct:
    if len(batches) == 1:
        return batches[0]
    columns = (zip(*parts, strict=True) for parts in zip(*batches, strict=True))
    return [(np.unique(np.concatenate(values)), np.sum(rows, axis=0)) for values, rows in columns]
