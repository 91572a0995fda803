"""From a table and a request to coded columns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from catsieve.arrays import Codes, Flags, Floats
from catsieve.errors import DataError
from catsieve.runtime.threads import parallel_map, thread_count
from catsieve.table.census import take_census
from catsieve.table.coded import CodedRows, Schema
from catsieve.table.coding import Coding, Nominal, coding_from, encode
from catsieve.table.frames import Frame, open_frame
from catsieve.table.limits import MOST_COLUMNS, MOST_ROWS_IN_MEMORY, check_limit
from catsieve.table.matrix import small_integer_columns
from catsieve.table.meaning import as_meant, as_ordered
from catsieve.table.raw import Raw, as_labels, from_integers
from catsieve.table.request import Request
from catsieve.table.roles import FEWEST_ROWS_TO_TELL, lookalike_note, reason_to_set_aside
from catsieve.table.rows import Rows, choose_rows
from catsieve.table.series import NestedValuesError, raw_column
from catsieve.table.target import code_target

# Below this, Python's own work outweighs the rows', and threads only queue for the GIL.
_ROWS_WORTH_THREADS = 20_000


@dataclass(frozen=True)
class _Columns:
    names: Sequence[Hashable]
    codings: Sequence[Coding]
    codes: Sequence[Codes] | Codes
    set_aside: dict[Hashable, str]


def prepare(data: Any, request: Request) -> tuple[Schema, CodedRows]:
    """Choose the rows, decide each column's role, and code the columns that are of use."""
    frame = open_frame(data, nominal=request.nominal_names, numeric=request.numeric_names)
    check_limit(frame.rows, MOST_ROWS_IN_MEMORY, "rows", "Pass a Dask table instead.")
    check_limit(len(frame.names), MOST_COLUMNS, "columns", "Pass fewer at a time.")
    if not frame.rows or not frame.names:
        lacking = "rows" if frame.names else "columns"
        raise DataError(f"The table is empty: it has no {lacking}. Check the file or the filter.")
    rows = choose_rows(frame, request)
    names = request.predictors(frame, rows.taken_names)
    if not rows.tally.used:
        raise DataError("No rows are left: each lacks a target or has a weight of 0.")
    columns = _code_columns(frame, names, rows, request)
    if request.missing == "drop" and (complete := _complete_rows(columns)) is not None:
        rows, set_aside = rows.only_complete(complete), columns.set_aside
        columns = _code_columns(frame, columns.names, rows, request)
        columns.set_aside.update(set_aside)
    classes, class_codes = _code_classes(frame, rows)
    weights = rows.weights
    if weights is not None and weights.min() == weights.max():
        weights = None
    schema = Schema(
        names=columns.names,
        codings=columns.codings,
        target=rows.target_names,
        classes=classes.labels(),
        set_aside=columns.set_aside,
        rows=rows.tally,
        weighted=weights is not None,
        titles=frame.titles,
        notes=[*frame.notes, *_lookalikes(rows.target_names, classes, columns)],
    )
    return schema, CodedRows(columns.codes, class_codes, weights, rows.counts, rows.groups())


def typed_column(name: Hashable, series: Any, request: Request) -> Raw:
    """A predictor as labels or as ordered values: as declared, or else as it seems meant."""
    column = raw_column(name, series)
    if name in request.numeric_names:
        return as_ordered(name, column)
    return as_labels(column) if request.is_nominal(name) else as_meant(column)


def _complete_rows(columns: _Columns) -> Flags | None:
    """Which rows have a value in every coded column, or None if all of them do."""
    complete = None
    for coding, codes in zip(columns.codings, columns.codes, strict=True):
        if coding.has_missing:
            filled = codes != coding.size - 1
            complete = filled if complete is None else complete & filled
    if complete is not None and not complete.any():
        raise DataError(
            "No rows are left: every row has a missing value. "
            "Keep missing as a level, or use fewer columns."
        )
    return complete


def _code_classes(frame: Frame, rows: Rows) -> tuple[Nominal, Codes]:
    names = rows.target_names
    if not names:
        only_class = Nominal(np.empty(0, object), has_missing=True)
        return only_class, rows.among(np.zeros(frame.rows, np.uint8))
    name = names[0] if len(names) == 1 else tuple(names)
    return code_target(name, rows.target_labels(), rows.counts)


def _code_columns(
    frame: Frame, names: Sequence[Hashable], rows: Rows, request: Request
) -> _Columns:
    threads = thread_count(request.threads)
    if (columns := _code_matrix(frame, names, rows, request, threads)) is not None:
        return columns

    def code(name: Hashable) -> tuple[Coding, Codes] | str:
        try:
            column = typed_column(name, frame.series(frame.position(name)), request)
        except NestedValuesError:
            if name in request.named:
                raise
            return "nested: it holds lists or records"
        return _code_column(name, rows.of(column), rows.counts, request)

    answers = parallel_map(code, names, threads if frame.rows >= _ROWS_WORTH_THREADS else 1)
    outcomes = dict(zip(names, answers, strict=True))
    kept = {name: one for name, one in outcomes.items() if not isinstance(one, str)}
    return _Columns(
        names=list(kept),
        codings=[coding for coding, _ in kept.values()],
        codes=[codes for _, codes in kept.values()],
        set_aside={name: one for name, one in outcomes.items() if isinstance(one, str)},
    )


def _code_column(
    name: Hashable, column: Raw, counts: Floats | None, request: Request
) -> tuple[Coding, Codes] | str:
    """A column's coding and codes, or the reason to set it aside."""
    breaks = request.breaks.get(name, ())
    census = take_census(column, counts, breaks)
    if name not in request.named and (
        reason := reason_to_set_aside(name, census, request.keep_identifiers)
    ):
        return reason
    is_exact = census.distinct <= request.exact_up_to
    coding = coding_from(census, request.exact_up_to if is_exact else request.resolution, breaks)
    codes = encode(column, coding)
    return coding, codes if request.borrow or codes.flags.owndata else codes.copy()


def _code_matrix(
    frame: Frame, names: Sequence[Hashable], rows: Rows, request: Request, threads: int
) -> _Columns | None:
    """Code a plain matrix of small integers. Columns that hold the same values share a coding."""
    declared = request.numeric_names or (request.nominal_names not in ("all", set()))
    if declared or request.named or rows.used is not None or frame.rows < 4 * FEWEST_ROWS_TO_TELL:
        return None
    if (read := small_integer_columns(frame.native, threads)) is None:
        return None
    codes, masks = read
    positions = np.asarray(names, np.int64)
    if len(positions) < len(codes):
        codes, masks = codes[positions], masks[positions]
    _, examples, kinds = np.unique(masks, return_index=True, return_inverse=True)
    if np.may_share_memory(codes, frame.native) and (
        not request.borrow or (masks & (masks + 1)).any()
    ):
        codes = codes.copy()
    outcomes: list[Coding | str] = []
    for kind, example in enumerate(examples):
        column = from_integers(codes[example])
        column = as_labels(column) if request.nominal_names == "all" else column
        outcome = _code_column(names[example], column, rows.counts, request)
        outcomes.append(outcome if isinstance(outcome, str) else outcome[0])
        if masks[example] & (masks[example] + 1):  # its values are not 0, 1, 2 and so on
            ranks = np.cumsum(masks[example] >> np.arange(32) & 1) - 1
            codes[kinds == kind] = ranks.astype(np.uint8)[codes[kinds == kind]]
    codings: list[Any] = [outcomes[kind] for kind in kinds.tolist()]
    if not any(isinstance(outcome, str) for outcome in outcomes):
        return _Columns(names, codings, codes, {})
    kept = [at for at, coding in enumerate(codings) if not isinstance(coding, str)]
    aside = {name: one for name, one in zip(names, codings, strict=True) if isinstance(one, str)}
    return _Columns([names[at] for at in kept], [codings[at] for at in kept], codes[kept], aside)


def _lookalikes(target: list[Hashable], classes: Nominal, columns: _Columns) -> list[str]:
    named = [(name, classes) for name in target[:1]] + [
        (name, coding)
        for name, coding in zip(columns.names, columns.codings, strict=True)
        if isinstance(coding, Nominal)
    ]
    return [note for name, coding in named if (note := lookalike_note(name, coding.levels))]
