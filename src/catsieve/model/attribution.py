"""What each column contributes to predictions: to one row's, and to all of them."""

import numpy as np

from catsieve.arrays import Array, Codes, Floats
from catsieve.model.predictor import Predictor, softmax

_NODES = 32


def importance(predictor: Predictor, bins: Codes, rows: Floats, scales: Floats) -> Floats:
    """Each column's share of how far the probabilities move, over cells with so many rows.

    It is the mean of the squared move with the column alone, and of that on adding it last.
    """
    moves, base = np.zeros(bins.shape[1]), softmax(predictor.intercept)
    for batch in predictor.batches(bins, bins.shape[1]):
        parts = _parts(predictor, bins[batch])
        whole = predictor.intercept + parts.sum(0)
        squares = (softmax(predictor.intercept + parts) - base) ** 2
        squares += (softmax(whole) - softmax(whole - parts)) ** 2
        moves += squares @ scales @ rows[batch]
    return moves / moves.sum() if moves.any() else np.full(len(moves), 1 / max(len(moves), 1))


def contributions(predictor: Predictor, bins: Codes, klass: Array) -> Floats:
    """At [row, column], what the column adds to the probability of the row's class in `klass`.

    All effects grow together from nothing, and each is credited with the change that it makes on
    the way (Aumann and Shapley's value). So a row adds up to its probability less the intercept's.
    """
    nodes, lengths = np.polynomial.legendre.leggauss(_NODES)
    out = np.empty(bins.shape)
    for batch in predictor.batches(bins, bins.shape[1]):
        parts = _parts(predictor, bins[batch])
        total, own = parts.sum(0), (np.arange(parts.shape[1]), klass[batch])
        slopes = np.zeros(total.shape)
        for node, length in zip((nodes + 1) / 2, lengths / 2, strict=True):
            shares = softmax(predictor.intercept + node * total)
            slopes -= length * shares[own][:, None] * shares
            slopes[own] += length * shares[own]
        added = np.einsum("jis,is->ij", parts, slopes)
        change = softmax(predictor.intercept + total)[own] - softmax(predictor.intercept)[own[1]]
        # What the quadrature misses goes to the columns by their size.
        sizes = np.abs(added) / np.maximum(np.abs(added).sum(1, keepdims=True), 1e-300)
        out[batch] = added + sizes * (change - added.sum(1))[:, None]
    return out


def _parts(predictor: Predictor, bins: Codes) -> Floats:
    """At [column, row, class], the column's log-odds. Columns share an interaction equally."""
    parts = np.zeros((bins.shape[1], len(bins), len(predictor.intercept)))
    for term in predictor.terms:
        parts[list(term.features)] += term.log_odds(bins) / len(term.features)
    return parts
