"""From a table and a request to coded columns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from catsieve.arrays import Codes, Flags, Floats
from catsieve.errors import DataError
from catsieve.runtime.threads import parallel_map, thread_count
from catsieve.table.census import take_census
from catsieve.table.coded import CodedRows, RowTally, Schema
from catsieve.table.coding import Coding, Nominal, coding_from, encode
from catsieve.table.frames import Frame, open_frame
from catsieve.table.limits import MOST_COLUMNS, MOST_ROWS_IN_MEMORY, check_limit
from catsieve.table.matrix import small_integer_columns
from catsieve.table.meaning import as_meant, as_ordered
from catsieve.table.raw import Raw, as_labels, from_integers, missing_rows
from catsieve.table.request import Request, Source, source_of
from catsieve.table.roles import FEWEST_ROWS_TO_TELL, lookalike_note, reason_to_set_aside
from catsieve.table.series import NestedValuesError, raw_column
from catsieve.table.target import code_target, joint_labels
from catsieve.table.weights import read_weights

# Below this, Python's own work outweighs the rows', and threads only queue for the GIL.
_ROWS_WORTH_THREADS = 20_000


@dataclass(frozen=True)
class _Rows:
    """Which rows are in use (None is all), and their counts."""

    used: Flags | None
    counts: Floats | None

    def of(self, column: Raw) -> Raw:
        return column if self.used is None else column.take(self.used)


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
    targets = request.target_sources(frame)
    extras = {
        purpose: source_of(frame, value, purpose)
        for purpose in ("weights", "counts", "groups")
        if (value := getattr(request, purpose)) is not None
    }
    names = request.predictors(frame, [*targets, *extras.values()])
    target_columns = [_raw(source) for source in targets]

    labelled = _without_missing(None, target_columns)
    weights, counts = (
        read_weights(source.name, _raw(source), labelled, whole=purpose == "counts")
        if (source := extras.get(purpose))
        else None
        for purpose in ("weights", "counts")
    )
    used = labelled
    for values in (weights, counts):
        if values is not None and not (values > 0).all():
            used = values > 0 if used is None else used & (values > 0)
    present = _count_rows(frame, used, counts)
    if not present:
        raise DataError("No rows are left: each lacks a target or has a weight of 0.")
    columns = _code_columns(frame, names, _Rows(used, _taken(counts, used)), request)
    if request.missing == "drop" and (complete := _complete_rows(columns, used)) is not None:
        used = complete
        aside = columns.set_aside
        columns = _code_columns(frame, columns.names, _Rows(used, _taken(counts, used)), request)
        columns.set_aside.update(aside)

    rows = _Rows(used, _taken(counts, used))
    target_names = [source.name for source in targets]
    classes, class_codes = _code_classes(target_names, target_columns, rows, frame)
    row_count = _count_rows(frame, used, counts)
    unlabelled = 0 if labelled is None else _count_rows(frame, ~labelled, counts)
    weights = _taken(weights, used)
    if weights is not None and weights.min() == weights.max():
        weights = None
    schema = Schema(
        names=columns.names,
        codings=columns.codings,
        target=target_names,
        classes=classes.labels(),
        set_aside=columns.set_aside,
        rows=RowTally(row_count, unlabelled, present - row_count),
        weighted=weights is not None,
        titles=frame.titles,
        notes=[*frame.notes, *_lookalikes(target_names, classes, columns)],
    )
    groups = as_labels(rows.of(_raw(extras["groups"]))).codes if "groups" in extras else None
    return schema, CodedRows(columns.codes, class_codes, weights, rows.counts, groups)


def typed_column(name: Hashable, series: Any, request: Request) -> Raw:
    """A predictor as labels or as ordered values: as declared, or else as it seems meant."""
    column = raw_column(name, series)
    if name in request.numeric_names:
        return as_ordered(name, column)
    return as_labels(column) if request.is_nominal(name) else as_meant(column)


def _raw(source: Source) -> Raw:
    return raw_column(source.name, source.series)


def _taken(values: Floats | None, used: Flags | None) -> Floats | None:
    """A copy, since the caller may change the original later."""
    if values is None:
        return None
    return values.copy() if used is None else values[used]


def _count_rows(frame: Frame, rows: Flags | None, counts: Floats | None) -> int:
    if counts is None:
        return frame.rows if rows is None else int(rows.sum())
    return int(counts.sum(where=(counts > 0) & (True if rows is None else rows)))


def _without_missing(used: Flags | None, columns: Sequence[Raw]) -> Flags | None:
    for column in columns:
        if (absent := missing_rows(column)) is not None:
            used = ~absent if used is None else used & ~absent
    return used


def _complete_rows(columns: _Columns, used: Flags | None) -> Flags | None:
    """The used rows that have a value in every coded column, or None if all of them do."""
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
    if complete is None or used is None:
        return complete
    rows = used.copy()
    rows[used] = complete
    return rows


def _code_classes(
    names: list[Hashable], columns: list[Raw], rows: _Rows, frame: Frame
) -> tuple[Nominal, Codes]:
    if not columns:
        used = frame.rows if rows.used is None else int(rows.used.sum())
        return Nominal(np.empty(0, object), has_missing=True), np.zeros(used, np.uint8)
    labels = joint_labels([rows.of(column) for column in columns])
    classes, codes = code_target(names[0] if len(names) == 1 else tuple(names), labels, rows.counts)
    return classes, codes.copy()


def _code_columns(
    frame: Frame, names: Sequence[Hashable], rows: _Rows, request: Request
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
    census = take_census(column, counts)
    if name not in request.named and (
        reason := reason_to_set_aside(name, census, request.keep_identifiers)
    ):
        return reason
    coding = coding_from(census, request.resolution)
    codes = encode(column, coding)
    return coding, codes if request.borrow or codes.flags.owndata else codes.copy()


def _code_matrix(
    frame: Frame, names: Sequence[Hashable], rows: _Rows, request: Request, threads: int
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
        if isinstance(coding, Nominal) and isinstance(name, str | tuple)
    ]
    return [note for name, coding in named if (note := lookalike_note(name, coding.levels))]
