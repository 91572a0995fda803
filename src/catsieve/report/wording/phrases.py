"""Columns, bins and figures as people say them. Tables for programs keep the exact forms."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress, filterfalse
from math import floor, isfinite, log10
from operator import countOf
from typing import Any

import numpy as np

from catsieve.arrays import Flags, Floats
from catsieve.binning.rules import Cuts, Rule
from catsieve.coding.target import label_text
from catsieve.inputs.text.bands import in_band_order
from catsieve.inputs.text.markers import is_no_answer
from catsieve.inputs.units import Unit, from_number
from catsieve.model.bins import Bins, ColumnBins
from catsieve.report.formatting import number
from catsieve.report.wording.words import counted, listed

_MOST_LEVELS, _FEWEST_IN_A_RUN = 6, 4
_LIKE_A_RULE = re.compile(r"[,;] | n?or |^(not|neither) |^(missing|\W*)$")
_MOST_NAMED, _LONGEST_NAMES = 4, 80
# Amounts outside these sizes are written with an exponent.
_LEAST_IN_FULL, _MOST_IN_FULL = 1e-9, 1e15


def worded(name: Hashable, titles: Mapping[Any, str]) -> str:
    """A survey file's wording for a column, or else its name."""
    if not (title := titles.get(name)):
        return label_text(name)
    # The items of a grid often share their question.
    return title if countOf(titles.values(), title) == 1 else keyed(name, titles)


def keyed(name: Hashable, titles: Mapping[Any, str]) -> str:
    """Both, for a reader who must also find the column."""
    text, title = label_text(name), titles.get(name)
    return f"{title} ({text})" if title and title != text else text


def spoken(name: Hashable, titles: Mapping[Any, str]) -> str:
    """The same within a sentence, where a question needs quotes."""
    text = worded(name, titles)
    return f'"{text}"' if _is_question(name, titles) and " " in text else text


def names_words(names: Sequence[Hashable], titles: Mapping[Any, str], most: int = 12) -> str:
    """Some columns within a sentence."""
    return listed([*(spoken(name, titles) for name in names[:most]), *names[most:]], most)


def by_words(name: Hashable, titles: Mapping[Any, str]) -> str:
    """The title of a table by a column. A question is one by itself."""
    return worded(name, titles) if _is_question(name, titles) else f"By {label_text(name)}"


def answer_words(target: Sequence[Hashable], titles: Mapping[Any, str]) -> str:
    """The target once it has been named, since a long question is tiring to read again."""
    text = names_words(target, titles)
    return "the answer" if len(text) > _LONGEST_NAMES / 2 and text.endswith('"') else text


def few_words(names: Sequence[Hashable], titles: Mapping[Any, str]) -> str:
    """Some columns within a headline: their names if that is short, and else their number."""
    text = names_words(names, titles)
    is_short = len(names) <= _MOST_NAMED and len(text) <= _LONGEST_NAMES
    return text if is_short or len(names) == 1 else counted(len(names), "column")


def bin_words(rule: Rule) -> list[str]:
    """Each of a rule's own bins, and then that for missing."""
    if isinstance(rule, Cuts):
        spans = [_span(rule, at, at) for at in range(len(rule.edges) + 1)]
        texts = [*spans, *(point_words(value, rule.unit) for value in rule.special), *rule.words]
    else:
        texts = [", ".join(_shortened(group)) for group in rule.groups]
    if rule.missing is not None:
        texts[rule.missing] += " or missing"
    return [*texts, "(missing)"]


def condition_words(
    name: str, column: ColumnBins, allowed: Flags, is_prose: bool = False, most: int = _MOST_LEVELS
) -> str:
    """That a column is in some bins, with missing named wherever fitting saw it."""
    rule, own = column.rule, allowed[: column.rule.size]
    place = rule.size if rule.missing is None else rule.missing
    has_missing = bool(column.counts[place].any())
    missing = ["missing"] * (has_missing and bool(allowed[place]))
    if own.all() and has_missing and not missing:
        return f"{name} is not missing"
    if isinstance(rule, Cuts):
        count = len(rule.edges) + 1
        spans = [_span(rule, first, last) for first, last in _runs(own[:count])]
        others = [
            text
            for text, kept in zip(bin_words(replace(rule, missing=None)), own, strict=False)
            if kept
        ]
        others = others[own[:count].sum() :]
        verb = "is " * (is_prose or not spans or name.endswith('"') or spans[0][0] == "0")
        return f"{name} {verb}{' or '.join([*spans, *others, *missing])}"
    most = most // 2 if is_prose else most
    inside, outside = (
        [*chain.from_iterable(compress(rule.groups, own == side))] for side in (True, False)
    )
    if run := _run_of_bands(inside, outside):
        return f"{name} is {' or '.join([run, *missing])}"
    # A denial is harder to read, so it must save words.
    if not allowed[-1] or len(inside) <= max(len(outside), 2) + has_missing:
        return (
            f"{name} is {listed([*_shortened(inside, most, _in_a_list), *missing], most + 2, 'or')}"
        )
    barred = [*_shortened(outside, most, _in_a_list), *["missing"] * (has_missing and not missing)]
    denial = f"{'neither' if len(barred) > 1 else 'not'} {listed(barred, most + 2, 'nor')}"
    return f"{name} is {denial}{', or is missing' * len(missing)}"


def point_words(value: float, unit: Unit) -> str:
    """A number, date or time."""
    point: Any = from_number(value, unit)
    return f"{point:,}" if unit == "number" and abs(value) >= 10_000 else str(point)


def focus_words(bins: Bins, focus: Sequence[int]) -> str:
    """Some classes. Words are quoted, since they could be read as a part of the sentence."""
    classes = [f'"{one}"' if isinstance(one := bins.classes[at], str) else one for at in focus]
    if bins.kind == "ordered" and len(focus) > 2 and focus[0] + len(focus) == len(bins.classes):
        # Words are named at both ends, since a scale may start at its best.
        end = f"through {classes[-1]}" if isinstance(classes[0], str) else "or above"
        return f"{label_text(classes[0])} {end}"
    return listed(classes, _MOST_LEVELS, "or")


def measure_words(bins: Bins, focus: Sequence[int]) -> str:
    """The rate of some classes or, without any, the mean, to begin a sentence."""
    target = names_words(bins.target, bins.titles)
    if not focus:
        return f"The mean of {target}"
    if answer_words(bins.target, bins.titles) != target:  # the report's title has the question
        return f"The share who answer {focus_words(bins, focus)}"
    if target.endswith('?"'):
        return f"The share who answer {focus_words(bins, focus)} to {target}"
    return f"The share whose {target} is {focus_words(bins, focus)}"


def amount_writer(values: Floats) -> Callable[[float], str]:
    """A way to write a quantity's values with enough digits to tell them apart."""
    finite = values[np.isfinite(values)]
    largest = np.abs(finite).max(initial=0)
    if not largest:
        return partial(number, decimals=0)
    last_place = floor(log10(min(np.ptp(finite) or largest, 1e308))) - 2
    if _LEAST_IN_FULL <= largest < _MOST_IN_FULL:
        return partial(number, decimals=max(-last_place, 0))
    digits = max(floor(log10(largest)) - last_place, 2)
    return lambda value: f"{value:z.{digits}e}" if isfinite(value) else number(value)


def _is_question(name: Hashable, titles: Mapping[Any, str]) -> bool:
    """A survey file has its wording beside the name, and an export has it as the name."""
    return name in titles or label_text(name).endswith("?")


def _shortened(
    levels: Sequence[Any], most: int = _MOST_LEVELS, write: Callable[[Any], str] = label_text
) -> list[str]:
    if (more := len(levels) - most) > 1:
        return [*map(write, levels[:most]), f"{more:,} others"]
    return list(map(write, levels))


def _in_a_list(label: Any) -> str:
    """A label, in quotes if it could be taken for a part of the rule."""
    text = label_text(label)
    return f'"{text}"' if _LIKE_A_RULE.search(text) else text


def _run_of_bands(inside: Sequence[Any], outside: Sequence[Any]) -> str | None:
    """Many labels by their ends, if they are bands of numbers and no other lies among them."""
    if len(inside) < _FEWEST_IN_A_RUN:
        return None
    bands = in_band_order([*inside, *filterfalse(is_no_answer, outside)]) or []
    match list(_runs(np.fromiter(map(set(inside).__contains__, bands), bool))):
        case [(first, last)]:
            return f'"{bands[first]}" through "{bands[last]}"'
    return None


def _runs(flags: Flags) -> Iterator[tuple[int, int]]:
    ends = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return ((first, stop - 1) for first, stop in ends.tolist())


def _span(rule: Cuts, first: int, last: int) -> str:
    over = "over" if rule.unit in ("number", "duration") else "after"
    ends = [
        f"{over} {point_words(edge, rule.unit)}" for edge in rule.edges[first - 1 : first] if first
    ]
    ends += [f"up to {point_words(edge, rule.unit)}" for edge in rule.edges[last : last + 1]]
    return "0 or less" if ends == ["up to 0"] else ", ".join(ends) or "any value"
