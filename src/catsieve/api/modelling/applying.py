"""A file's rows with a model's bins or predictions beside them, a batch at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from catsieve.api.modelling.discretization import Discretization
from catsieve.api.modelling.profile import Profile
from catsieve.api.modelling.rows.predicting import Predicting
from catsieve.api.modelling.scorecard import Scorecard
from catsieve.api.modelling.segmentation import Segments
from catsieve.arrays import Codes, Floats
from catsieve.coding.target import label_text
from catsieve.inputs.batches import Frame
from catsieve.inputs.files.opening import open_as_written
from catsieve.inputs.files.options import File
from catsieve.model.bins import assign, fitted_types
from catsieve.model.predictor import likeliest
from catsieve.model.segments import locate
from catsieve.report.wording.words import counted, listed


class Application:
    """Iterates once over the batches. The file's own columns are as they were written.

    A binning adds each column's bin. A profile adds `prediction`, each class's probability and,
    with `bins`, the bins. Segments add `segment` before those, and a scorecard has its points,
    score and reasons for the first two. The names are those of `to_sql`.
    """

    def __init__(
        self, model: Profile | Discretization | Segments, file: File, *, bins: bool = False
    ) -> None:
        self._profile = model if isinstance(model, Profile) else None
        self._segments = model.segmentation if isinstance(model, Segments) else None
        self._binning = model if isinstance(model, Discretization) else model.binning
        self._with_bins = bins or isinstance(model, Discretization)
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
            notes.append(
                f"{counted(self.unseen_rows, 'row')} of {self.rows:,} had a value that fitting "
                f"never saw, in {columns}."
                + (" Such a value counts as its column's average." if self._profile else "")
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
        if found := self._segments:
            places = locate(found.tree, matrix)
            added.append(("segment", pl.Series(places + 1)))
            added += _predictions(found.bins.classes, found.means[places])
        if profile := self._profile:
            if isinstance(profile, Scorecard):
                added += profile.scored(matrix)
            else:
                added += _predictions(profile.classes, profile.predictor.means(matrix))
            self._outside.update(
                Predicting(self._binning, profile.predictor, profile.dates).outside_dates(frame)
            )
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


def _predictions(classes: Sequence[object], means: Floats) -> Iterator[tuple[str, pl.Series]]:
    if not classes:
        yield "prediction", pl.Series(means[:, 0])
        return
    yield "prediction", _class_series(classes).gather(likeliest(means))
    for label, shares in zip(classes, means.T, strict=True):
        yield f"p_{label_text(label)}", pl.Series(shares)


def _class_series(classes: Sequence[object]) -> pl.Series:
    """The classes in their own type if they share a plain one, and otherwise as text."""
    is_plain = set(map(type, classes)) in ({int}, {float}, {bool})
    return pl.Series(classes if is_plain else list(map(label_text, classes)))
