"""A few words among many numbers, such as "approx 1200" or "<5": levels beside a measurement.

Word i travels as a float below any real value, so that a column stays one array of numbers.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from catsieve.arrays import Array, Floats
from catsieve.inputs.raw import Indexed, Raw
from catsieve.inputs.text.markers import MISSING_MARKERS
from catsieve.runtime.forking import check_polars_can_run

MOST_WORDS = 3
_GLANCE = 64
_NUMBER = re.compile(r"(?i)[^a-z]*[0-9](e[^a-z]+|[^a-z]*)")  # any number is like this
# Codes such as 007, V57 and 12A, or numbers in another convention. Either makes all values labels.
_NO_WORD = re.compile(r"[A-Za-z]{0,3}-?[0-9][0-9.,/-]*[A-Za-z]?")


def word_values(count: int) -> Floats:
    """The rising floats that stand for the first so many words."""
    return np.finfo(np.float64).min / np.arange(1.0, count + 1)


def may_hold_words(labels: Array) -> bool:
    """Whether some of a column's labels could be numbers and a few words."""
    first = [one for one in labels[:_GLANCE] if not _is_missing(one)]
    are_plain = all(type(one) in (str, int, float) for one in first)
    return are_plain and sum(not _NUMBER.fullmatch(str(one)) for one in first) <= MOST_WORDS


def words_among(labels: Array) -> tuple[str, ...]:
    """The words, if all of a column's other labels are numbers that have one sure reading."""
    numbers = _numbers(labels)
    others = [one for one in labels[np.isnan(numbers)] if not _is_missing(one)]
    if len(others) > MOST_WORDS or np.isinf(numbers).any():
        return ()
    if not all(isinstance(one, str) and not _NO_WORD.fullmatch(one) for one in others):
        return ()
    with_commas = _numbers(labels[known := ~np.isnan(numbers)], ",")
    is_doubtful = not np.isnan(with_commas).any() and (with_commas != numbers[known]).any()
    return () if is_doubtful else tuple(sorted({one.strip(" ") for one in others}))


def with_words(column: Raw, words: Sequence[str]) -> Raw:
    """Labels as numbers and `word_values`. Any other word is the one after the last."""
    if not isinstance(column, Indexed) or column.unit:
        return column
    numbers, values = _numbers(column.values), word_values(len(words) + 1)
    places = {word: at for at, word in enumerate(words)}
    for at in np.flatnonzero(np.isnan(numbers)):
        if not _is_missing(label := column.values[at]):
            numbers[at] = values[places.get(str(label).strip(" "), -1)]
    return Indexed(column.codes, numbers, "number")


def _is_missing(label: Any) -> bool:
    return label is None or str(label).strip().lower() in MISSING_MARKERS


def _numbers(labels: Array, decimal: Any = ".") -> Floats:
    """Each label's number, or NaN."""
    import polars as pl

    from catsieve.inputs.text import spellings

    check_polars_can_run()
    text = pl.Series([str(one) for one in labels], dtype=pl.String)
    is_number = spellings.convert(text, lambda value: spellings.is_number(value, decimal))
    numbers = np.full(len(labels), np.nan)
    if (parsed := spellings.parse_numbers(text.filter(is_number), decimal)) is not None:
        numbers[is_number.to_numpy()] = parsed.cast(pl.Float64).to_numpy()
    return numbers
