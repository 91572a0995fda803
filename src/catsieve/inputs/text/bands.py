"""Labels that are plainly bands of numbers, such as "18-24", "$25000 to 29999" or "65+"."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import inf
from typing import Any

_NUMBER = r"(?:(?<![\w.])(?<![\d%] )-)?(?:inf|\d+(?:[, ]\d{3})*(?:\.\d+)?(?: ?k\b)?)"
_SPLIT = re.compile(f"({_NUMBER})")
_BETWEEN = re.compile(r"(-|\u2013|\u2014|to|and|,|\.\.+|<=?\.*x?<=?|-<|to(under|lessthan))")
_BELOW = re.compile(r"[<\u2264]|\b(under|below|less|fewer|younger|lower|up to|lt|at most)\b")
_ABOVE = re.compile(r"[>\u2265+]|\b(over|above|more|older|greater|higher|plus|up|gt|at least)\b")
_CURRENCY = re.compile("[$\u00a3\u20ac\u00a5%]")

Span = tuple[float, float]


def in_band_order(labels: Sequence[Any]) -> list[Any] | None:
    """The labels from low to high, if each is a band or a number and no two overlap."""
    spans = []
    for label in labels:
        if (span := _span(label)) is None:
            return None
        spans.append(span)
    ranked = sorted(range(len(spans)), key=spans.__getitem__)
    rising = [spans[at] for at in ranked]
    if all(high == inf for _, high in rising):  # each is named by its start, as in "over 20"
        rising = [(low, low) for low, _ in rising]
    if any(one == other or one[1] > other[0] for one, other in pairwise(rising)):
        return None
    return [labels[at] for at in ranked] if any(low < high for low, high in spans) else None


@lru_cache(maxsize=1024, typed=True)  # the columns of a survey share their labels
def _span(label: Any) -> Span | None:
    if hasattr(label, "left") and hasattr(label, "right"):  # an interval, as from pandas.cut
        label = f"{label.left},  {label.right}"
    text = _CURRENCY.sub("", str(label).lower())
    if text == "none":
        return 0, 0
    parts = _SPLIT.split(text)
    if len(parts) not in (3, 5) or parts[0][-1:].isalpha():  # A12 is a code
        return None
    numbers = [_value(part) for part in parts[1::2]]
    if len(numbers) == 2:
        is_band = _BETWEEN.fullmatch(parts[2].replace(" ", "")) and numbers[0] < numbers[1]
        return (numbers[0], numbers[1]) if is_band else None
    if _BELOW.search(text):
        return -inf, numbers[0]
    return numbers[0], inf if _ABOVE.search(text) else numbers[0]


def _value(text: str) -> float:
    return float(re.sub("[, k]", "", text)) * (1000 if text.endswith("k") else 1)
