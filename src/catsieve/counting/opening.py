"""The right counter for whatever the user passed."""

from typing import Any

from catsieve.coding.plan import Plan, plan_coding
from catsieve.coding.repeats import with_repeated_units
from catsieve.coding.request import Request
from catsieve.coding.schema import join_rows
from catsieve.coding.target import check_balance
from catsieve.counting.amounts import amounts_or_codes
from catsieve.counting.copies import with_copies_grouped
from catsieve.counting.counter import Counter
from catsieve.counting.local import LocalCounter
from catsieve.counting.piece import Piece
from catsieve.counting.second_weights import with_second_weights_noted
from catsieve.inputs.batches import Frame
from catsieve.inputs.frames import open_batches
from catsieve.limits import MOST_ROWS_IN_MEMORY, check_limit, check_room
from catsieve.runtime.dask_workers import DaskWorkers
from catsieve.runtime.threads import thread_count


def open_counter(data: Any, request: Request) -> Counter:
    """Code a table, and return the counter that holds it."""
    table = open_batches(data, nominal=request.nominal_names, numeric=request.numeric_names)
    plan = plan_coding(table, request)
    if request.seeks_groups:
        plan = with_repeated_units(plan)
    counter = _open(plan, thread_count(request.threads))
    if classes := plan.encoder.outcome.as_codes:
        counter = amounts_or_codes(counter, classes)
    if request.finds_groups and counter.schema.weighted:
        counter = with_second_weights_noted(counter)
    if request.seeks_groups and not counter.schema.design.has_groups:
        counter = with_copies_grouped(counter)
    has_weights = request.weights is not None or request.counts is not None
    if counter.schema.target and has_weights and not request.exact:
        check_balance(counter.schema.classes, counter.root.by_class(counter.root.weight))
    return counter


def _open(plan: Plan, threads: int) -> Counter:
    table = plan.table
    if isinstance(table.workers, DaskWorkers):
        from catsieve.counting.distributed import DistributedCounter

        return DistributedCounter.of(plan, table.workers, threads)
    rows = sum(plan.rows_by_batch)
    if isinstance(plan.table, Frame):
        check_limit(rows, MOST_ROWS_IN_MEMORY, "rows", "Pass a Dask table instead.")
    else:
        check_room(rows, plan.bytes_a_row)
    coded = join_rows(plan.coded(), rows)
    return LocalCounter(plan.schema, Piece.of(coded, plan.schema.sizes), threads)
