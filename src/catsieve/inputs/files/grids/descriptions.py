"""Rows below a header that describe the columns: questions, choices, types, roles or units.

Whatever wrote them, they are unlike the data. A column of numbers, or of a few labels, seldom
holds anything new, so a row that is new in such columns and usual in none is not one of its rows.
"""

from collections import Counter
from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from catsieve.inputs.files.grids.rows import NUMERAL, Row
from catsieve.inputs.text.markers import MISSING_MARKERS

_MOST_ROWS = 3
_SELDOM = 1 / 4
_CONVINCING = 1 / 100
_NUMBER = "0"


class _Oddity(NamedTuple):
    chance: float  # that a row of data would be as odd
    explained: bool  # whether a description would be odd in this way


def count_descriptions(header: Row, below: Sequence[Row]) -> int:
    """How many of the rows below a header describe its columns."""
    for count in range(min(_MOST_ROWS, len(below) - 1), 0, -1):
        found = [_oddities(header, row, below[:count], below[count:]) for row in below[:count]]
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


def _oddities(header: Row, row: Row, block: Sequence[Row], data: Sequence[Row]) -> list[_Oddity]:
    """The ways in which a row of a block is unlike the data. None, if it is also like them."""
    # A ticked box repeats the name of its choice, so these columns cannot tell.
    spans = _spans(header, row) if row is block[0] else {}
    places = [at for at in range(len(header.cells)) if at not in spans]
    if any(NUMERAL.fullmatch(row.cell(at)) for at in places):
        return []
    words, gaps, usual, uses = [], [], 0, Counter(row.words)
    for at in places:
        cell, seen = row.cell(at), Counter(_kind(one.cell(at)) for one in data)
        # Good and Turing: new values come about as often as those that were seen once.
        chance = (sum(rows == 1 for rows in seen.values()) + 1) / (len(data) + 1)
        of_numbers = seen.keys() - {""} == {_NUMBER}
        if not cell:
            gaps += [_Oddity(chance, of_numbers)] * ("" not in seen and chance <= _SELDOM)
        elif not _kind(cell) or cell in seen or sum(one.cell(at) == cell for one in block) > 1:
            usual += 1
            if 5 * usual > len(places):
                return []
        elif chance <= _SELDOM:
            is_wordy = len(cell) > 2 * max(map(len, seen)) and " " in cell
            words.append(_Oddity(chance, of_numbers or is_wordy or uses[cell] > 1))
    if 4 * usual > len(words) or not (words or spans or row is not block[0]):
        return []
    # Gaps go together, so they count once.
    return [
        *words,
        *sorted(gaps, key=lambda gap: not gap.explained)[:1],
        *[_Oddity(_CONVINCING, True)] * bool(spans),
    ]


def _kind(cell: str) -> str:
    if cell.lower() in MISSING_MARKERS:
        return ""
    return _NUMBER if NUMERAL.fullmatch(cell) else cell
