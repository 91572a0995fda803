"""What each column contributes to predictions: to one row's, and to all of them."""

import numpy as np

from catsieve.arrays import Array, Codes, Floats
from catsieve.model.predictor import Predictor, softmax
from catsieve.model.scoring import Yardstick
from catsieve.model.segments import Question, Segmentation, Tree

_NODES = 32


def importance(predictor: Predictor, bins: Codes, rows: Floats, yardstick: Yardstick) -> Floats:
    """Each column's share of how far the predictions move, over cells with so many rows.

    It is the mean of the squared move with the column alone, and of that on adding it last.
    """
    moves, link = np.zeros(bins.shape[1]), predictor.link
    for batch in predictor.batches(bins, bins.shape[1]):
        parts = _parts(predictor, bins[batch])
        whole = predictor.intercept + parts.sum(0)
        squares = yardstick.loss(link(predictor.intercept + parts) - link(predictor.intercept))
        squares += yardstick.loss(link(whole) - link(whole - parts))
        moves += squares @ rows[batch]
    return moves / moves.sum() if moves.any() else np.full(len(moves), 1 / max(len(moves), 1))


def contributions(predictor: Predictor, bins: Codes, klass: Array) -> Floats:
    """At [row, column], what the column adds to a quantity, or to the probability of `klass[row]`.

    All effects grow together from nothing, and each is credited with the change that it makes on
    the way (Aumann and Shapley's value). So a row adds up to its prediction less the intercept's.
    """
    out, link, start = np.empty(bins.shape), predictor.link, predictor.intercept
    for batch in predictor.batches(bins, bins.shape[1]):
        parts = _parts(predictor, bins[batch])
        total, own = parts.sum(0), (np.arange(parts.shape[1]), klass[batch])
        slopes = np.ones(total.shape) if predictor.bounds else _mean_slopes(start, total, own)
        added = np.einsum("jis,is->ij", parts, slopes)
        change = link(start + total)[own] - link(start)[own[1]]
        # What the quadrature or a bound takes away goes to the columns by their size.
        sizes = np.abs(added) / np.maximum(np.abs(added).sum(1, keepdims=True), 1e-300)
        out[batch] = added + sizes * (change - added.sum(1))[:, None]
    return out


def path_contributions(found: Segmentation, bins: Codes, klass: Array) -> Floats:
    """At [row, column], what the column's questions add to the mean of `klass[row]`.

    Each answer moves a row from the mean of all the leaves below the question to the mean of those
    on its own side. So a row adds up to its segment's mean less the overall one.
    """
    parts, leaf_shares = np.zeros(bins.shape), iter(found.leaf_shares)

    def descend(node: Tree, rows: Array) -> tuple[float, Floats]:
        """Credit the questions from this node down, and give its share and its means."""
        if not isinstance(node, Question):
            return max(next(leaf_shares), 1e-100), found.means[node]
        is_yes = np.isin(bins[rows, node.feature], node.bins)
        sides = [(node.yes, rows[is_yes]), (node.no, rows[~is_yes])]
        shares, means = zip(*(descend(*side) for side in sides), strict=True)
        before = np.average(means, 0, shares)
        for (_, own), after in zip(sides, means, strict=True):
            parts[own, node.feature] += (after - before)[klass[own]]
        return sum(shares), before

    descend(found.tree, np.arange(len(bins)))
    return parts


def _mean_slopes(start: Floats, total: Floats, own: tuple[Array, Array]) -> Floats:
    """How a row's own probability moves with each class's log-odds, on the way from the start."""
    nodes, lengths = np.polynomial.legendre.leggauss(_NODES)
    slopes = np.zeros(total.shape)
    for node, length in zip((nodes + 1) / 2, lengths / 2, strict=True):
        shares = softmax(start + node * total)
        slopes -= length * shares[own][:, None] * shares
        slopes[own] += length * shares[own]
    return slopes


def _parts(predictor: Predictor, bins: Codes) -> Floats:
    """At [column, row, class], the column's effects. Columns share an interaction equally."""
    parts = np.zeros((bins.shape[1], len(predictor.intercept), len(bins))).transpose(0, 2, 1)
    for term in predictor.terms:
        share = term.of_rows(bins) / len(term.features)
        for feature in term.features:
            parts[feature] += share
    return parts
