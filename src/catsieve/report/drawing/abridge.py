"""Cut a figure that is too big to read down to its most telling part, and say what is left out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from catsieve.arrays import Floats
from catsieve.report.document import Bars, HeatMap, Mix, Table
from catsieve.report.formatting import (
    NEXT_TO_NONE,
    UNDEFINED,
    marked,
    matrix_entry,
    number,
    percent,
    short_percent,
)

_Item = TypeVar("_Item")
_Labelled = TypeVar("_Labelled", Bars, Mix)

_LEADERS = 3
_FITS_A_PAGE, _FITS_A_PHONE = 0.08, 0.11  # The least share of a bar that holds its figure.
_MAX_SIDE = 30  # As many two-digit entries as stay legible across a printed page.


def largest(values: Floats, limit: int) -> list[int]:
    """The positions of the largest values, largest first. Ties go to the earlier; NaN is last."""
    return [int(position) for position in np.argsort(-values, kind="stable")[:limit]]


def leaders(values: Floats) -> list[int]:
    """The positions of the few values that sum up a row."""
    return [position for position in largest(values, _LEADERS) if values[position] > 0]


def captioned(mix: Mix, shares: Floats) -> dict[int, bool]:
    """The classes to write under a bar, each with whether only a narrow page needs it.

    They are those with no room for a figure, and the leaders where colours are too many to tell.
    """
    named = [] if mix.is_ordered or len(mix.classes) <= _LEADERS else leaders(shares)
    return {
        at: at not in named and share >= _FITS_A_PAGE
        for at, share in enumerate(shares.tolist())
        if at in named or 0 < share < _FITS_A_PHONE
    }


def limit_table(table: Table, limit: int) -> tuple[Table, list[str]]:
    """The first `limit` rows, and a remark if there were more."""
    return replace(table, rows=table.rows[:limit]), _showing("first {}", limit, len(table.rows))


def limit_bars(bars: Bars, limit: int) -> tuple[Bars, list[str]]:
    """The `limit` highest bars, in their own order, and a remark if there were more."""
    kept = sorted(largest(bars.values, limit))
    texts = _pick(bars.texts, kept) if bars.texts else [*map(number, bars.values[kept])]
    keys = bars.keys and _pick(bars.keys, kept)
    shorter = replace(bars, values=bars.values[kept], texts=texts, keys=keys)
    shorter, remarks = _keep_labels(shorter, kept)
    return shorter, [*_showing("{} highest", limit, len(bars.labels)), *remarks]


def limit_mix(mix: Mix, limit: int) -> tuple[Mix, list[str]]:
    """The `limit` most common labels, in their own order, and a remark if there were more."""
    kept = sorted(largest(mix.sizes, limit))
    shorter, remarks = _keep_labels(
        replace(mix, sizes=mix.sizes[kept], shares=mix.shares[kept]), kept
    )
    return shorter, [*_showing("{} most common", limit, len(mix.labels)), *remarks]


def crop(heat_map: HeatMap) -> tuple[HeatMap, list[str]]:
    """As many rows and columns as can be drawn: those that hold the largest values."""
    height, width = heat_map.values.shape
    if max(height, width) <= _MAX_SIDE:
        return heat_map, []
    values = telling_values(heat_map)
    row_peaks, column_peaks = _peaks(values), _peaks(values.T)
    if _same_axes(heat_map):
        row_peaks = column_peaks = np.fmax(row_peaks, column_peaks)
    rows, columns = (sorted(largest(peaks, _MAX_SIDE)) for peaks in (row_peaks, column_peaks))
    cropped = replace(
        heat_map,
        rows=_pick(heat_map.rows, rows),
        columns=_pick(heat_map.columns, columns),
        values=heat_map.values[np.ix_(rows, columns)],
    )
    return cropped, [
        f"Showing the {len(rows)} of {height:,} rows and {len(columns)} of {width:,} columns "
        "that hold the largest values."
    ]


def largest_entries(heat_map: HeatMap, limit: int) -> tuple[Table, list[str]]:
    """A matrix too wide to draw, as a list of the largest entries in at most `limit` rows."""
    height, width = heat_map.values.shape
    values = telling_values(heat_map)
    rows = [
        (heat_map.rows[row], _list_leaders(heat_map.columns, values[row], matrix_entry))
        for row in sorted(largest(_peaks(values), limit))
    ]
    remarks = [f"Each row lists up to {_LEADERS} of its {width:,} values, the largest first."]
    if height > limit:
        remarks.append(f"Showing the {limit} of {height:,} rows that hold the largest values.")
    return Table((heat_map.row_name, heat_map.column_name), rows), remarks


def commonest_classes(mix: Mix) -> tuple[Table, list[str]]:
    """A mix of too many classes to tabulate, as a list of the most common ones in each row."""
    bases = np.full(len(mix.labels), np.inf) if mix.bases is None else mix.bases
    rows = [
        (_list_leaders(mix.classes, shares, partial(percent, rows=base)),)
        for shares, base in zip(mix.shares, bases, strict=True)
    ]
    remark = f"Each row lists up to {_LEADERS} of the {len(mix.classes):,} classes."
    return Table(("Most common classes",), rows), [remark] if len(mix.classes) > _LEADERS else []


def numbered(names: Sequence[str]) -> tuple[Sequence[str], list[str]]:
    """Numbers in place of some names, and the key to them."""
    numbers = [f"({at + 1})" for at in range(len(names))]
    return numbers, [f"{number} {name}" for number, name in zip(numbers, names, strict=True)]


def number_columns(heat_map: HeatMap) -> tuple[HeatMap, list[str]]:
    """The matrix with numbers in place of column names that are too long, and the key to them."""
    numbers, key = numbered(heat_map.columns)
    if _same_axes(heat_map):
        return replace(heat_map, rows=key, columns=numbers), []
    return replace(heat_map, columns=numbers), key


def mix_as_heat_map(mix: Mix) -> tuple[HeatMap, list[str]]:
    """A mix of more classes than colours can tell apart, with a column for each class."""
    kept = sorted(largest(_peaks(mix.shares.T), _MAX_SIDE))
    classes = _pick(mix.classes, kept)
    shares = mix.shares[:, kept]
    if mix.bases is not None:  # less than half a row is next to none
        shares = np.where(shares * mix.bases[:, None] < 0.5, np.minimum(shares, 1e-9), shares)
    heat_map = HeatMap(mix.label_name, mix.labels, "Class", classes, shares)
    remarks = _showing("{} classes with the largest shares, out", _MAX_SIDE, len(mix.classes))
    has_dots = NEXT_TO_NONE in map(short_percent, heat_map.values.flat)
    return heat_map, [*remarks, *[f"{NEXT_TO_NONE} Next to none."] * has_dots]


def sizes_and_details(mix: Mix) -> Table:
    """What is said of each label besides its mix."""
    details = mix.details or Table((), [()] * len(mix.labels))
    rows = [(size, *row) for size, row in zip(sizes(mix), details.rows, strict=True)]
    return Table(("Rows", *details.headers), rows, [0, *(at + 1 for at in details.numbers)])


def sizes(mix: Mix) -> list[str]:
    """Each label's share of all rows, after their number if that is known."""
    if mix.bases is None:
        return [*map(percent, mix.sizes)]
    return [
        f"{rows:,.0f} ({percent(size)})" for rows, size in zip(mix.bases, mix.sizes, strict=True)
    ]


def telling_values(heat_map: HeatMap) -> Floats:
    """The values, with NaN for those on a trivial diagonal."""
    if not heat_map.trivial_diagonal:
        return heat_map.values
    values = heat_map.values.astype(float)
    np.fill_diagonal(values, np.nan)
    return values


def _same_axes(heat_map: HeatMap) -> bool:
    return list(heat_map.rows) == list(heat_map.columns)


def _showing(which: str, limit: int, total: int) -> list[str]:
    return [f"Showing the {which.format(limit)} of {total:,}."] if total > limit else []


def _list_leaders(names: Sequence[str], values: Floats, write: Callable[[float], str]) -> str:
    if np.isnan(values).all():
        return UNDEFINED
    entries = (f"{names[at]} ({write(values[at])})" for at in leaders(values))
    return ", ".join(entries) or "none above 0"


def _peaks(values: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(values, axis=1, initial=-np.inf))


def _keep_labels(figure: _Labelled, kept: list[int]) -> tuple[_Labelled, list[str]]:
    details = figure.details and replace(figure.details, rows=_pick(figure.details.rows, kept))
    bases = None if figure.bases is None else figure.bases[kept]
    labels, remarks = marked(_pick(figure.labels, kept), bases)
    return replace(figure, labels=labels, details=details, bases=bases), remarks


def _pick(items: Sequence[_Item], positions: Sequence[int]) -> list[_Item]:
    return [items[position] for position in positions]
