"""A file's rows with a model's bins or predictions beside them, a batch at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

import numpy as np
import polars as pl

from catsieve.api.modelling.discretization import Discretization
from catsieve.api.modelling.model import Model
from catsieve.arrays import Codes
from catsieve.inputs.batches import Frame
from catsieve.inputs.files.opening import open_as_written
from catsieve.inputs.files.options import File
from catsieve.model.bins import assign, fitted_types
from catsieve.report.wording.words import counted, listed


class Application:
    """Iterates once over the batches. The file's own columns are as they were written.

    A binning adds each column's bin. A profile adds `prediction`, each class's probability and,
    with `bins`, the bins. Segments add `segment` before those, and a scorecard has its points,
    score and reasons for the first two. The names are those of `to_sql`.
    """

    def __init__(self, model: Model | Discretization, file: File, *, bins: bool = False) -> None:
        self._model = model if isinstance(model, Model) else None
        self._binning = model.binning if isinstance(model, Model) else model
        self._with_bins = bins or self._model is None
        wishes = fitted_types(self._binning.columns)
        self._table, self._batches = open_as_written(file, wishes, list(self._binning.columns))
        self._renamed: dict[str, str] = {}
        self._unseen, self._outside = Counter[Hashable](), Counter[Hashable]()
        self.rows = self.unseen_rows = 0

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for written, typed in self._batches:
            added = self._added(typed)
            names = self._free_names([name for name, _ in added], written.columns)
            self.rows += written.height
            yield written.hstack([one.alias(n) for n, (_, one) in zip(names, added, strict=True)])

    @property
    def notes(self) -> list[str]:
        """What to know about the rows so far."""
        notes = list(self._table.notes)
        notes += [f"The name {a!r} is taken, so it is {b!r}." for b, a in self._renamed.items()]
        if self.unseen_rows:
            columns = listed([f"{name} ({rows:,})" for name, rows in (+self._unseen).items()])
            model = self._model
            fate = "" if model is None else f" Such a value {model.predicting.unseen_fate}."
            notes.append(
                f"{counted(self.unseen_rows, 'row')} of {self.rows:,} had a value that fitting "
                f"never saw, in {columns}.{fate}"
            )
        for name, rows in self._outside.items():
            notes.append(f"{counted(rows, 'row')} had a date in {name} outside the fitted ones.")
        return notes

    def _added(self, frame: Frame) -> list[tuple[str, pl.Series]]:
        columns = self._binning.columns
        bins = assign(frame, columns)
        self._count_unseen(bins, frame.rows)
        added: list[tuple[str, pl.Series]] = []
        matrix = np.column_stack([np.empty((frame.rows, 0), np.uint8), *bins.values()])
        if self._model is not None:
            added += self._model.scored(matrix)
            self._outside.update(self._model.predicting.outside_dates(frame))
        if self._with_bins:
            for name, one in columns.items():
                added.append((f"{name}_bin", pl.Series(one.rule.labels()).gather(bins[name])))
        return added

    def _count_unseen(self, bins: dict[Hashable, Codes], rows: int) -> None:
        in_any = np.zeros(rows, bool)
        for name, one in self._binning.columns.items():
            unseen = one.is_unseen(bins[name])
            self._unseen[name] += int(unseen.sum())
            in_any |= unseen
        self.unseen_rows += int(in_any.sum())

    def _free_names(self, wanted: Iterable[str], taken: Iterable[str]) -> list[str]:
        """The wanted names, each numbered if it would take another column's place."""
        used, names = set(taken), []
        for stem in wanted:
            name, number = stem, 1
            while name in used:
                number += 1
                name = f"{stem}_{number}"
            if name != stem:
                self._renamed[name] = stem
            used.add(name)
            names.append(name)
        return names
