"""Class probabilities or a quantity from bins, by adding up small tables."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from math import floor, log10, prod

import numpy as np

from catsieve.arrays import Array, Codes, Floats, Ints

# Probabilities this close are equal, so that Python and SQL, which round differently, agree.
TIE = 1e-12

_DECIMALS = 4
_MOST_DENSE_SLOTS = 2**16
_NUMBERS_AT_ONCE = 2**19


@dataclass(frozen=True, eq=False)
class Term:
    """A table of effects for some features. A row that has no entry in it adds nothing.

    Attributes:
        features: The positions of its columns.
        indexes: For each of them, the place on the table's axis of each of the column's bins.
        keys: Each entry's place on each axis.
        effects: Each entry's log-odds by class, or its one amount.
    """

    features: tuple[int, ...]
    indexes: tuple[Ints, ...]
    keys: Ints
    effects: Floats

    @cached_property
    def sizes(self) -> list[int]:
        """The length of each axis."""
        ends = zip(self.indexes, self.keys.T, strict=True)
        return [int(max(indexes.max(), keys.max(initial=0))) + 1 for indexes, keys in ends]

    def of_rows(self, bins: Codes) -> Floats:
        """What the table adds to each row of bins, laid out class by class."""
        if prod(self.sizes) <= _MOST_DENSE_SLOTS:
            parts = (
                one.take(bins[:, at]) for at, one in zip(self.features, self._offsets, strict=True)
            )
            entries = self._entry_of_slot.take(reduce(np.add, parts))
        else:
            places = [one[bins[:, at]] for at, one in zip(self.features, self.indexes, strict=True)]
            numbers = distinct_rows(np.vstack([self.keys, np.column_stack(places)]))[1]
            known, slots = np.split(numbers, [len(self.keys)])
            entries = _entries(known, len(numbers)).take(slots)
        return self._by_class.take(entries, axis=1).T

    @cached_property
    def _offsets(self) -> list[Ints]:
        """What each bin of each column adds to a row's slot."""
        return [one * prod(self.sizes[at + 1 :]) for at, one in enumerate(self.indexes)]

    @cached_property
    def _entry_of_slot(self) -> Ints:
        return _entries(np.ravel_multi_index(tuple(self.keys.T), self.sizes), prod(self.sizes))

    @cached_property
    def _by_class(self) -> Floats:
        """NumPy is slow along a short last axis, as that of a few classes would be."""
        by_class = np.zeros((self.effects.shape[1], 1 + len(self.effects)))
        by_class[:, 1:] = self.effects.T
        return by_class


def _entries(known: Ints, slots: int) -> Ints:
    """For each slot, one more than its place among the known ones, or else 0."""
    entries = np.zeros(slots, np.int64)
    entries[known] = np.arange(1, len(known) + 1)
    return entries


@dataclass(frozen=True, eq=False)
class Predictor:
    """The softmax of `intercept` plus the terms. For a quantity, that sum within `bounds`."""

    intercept: Floats
    terms: tuple[Term, ...]
    bounds: tuple[float, float] | None = None

    def sums(self, bins: Codes) -> Floats:
        """The sum of the tables, for rows of bins."""
        sums = self.intercept[:, None].repeat(len(bins), axis=1).T
        for term in self.terms:
            sums += term.of_rows(bins)
        return sums

    def link(self, sums: Floats) -> Floats:
        """What sums of effects predict."""
        return softmax(sums) if self.bounds is None else np.clip(sums, *self.bounds)

    def means(self, bins: Codes) -> Floats:
        """For rows of bins, the probability of each class, or a column of expected values."""
        distinct, places = distinct_rows(bins)
        means = np.empty((len(distinct), len(self.intercept)))
        for batch in self.batches(distinct):
            means[batch] = self.link(self.sums(distinct[batch]))
        return means.take(places, axis=0)

    def rounded(self, unit: float = 1.0, origin: float = 0.0) -> Predictor:
        """In other units, and so short that a saved model and its SQL agree exactly."""
        decimals, terms = _DECIMALS - floor(log10(unit)), []
        for term in self.terms:
            effects = (term.effects * unit).round(decimals) + 0.0  # not -0.0
            if (used := effects.any(1)).any():
                terms.append(replace(term, keys=term.keys[used], effects=effects[used]))
        intercept = self.intercept * unit + origin
        intercept = intercept.round(decimals) + 0.0 if terms else intercept
        return Predictor(intercept, tuple(terms), self.bounds)

    def batches(self, bins: Codes, width: int = 1) -> Iterator[slice]:
        """Runs of rows so short that `width` numbers for each row and class take little memory."""
        return short_runs(len(bins), len(self.intercept) * max(width, 1))


def short_runs(rows: int, numbers: int) -> Iterator[slice]:
    """At least one run of rows, each so short that so many numbers a row take little memory."""
    step = max(_NUMBERS_AT_ONCE // numbers, 1)
    return (slice(start, start + step) for start in range(0, max(rows, 1), step))


def softmax(log_odds: Floats) -> Floats:
    """Probabilities from log-odds along the last axis."""
    odds: Floats = np.exp(log_odds - log_odds.max(-1, keepdims=True))
    odds /= odds.sum(-1, keepdims=True)
    return odds


def likeliest(probabilities: Floats) -> Array:
    """The place of each row's largest probability. Ties, up to rounding, go to the first."""
    places: Array = (probabilities >= probabilities.max(1, keepdims=True) - TIE).argmax(1)
    return places


def distinct_rows(bins: Array) -> tuple[Array, Ints]:
    """The different rows of bins, and the place of each row among them."""
    places, count = np.zeros(len(bins), np.int64), 1
    for column in bins.T:
        size = int(column.max(initial=0)) + 1
        if count * size > 2**62:
            places, count = _renumbered(places, count)
        places *= size
        places += column
        count *= size
    places, count = _renumbered(places, count)
    examples = np.empty(count, np.int64)
    examples[places] = np.arange(len(bins))
    return bins.T.take(examples, axis=1).T, places


def _renumbered(keys: Ints, count: int) -> tuple[Ints, int]:
    """Keys below `count`, numbered without gaps, and how many there are."""
    if count > 32 * len(keys):
        distinct, places = np.unique(keys, return_inverse=True)
        return places, len(distinct)
    occurs = np.zeros(count, bool)
    occurs[keys] = True
    return np.cumsum(occurs)[keys] - 1, int(occurs.sum())
