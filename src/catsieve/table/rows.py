"""Which rows of a frame are in use, with their target and weights."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from catsieve.arrays import Array, Codes, Flags, Floats
from catsieve.table.coded import RowTally
from catsieve.table.frames import Frame
from catsieve.table.raw import Indexed, Raw, as_labels, missing_rows
from catsieve.table.request import Request, Source, source_of
from catsieve.table.series import raw_column
from catsieve.table.target import joint_labels
from catsieve.table.weights import read_weights


@dataclass(frozen=True)
class Rows:
    """The rows in use (None is all), and what goes with each of the frame's rows."""

    used: Flags | None
    tally: RowTally
    target_names: list[Hashable]
    taken_names: list[Hashable]  # the frame's columns that serve as target, weights or groups
    all_targets: list[Raw]
    all_weights: Floats | None
    all_counts: Floats | None
    all_groups: Raw | None

    def of(self, column: Raw) -> Raw:
        """A column on the rows in use."""
        return column if self.used is None else column.take(self.used)

    def among(self, values: Array) -> Array:
        """A copy of the entries for the rows in use, safe from changes to the original."""
        return values.copy() if self.used is None else values[self.used]

    @cached_property
    def weights(self) -> Floats | None:
        """The sampling weights of the rows in use."""
        return None if self.all_weights is None else self.among(self.all_weights)

    @cached_property
    def counts(self) -> Floats | None:
        """The counts of the rows in use."""
        return None if self.all_counts is None else self.among(self.all_counts)

    def target_labels(self) -> Indexed:
        """The target of the rows in use."""
        return joint_labels([self.of(column) for column in self.all_targets])

    def groups(self) -> Codes | None:
        """The group of each row in use."""
        return None if self.all_groups is None else as_labels(self.of(self.all_groups)).codes.copy()

    def only_complete(self, complete: Flags) -> Rows:
        """These rows less the incomplete ones. `complete` has an entry for each row in use."""
        used = complete
        if self.used is not None:
            used = self.used.copy()
            used[self.used] = complete
        left = _count(used, self.all_counts)
        tally = replace(self.tally, used=left, with_missing=self.tally.used - left)
        return replace(self, used=used, tally=tally)


def choose_rows(frame: Frame, request: Request) -> Rows:
    """Leave out the rows that lack a target or have no weight."""
    targets = request.target_sources(frame)
    extras = {
        purpose: source_of(frame, value, purpose)
        for purpose in ("weights", "counts", "groups")
        if (value := getattr(request, purpose)) is not None
    }
    columns = [_raw(source) for source in targets]
    labelled = np.ones(frame.rows, bool)
    for column in columns:
        if (absent := missing_rows(column)) is not None:
            labelled &= ~absent
    weights, counts = (
        read_weights(source.name, _raw(source), labelled, whole=purpose == "counts")
        if (source := extras.get(purpose))
        else None
        for purpose in ("weights", "counts")
    )
    used = labelled.copy()
    for values in (weights, counts):
        if values is not None:
            used &= values > 0
    return Rows(
        used=None if used.all() else used,
        tally=RowTally(_count(used, counts), without_target=_count(~labelled, counts)),
        target_names=[source.name for source in targets],
        taken_names=[source.name for source in (*targets, *extras.values()) if source.in_table],
        all_targets=columns,
        all_weights=weights,
        all_counts=counts,
        all_groups=_raw(extras["groups"]) if "groups" in extras else None,
    )


def _raw(source: Source) -> Raw:
    return raw_column(source.name, source.series)


def _count(rows: Flags, counts: Floats | None) -> int:
    return int(np.count_nonzero(rows) if counts is None else counts.sum(where=rows & (counts > 0)))
