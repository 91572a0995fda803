"""Which rows of a frame are in use, with their target and weights."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from catsieve.arrays import Array, Codes, Flags, Floats
from catsieve.coding.columns.sampling import hashes
from catsieve.coding.request import Sources
from catsieve.coding.schema import RowTally
from catsieve.coding.target import joint_labels
from catsieve.coding.weights import read_weights
from catsieve.inputs.batches import Frame
from catsieve.inputs.raw import Indexed, Raw, missing_rows


@dataclass(frozen=True)
class Rows:
    """The rows in use (None is all), and what goes with each of the frame's rows."""

    used: Flags | None
    tally: RowTally
    target_names: list[Hashable]
    all_targets: list[Raw]
    all_weights: Floats | None
    all_counts: Floats | None
    all_design: dict[str, Raw]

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
        return self._target_labels

    @cached_property
    def _target_labels(self) -> Indexed:
        return joint_labels([self.of(column) for column in self.all_targets])

    def design(self, frame: Frame) -> dict[str, Any]:
        """Hashes of the "groups" and "strata" of the rows in use, the same in any batch.

        A row without a group is a group of its own.
        """
        hashed = {name: row_hashes(self.of(column)) for name, column in self.all_design.items()}
        if (
            "groups" in hashed
            and (absent := missing_rows(self.of(self.all_design["groups"]))) is not None
        ):
            places = np.flatnonzero(absent) + frame.first_row + (frame.partition or 0) * 2.0**32
            hashed["groups"][absent] = hashes(places + 0.5)  # unlike any whole label
        if len(hashed) == 2:  # one label in two strata is two groups
            hashed["groups"] += hashed["strata"] * np.uint32(0x9E3779B1)
        return hashed

    def only(self, complete: Flags) -> Rows:
        """These rows less the incomplete ones. `complete` has an entry for each of the frame's."""
        used = complete if self.used is None else complete & self.used
        left = _count(used, self.all_counts)
        tally = replace(self.tally, used=left, with_missing=self.tally.used - left)
        return replace(self, used=used, tally=tally)


def rows_in_use(frame: Frame, sources: Sources) -> Rows:
    """Leave out the rows of a batch that lack a target or have no weight."""
    targets, extras = sources.targets, sources.extras
    columns = [source.column(frame) for source in targets]
    labelled = np.ones(frame.rows, bool)
    for column in columns:
        if (absent := missing_rows(column)) is not None:
            labelled &= ~absent
    weights, counts = (
        read_weights(
            source.name, source.column(frame), labelled, frame.place_of, whole=purpose == "counts"
        )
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
        all_targets=columns,
        all_weights=weights,
        all_counts=counts,
        all_design={
            one: extras[one].column(frame) for one in ("groups", "strata") if one in extras
        },
    )


def row_hashes(column: Raw) -> Codes:
    """32 bits for each row's value."""
    hashed = hashes(column.values).astype(np.uint32)
    return hashed[column.codes] if isinstance(column, Indexed) else hashed


def _count(rows: Flags, counts: Floats | None) -> int:
    return int(np.count_nonzero(rows) if counts is None else counts.sum(where=rows & (counts > 0)))
