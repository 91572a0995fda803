"""The target in each of some groups of rows, as a figure with the rows behind it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import isfinite
from typing import Any

import numpy as np
from scipy.special import ndtri

from catsieve.arrays import Array, Floats
from catsieve.coding.schema import TargetKind
from catsieve.coding.target import label_text
from catsieve.report.document import Bars, Mix, Table
from catsieve.report.formatting import UNDEFINED, percent
from catsieve.report.wording.phrases import amount_writer


def mix_figure(
    name: str,
    labels: Sequence[str],
    counts: Floats,
    rows: Array | None,
    classes: Sequence[Any],
    kind: TargetKind,
) -> Mix:
    """Each group's mix of classes."""
    sizes, texts = counts.sum(1) / counts.sum(), list(map(label_text, classes))
    return Mix(name, labels, sizes, texts, class_shares(counts), None, rows, kind != "classes")


def rate_figure(name: str, labels: Sequence[str], counts: Floats, rows: Array, klass: int) -> Bars:
    """Each group's share of one class."""
    rates, details = (
        class_shares(counts)[:, klass],
        numbers_table(size_columns(rows, counts.sum(1))),
    )
    return Bars(name, labels, "rate", rates, details, list(map(percent, rates, rows)), rows)


def means_figure(
    name: str, labels: Sequence[str], sizes: Floats, rows: Array, means: Floats, errors: Floats
) -> Bars:
    """Each group's mean, with its interval."""
    write, margins = amount_writer(means), ndtri(0.975) * errors
    spans = span_texts(zip(means - margins, means + margins, strict=True), write)
    details = numbers_table({"95% interval": spans, **size_columns(rows, sizes)})
    return Bars(name, labels, "mean", means, details, list(map(write, means)), rows)


def span_texts(ends: Iterable[Any], write: Callable[[float], str]) -> list[str]:
    """Intervals, from their ends."""
    return [f"{write(low)} to {write(high)}" if isfinite(low) else UNDEFINED for low, high in ends]


def size_columns(rows: Array, sizes: Floats) -> dict[str, list[str]]:
    """Each group's number of rows, and its weighted share of all."""
    return {
        "rows": [f"{one:,.0f}" for one in rows],
        "share": list(map(percent, sizes / sizes.sum())),
    }


def numbers_table(columns: dict[str, list[str]]) -> Table:
    """Columns of written numbers, by their headers."""
    return Table(list(columns), list(zip(*columns.values(), strict=True)), range(len(columns)))


def class_shares(counts: Floats) -> Floats:
    """Each row of counts as shares. Those of an empty one are NaN."""
    with np.errstate(invalid="ignore"):
        shares: Floats = counts / counts.sum(1, keepdims=True)
    return shares
