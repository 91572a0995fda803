"""How text and numbers are written, and how values are scaled, in every renderer."""

import math
import re
from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len

from catsieve.arrays import Array, Flags, Floats

UNDEFINED = "n/a"
NEXT_TO_NONE = "·"
# Values that round to nothing must not be stretched into long bars.
SHORTEST_AXIS = 0.01
# The usual least base of a percentage in a survey's tables.
THIN_ROWS = 30
_LEAST_SHARE = 1e-5

# Controls, line separators, lone surrogates, and the marks that reorder the text after them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """The text, with characters that would act instead of show written as Python escapes."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def text_width(text: str) -> int:
    """Roughly how many Latin letters wide the text is when shown."""
    return cell_len(visible(text))


def number(value: float, decimals: int = 3) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:z,.{decimals}f}"


def matrix_entry(value: float) -> str:
    return number(value, decimals=2)


def percent(share: float, rows: float = math.inf) -> str:
    """A percentage, with two digits of what is rare. It says 0% only of none, and 100% of all.

    Less than half a row of so many is only said to be under one.
    """
    if math.isnan(share):
        return UNDEFINED
    if share <= 0 or share >= 1 - 1e-12:
        return f"{share:z.0%}"
    if (rarer := min(share, 1 - share)) < _LEAST_SHARE or (rarer * rows < 0.5 and rows > 1):
        least = max(1 / max(rows, 2), _LEAST_SHARE)
        step = 10.0 ** math.floor(math.log10(least) + 1e-9)
        least = math.ceil(least / step - 1e-9) * step
        return f"<{100 * least:.6g}%" if share < 0.5 else f">{100 - 100 * least:.6g}%"
    decimals = -1 - math.floor(math.log10(float(f"{rarer:.2g}")))
    return f"{share:.{min(decimals, 3)}%}"


def short_percent(share: float) -> str:
    """A percentage for a crowded grid, which has room for one digit of what is rare."""
    if 0 < share < 0.0005:
        return NEXT_TO_NONE
    if 0 < share < 0.0095 or 0.995 < share < 1 - 1e-12:
        return f"{min(share, 0.999):.1%}"
    return UNDEFINED if math.isnan(share) else f"{share:.0%}"


def thin(bases: Array | None, count: int) -> Flags:
    """Which of so many figures rest on too few rows to be read as they stand."""
    return np.zeros(count, bool) if bases is None else bases.round() < THIN_ROWS


def marked(labels: Sequence[str], bases: Array | None) -> tuple[list[str], list[str]]:
    """The labels with a mark on those of few rows, and a remark that explains it if any has one."""
    marks = thin(bases, len(labels)).tolist()
    texts = [label + " *" * is_thin for label, is_thin in zip(labels, marks, strict=True)]
    return texts, [f"* Fewer than {THIN_ROWS} rows: too few to rely on."] * any(marks)


def drawable(values: Floats) -> Floats:
    """The values, with zero for those that have no length or shade."""
    return np.where(np.isfinite(values), values, 0.0)


def bar_spans(values: Floats) -> list[tuple[float, float]]:
    """Each bar's start and length, as shares of an axis that just holds zero and every value."""
    values = drawable(values)
    low, high = values.min(initial=0), values.max(initial=0)
    extent = max(high - low, SHORTEST_AXIS)
    return [((min(value, 0) - low) / extent, abs(value) / extent) for value in values]
