"""Pointing out a predictor that is another set of sampling weights."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from catsieve.arrays import Codes, Floats
from catsieve.coding.columns.codes import Ordered
from catsieve.counting.counter import Counter
from catsieve.counting.piece import Piece

_NAMED_AS_WEIGHT = re.compile(r"(?i)wt|wgt|wght|weight|gewicht|pond|peso")
_LEAST_CORRELATION = 0.5


def with_second_weights_noted(counter: Counter) -> Counter:
    """The counter, with a note if columns are named like weights and rise with those in use."""
    schema = counter.schema
    logs = {
        at: np.append(np.log(coding.high.clip(coding.high[coding.high > 0][0])), np.nan)
        for at, (name, coding) in enumerate(zip(schema.names, schema.codings, strict=True))
        if isinstance(coding, Ordered) and coding.low[0] >= 0 < coding.high[-1]
        if _NAMED_AS_WEIGHT.search(str(name))
    }
    if not logs:
        return counter
    names = []
    for at, sums in zip(logs, counter.total(partial(_products, logs), counter.root), strict=True):
        spread = sums[1:, 1:] * sums[0, 0] - np.outer(sums[0, 1:], sums[0, 1:])
        if spread[0, 1] > _LEAST_CORRELATION * np.sqrt(abs(spread[0, 0] * spread[1, 1])):
            names.append(schema.names[at])
    if not names:
        return counter
    more = f", and so do {len(names) - 1:,} more" * (len(names) > 1)
    note = (
        f"Column {names[0]!r} looks like another set of weights{more}. Weights describe the "
        "sample and explain nothing: list such a column in exclude."
    )
    return counter.described_by(replace(schema, notes=[*schema.notes, note]))


def _products(logs: dict[int, Floats], piece: Piece, _: Codes) -> Floats:
    """For each column, the sums of products of 1, its logarithm and that of the weights."""
    assert piece.weights is not None
    weights, sums = np.log(piece.weights), []
    for at, by_code in logs.items():
        terms = np.stack([np.ones(len(piece)), by_code[piece.columns.arrays[at]], weights])
        terms = terms[:, ~np.isnan(terms[1])]
        sums.append(terms @ terms.T)
    return np.array(sums)
