"""Which columns are of use, and how each is coded."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from catsieve.coding.columns.census import Census, LabelCensus, numbers_beside, take_census
from catsieve.coding.columns.codes import (
    MOST_INTEGER_CODES,
    Coding,
    Nominal,
    Ordered,
    coding_from,
)
from catsieve.coding.columns.matrix import SmallIntegers
from catsieve.coding.columns.roles import (
    FEWEST_ROWS_TO_TELL,
    numbers_listed_rows,
    reason_to_set_aside,
)
from catsieve.coding.inventory import Inventory, inventory_pass
from catsieve.coding.order import scale_of
from catsieve.coding.reader import Reader
from catsieve.coding.request import Request
from catsieve.inputs.batches import Batches, Frame
from catsieve.inputs.raw import Listing, as_labels, from_integers
from catsieve.inputs.text.words import may_hold_words, words_among
from catsieve.limits import (
    MOST_LABELS_IN_BATCHES,
    check_limit,
)
from catsieve.runtime.threads import thread_count

_NESTED = "nested: it holds lists or records"


@dataclass(frozen=True)
class Predictors:
    """The columns of use, and why the others are not. A `matrix` holds them coded already."""

    names: Sequence[Hashable]
    codings: Sequence[Coding]
    set_aside: dict[Hashable, str]
    matrix: Any = None


def decide_predictors(
    table: Batches, reader: Reader, inventory: Inventory
) -> tuple[Predictors, Reader]:
    """The columns of use with their codings, and a reader that types them to match."""
    request = reader.request
    useful, set_aside = {}, {}
    worded = _measurements_with_words(table, reader, inventory)
    for name, found in inventory.columns.items():
        if name in worded:
            found = replace(found, census=worded[name][1])
        if not found.census:
            set_aside[name] = _NESTED
        elif reason := _reason(name, found.census, request) or _numbers_counts(
            name, found.census, request, inventory
        ):
            set_aside[name] = reason
        else:
            useful[name] = found.census
    words = {name: worded[name][0] for name in worded if name in useful}
    ordered = {
        name: not (isinstance(one, LabelCensus) or name in words) for name, one in useful.items()
    }
    reader = replace(reader.settling(ordered), words=words)
    sampled = [
        name for name, one in useful.items() if isinstance(one, LabelCensus) and one.halvings
    ]
    for name in sampled:
        what, advice = f"labels, roughly, in column {name!r}", "Leave it out, or group them first."
        check_limit(useful[name].distinct, MOST_LABELS_IN_BATCHES, what, advice)
    if sampled:
        again = inventory_pass(table, reader, sampled, in_full=sampled).columns
        useful |= {name: found.census for name, found in again.items() if found.census}
    codings = [_coding(name, census, request) for name, census in useful.items()]
    codings = [
        _in_order(name, one, inventory.columns[name].listing, reader)
        for name, one in zip(useful, codings, strict=True)
    ]
    return Predictors(list(useful), codings, set_aside), reader


def _in_order(name: Hashable, coding: Coding, listing: Listing | None, reader: Reader) -> Coding:
    """A coding, with what is known of the column's order besides its values."""
    if isinstance(coding, Nominal):
        levels, file_missing = coding.levels.tolist(), reader.file_levels.get(name)
        scale = scale_of(name, levels, listing, reader.request, file_missing)
        return scale.coding(coding.has_missing) if scale else coding
    if name in reader.request.orders:
        coding = replace(coding, may_be_codes=False, is_scale=True)
    return coding.after(reader.words[name]) if name in reader.words else coding


def _measurements_with_words(
    table: Batches, reader: Reader, inventory: Inventory
) -> dict[Hashable, tuple[tuple[str, ...], Census]]:
    """For labels that are many numbers and a few words: the words, and the numbers' census."""
    worded = {}
    for name, found in inventory.columns.items():
        census = found.census
        if not isinstance(census, LabelCensus) or found.declared or reader.request.is_labels(name):
            continue
        if not MOST_INTEGER_CODES < census.distinct <= MOST_LABELS_IN_BATCHES or not may_hold_words(
            census.levels
        ):
            continue
        if census.halvings:  # the sample may lack the words
            census = (
                inventory_pass(table, reader.settling({name: False}), [name], [name])
                .columns[name]
                .census
            )
        if isinstance(census, LabelCensus) and (words := words_among(census.levels)):
            numbers = numbers_beside(words, census, reader.request.breaks_of(name))
            if numbers.distinct > MOST_INTEGER_CODES:
                worded[name] = words, numbers
    return worded


def _reason(name: Hashable, census: Census, request: Request) -> str | None:
    if name in request.named:
        return None
    return reason_to_set_aside(name, census, request.keep_identifiers)


def _numbers_counts(
    name: Hashable, census: Census, request: Request, inventory: Inventory
) -> str | None:
    if request.counts is None or request.keep_identifiers or name in request.named:
        return None
    return numbers_listed_rows(name, census, sum(inventory.rows_by_batch), inventory.rows)


def _coding(name: Hashable, census: Census, request: Request) -> Nominal | Ordered:
    is_exact = census.distinct <= request.exact_up_to
    resolution = request.exact_up_to if is_exact else request.resolution
    return coding_from(census, resolution, request.breaks_of(name))


def code_matrix(frame: Frame, reader: Reader, names: Sequence[Hashable]) -> Predictors | None:
    """Code a plain matrix of small integers, with one decision for each set of values."""
    request, rows = reader.request, reader.rows(frame)
    typed = [*request.numeric_names, *request.orders]
    typed += [] if request.nominal_names == "all" else request.nominal_names
    declared = any(name in frame for name in typed)
    if declared or request.named or rows.used is not None or frame.rows < 4 * FEWEST_ROWS_TO_TELL:
        return None
    matrix = SmallIntegers.of(frame.native, names, thread_count(request.threads))
    if matrix is None:
        return None

    def decide(at: int) -> Coding | str:
        column = from_integers(matrix.columns[at])
        census = take_census(as_labels(column) if request.is_nominal(at) else column, rows.counts)
        return _reason(names[at], census, request) or _coding(names[at], census, request)

    outcomes = matrix.by_values(decide)
    set_aside = {names[at]: one for at, one in enumerate(outcomes) if isinstance(one, str)}
    codings = [one for one in outcomes if not isinstance(one, str)]
    codes = matrix.ranks(may_borrow=request.borrow)
    if set_aside:
        codes = codes[[name not in set_aside for name in names]]
        names = [name for name in names if name not in set_aside]
    return Predictors(names, codings, set_aside, codes)
