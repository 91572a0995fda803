"""Version 1 of the format, in which a profile was one cross-table shrunk toward a logit.

Such files are in use, so their keys may not change. They are only read.
"""

import math
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from catsieve.measures.association import Measures
from catsieve.model import predictor, record
from catsieve.model.attribution import importance
from catsieve.model.bins import Bins
from catsieve.model.saved import converting, records
from catsieve.model.saved.records import Figure, Finite, Label, Position, Record, require


class Term(Record):
    features: list[Position] = Field(min_length=1, max_length=2)
    effects: list[list[Finite]]


class Predictor(Record):
    strength: records.Positive
    intercept: list[Finite]
    terms: list[Term]
    cells: list[records.Cell]

    def restored(self, sizes: list[int]) -> predictor.Predictor:
        """A cell predicted `counts + strength * smooth`, which one more table gives exactly."""
        axes, terms = [np.arange(size) for size in sizes], []
        for term in self.terms:
            indexes, effects = tuple(axes[at] for at in term.features), np.array(term.effects)
            keys = np.indices(list(map(len, indexes))).reshape(len(indexes), -1).T
            used = effects.any(1)
            terms.append(predictor.Term(tuple(term.features), indexes, keys[used], effects[used]))
        smooth = predictor.Predictor(np.array(self.intercept), tuple(terms))
        if not self.cells:
            return smooth
        bins = converting.keys_of(self.cells, sizes)
        counts = np.zeros((len(bins), len(self.intercept)))
        for row, cell in zip(counts, self.cells, strict=True):
            row[cell.classes] = cell.counts
        effects = np.log1p(counts / np.maximum(self.strength * smooth.means(bins), 1e-300))
        if not sizes:
            return predictor.Predictor(smooth.intercept + effects[0], ())
        cells = predictor.Term(tuple(range(len(sizes))), tuple(axes), bins.astype(int), effects)
        return predictor.Predictor(smooth.intercept, (*terms, cells))


class Step(Record):
    column: Label
    gain: Figure
    tau: Figure | None
    cells: Position | None
    p_value: records.Chance | None
    passed_guard: bool
    partner: Label


class HeldOut(Record):
    tau: Figure
    standard_error: Figure


class Profile(records.Findings):
    steps: list[Step]
    held_out: HeldOut | None
    predictor: Predictor
    association: records.Association


class Model(Record):
    """A whole file. A binning has no `profile`."""

    format: Literal["catsieve"]
    version: Literal[1]
    binning: records.Binning
    profile: Profile | None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (profile := self.profile) is None:
            return self
        sizes, classes = self.binning.sizes, len(self.binning.classes)
        self.binning.check(
            profile, [one.column for one in profile.steps], profile.predictor.intercept
        )
        for term in profile.predictor.terms:
            require(max(term.features) < len(sizes), "a term is of a column that is not there")
            shape = [math.prod(sizes[feature] for feature in term.features), classes]
            require(
                records.has_shape(term.effects, shape), "a term does not match its columns' bins"
            )
            self.binning.check_effects(term.effects)
        records.check_cells(profile.predictor.cells, sizes, classes)
        profile.association.check(sizes, classes)
        return self

    def restored(self) -> Bins | record.Record:
        bins, sizes = converting.restored_bins(self.binning), self.binning.sizes
        if (saved := self.profile) is None:
            return bins
        findings, model = converting.restored_findings(saved, bins), saved.predictor.restored(sizes)
        table = converting.restored_cross_table(saved.association, self.binning)
        cells = table.counts
        # Columns that only filled the profile up to k have no cells, so they count as unseen.
        keys = np.tile(np.array(sizes, np.uint32) - 1, (len(cells), 1))
        keys[:, : cells.keys.shape[1]] = cells.keys
        fitted = record.Fitted(
            bins,
            model,
            Measures(cells, bins.classes, table.class_weights, table.weighted).tau,
            importance(model, keys, cells.by_cell(cells.weight), findings.yardstick),
            [column.counts for column in bins.columns.values()],
        )
        steps = [record.Step(**dict(step)) for step in saved.steps]
        held_out = record.HeldOut(**dict(saved.held_out)) if saved.held_out else None
        return record.Record(findings, fitted, record.Checked(steps, held_out, table))
