"""Rows below a header that describe the columns: questions, choices, types, roles or units.

Whatever wrote them, they are unlike the data. A column of numbers, or of a few labels, seldom
holds anything new, so a row that is new in such columns and usual in none is not one of its rows.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from math import prod
from typing import NamedTuple

from catsieve.inputs.files.grids.rows import NUMERAL, Row
from catsieve.inputs.text.markers import MISSING_MARKERS

_MOST_ROWS = 3
_SELDOM = 1 / 4
_CONVINCING = 1 / 100
_NEW_TO_USUAL = 4  # a type such as d may also be a label
_NUMBER = "0"


class _Oddity(NamedTuple):
    chance: float  # that a row of data would be as odd
    explained: bool  # whether a description would be odd in this way


def count_descriptions(header: Row, below: Sequence[Row]) -> int:
    """How many of the rows below a header describe its columns."""
    candidates = takewhile(lambda row: _may_describe(header, row, below), below[:_MOST_ROWS])
    for count in range(min(len(list(candidates)), len(below) - 1), 0, -1):
        found = [_oddities(header, row, below, count) for row in below[:count]]
        oddities = [oddity for row in found for oddity in row]
        is_unlikely = prod(one.chance for one in oddities) <= _CONVINCING
        if (
            all(found)
            and len(oddities) > 1
            and is_unlikely
            and any(one.explained for one in found[0])
        ):
            return count
    return 0


def described(header: Row, row: Row) -> tuple[list[str], dict[int, str]]:
    """The names, with the row's cell added where they are not enough, and titles by place."""
    names, spans = list(header.cells), _spans(header, row)
    repeated = Counter(header.words)
    for at in range(len(names)):
        if row.cell(at) and (at in spans or repeated[header.cell(at)] > 1):
            names[at] = f"{header.cell(spans.get(at, at))}: {row.cell(at)}"
    uses = Counter(row.words)
    is_wording = not spans and 2 * len(uses) > len(header.filled)
    own = [at for at in header.filled if is_wording and uses[row.cell(at)] == 1]
    return names, {at: row.cell(at) for at in own if len(row.cell(at)) > len(names[at])}


def _spans(header: Row, row: Row) -> dict[int, int]:
    """For each column under a name that stands over several, the place of that name."""
    spans, start = {}, None
    for at in range(len(header.cells)):
        if header.cell(at):
            start = at
        elif start is not None and row.cell(at):
            spans[start] = spans[at] = start
    return spans


def _telling(header: Row, row: Row, below: Sequence[Row]) -> list[int]:
    """The places but for choices, since a ticked box repeats the name of its choice."""
    spans = _spans(header, row) if row is below[0] else {}
    return [at for at in range(len(header.cells)) if at not in spans]


def _is_usual(row: Row, at: int, below: Sequence[Row]) -> bool:
    cell = row.cell(at)
    repeats = (other.cell(at) == cell for other in below if other is not row)
    return bool(cell) and (not _kind(cell) or any(repeats))


def _may_describe(header: Row, row: Row, below: Sequence[Row]) -> bool:
    """A quick test, which nearly any row of data fails."""
    places = _telling(header, row, below)
    if any(NUMERAL.fullmatch(row.cell(at)) for at in places):
        return False
    return _NEW_TO_USUAL * sum(_is_usual(row, at, below) for at in places) <= len(places)


def _oddities(header: Row, row: Row, below: Sequence[Row], count: int) -> list[_Oddity]:
    """How one of the first `count` rows is unlike the rest. Not at all, if it is also like them."""
    places, data, uses = _telling(header, row, below), below[count:], Counter(row.words)
    words, gaps, usual = [], [], 0
    for at in places:
        cell, seen = row.cell(at), Counter(_kind(one.cell(at)) for one in data)
        # Good and Turing: new values come about as often as those that were seen once.
        chance = (sum(rows == 1 for rows in seen.values()) + 1) / (len(data) + 1)
        of_numbers = seen.keys() - {""} == {_NUMBER}
        if _is_usual(row, at, below):
            usual += 1
        elif cell and chance <= _SELDOM:
            is_wordy = len(cell) > 2 * max(map(len, seen)) and " " in cell
            words.append(_Oddity(chance, of_numbers or is_wordy or uses[cell] > 1))
        elif chance <= _SELDOM and "" not in seen:
            gaps.append(_Oddity(chance, of_numbers))
    choices = [_Oddity(_CONVINCING, True)] if len(places) < len(header.cells) else []
    if _NEW_TO_USUAL * usual > len(words) or (row is below[0] and not words and not choices):
        return []
    gaps.sort(key=lambda gap: not gap.explained)
    return [*words, *choices, *gaps[:1]]  # gaps go together, so they count once


def _kind(cell: str) -> str:
    if cell.lower() in MISSING_MARKERS:
        return ""
    return _NUMBER if NUMERAL.fullmatch(cell) else cell
