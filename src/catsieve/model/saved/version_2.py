"""Version 2 of the format, in which a profile is a sum of small tables."""

from dataclasses import asdict, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from catsieve.model import points, predictor, record
from catsieve.model.bins import Bins
from catsieve.model.points import LARGEST_SCALE
from catsieve.model.saved import converting, records
from catsieve.model.saved.records import (
    Amount,
    Chance,
    Figure,
    Finite,
    Label,
    Position,
    Record,
    Share,
    Whole,
    require,
)
from catsieve.model.saved.segments import BinnedSegments, Segments
from catsieve.model.segments import CheckedSegments

Place = Annotated[int, Field(ge=0, lt=2**31)]
Pair = Annotated[list[Amount], Field(min_length=2, max_length=2)]


class Term(Record):
    features: list[Position] = Field(min_length=1)
    indexes: list[list[Place]]
    keys: list[list[Place]]
    effects: list[list[Amount]]

    @classmethod
    def of(cls, term: predictor.Term) -> Self:
        return cls(
            features=list(map(int, term.features)),
            indexes=[one.tolist() for one in term.indexes],
            keys=term.keys.tolist(),
            effects=term.effects.tolist(),
        )

    def check(self, sizes: list[int], classes: int) -> None:
        """Refuse a term that does not match a binning."""
        require(max(self.features) < len(sizes), "a term is of a column that is not there")
        fits = list(map(len, self.indexes)) == [sizes[feature] for feature in self.features]
        fits &= records.has_shape(self.keys, [len(self.keys), len(self.features)])
        fits &= records.has_shape(self.effects, [len(self.keys), classes])
        require(fits, "a term does not match its columns' bins")
        require(records.are_distinct(list(map(tuple, self.keys))), "a term repeats an entry")

    def restored(self, classes: int) -> predictor.Term:
        keys = np.array(self.keys, np.int64).reshape(-1, len(self.features))
        effects = np.array(self.effects).reshape(-1, classes)
        return predictor.Term(
            tuple(self.features), tuple(map(np.array, self.indexes)), keys, effects
        )


class Predictor(Record):
    intercept: list[Amount]
    terms: list[Term]
    bounds: Pair | None = None


class Step(Record):
    column: Label
    gain: Figure
    tau: Figure | None
    p_value: Chance | None
    passed_guard: bool
    partner: Label
    chosen_in: Share | None
    cells: Position | None


class HeldOut(Record):
    tau: Figure
    standard_error: Figure
    auc: Chance | None
    vector: list[Figure] | None
    matrix: list[list[Chance]] | None
    folds: Position | None
    later: Label = None
    shuffled_tau: Figure | None = None
    tau_without_leaks: Figure | None = None
    bands: list[Annotated[list[Amount], Field(min_length=5, max_length=5)]] | None = Field(
        default=None, min_length=1
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        for _, _, first, second, predicted in self.bands or ():
            fits = min(first, second, predicted) >= 0 and predicted <= (first + second) * 1.000001
            require(fits, "a band's weights do not add up")
        return self


class Scaling(Record):
    event: Annotated[int, Field(ge=0, le=1)]
    pdo: Annotated[Finite, Field(ge=1, le=LARGEST_SCALE), Whole]
    points: Annotated[Finite, Field(ge=-LARGEST_SCALE, le=LARGEST_SCALE)]
    odds: Annotated[Finite, Field(gt=0, le=LARGEST_SCALE), Whole]


class Dates(Record):
    column: Label
    span: Pair


class Profile(records.Findings):
    steps: list[Step]
    held_out: HeldOut | None
    tau: Figure
    importance: list[Annotated[Share, Whole]]
    expected: list[list[list[Amount]]]
    predictor: Predictor
    association: records.Association | None
    design: records.Design = records.Design()
    leak_kinds: list[record.LeakKind] = Field(default=[])
    dates: list[Dates] = Field(default=[])
    score_bands: Annotated[list[Pair], Field(min_length=1)] | None = None
    segments: BinnedSegments | None = None
    spreads: list[records.ColumnFigure] = Field(default=[])
    scaling: Scaling | None = None

    @classmethod
    def of(cls, profile: record.Record) -> Self:
        findings, fitted, checked = profile.findings, profile.fitted, profile.checked
        held_out, table, design = checked.held_out, checked.cross_table, findings.design
        return cls(
            **converting.saved_findings(profile.findings),
            steps=[Step(**asdict(step)) for step in profile.checked.steps],
            held_out=HeldOut(**_each(vars(held_out), np.ndarray.tolist)) if held_out else None,
            tau=fitted.tau,
            importance=fitted.importance.tolist(),
            expected=[one.tolist() for one in fitted.expected],
            predictor=Predictor(
                intercept=fitted.predictor.intercept.tolist(),
                terms=list(map(Term.of, fitted.predictor.terms)),
                bounds=fitted.predictor.bounds and list(fitted.predictor.bounds),
            ),
            association=converting.saved_cross_table(table) if table else None,
            design=converting.saved_design(design),
            leak_kinds=list(findings.leak_kinds.values()),
            dates=[Dates(column=name, span=list(span)) for name, span in findings.dates.items()],
            score_bands=None if fitted.score_bands is None else fitted.score_bands.tolist(),
            segments=BinnedSegments.of(profile.segments) if profile.segments else None,
            spreads=converting.saved_figures(profile.spreads),
            scaling=Scaling(**asdict(findings.scaling)) if findings.scaling else None,
        )


class Model(Record):
    """A whole file. A binning has no `profile` or `segments`."""

    format: Literal["catsieve"]
    version: Literal[2]
    binning: records.Binning
    profile: Profile | None
    segments: Segments | None = None

    @classmethod
    def of(cls, model: Bins | record.Record | CheckedSegments) -> Self:
        if isinstance(model, CheckedSegments):
            saved = Segments.of_checked(model)
            return cls.of(model.segmentation.bins).model_copy(update={"segments": saved})
        bins, profile = (
            (model, None) if isinstance(model, Bins) else (model.fitted.bins, Profile.of(model))
        )
        return cls(
            format="catsieve", version=2, binning=converting.saved_bins(bins), profile=profile
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.segments:
            require(self.profile is None, "it is both a profile and segments")
            require(self.segments.held_out is not None, "the segments have no held-out figure")
            self.segments.check(self.binning)
        if (profile := self.profile) is None:
            return self
        sizes, classes, held_out = self.binning.sizes, self.binning.width, profile.held_out
        self.binning.check(
            profile, [one.column for one in profile.steps], profile.predictor.intercept
        )
        fits = len(profile.importance) == len(profile.expected) == len(sizes)
        shapes = ([size, classes] for size in sizes)
        fits &= all(map(records.has_shape, profile.expected, shapes))
        require(fits, "a list by column does not match the columns")
        names, bounds = [one.column for one in profile.steps], profile.predictor.bounds
        require(
            all(one.column in names for one in profile.dates), "a date is not among the columns"
        )
        require(len(profile.leak_kinds) <= len(profile.leaks), "a kind of leak has no column")
        require((bounds is None) == bool(self.binning.classes), "only a quantity has bounds")
        require(all(rows > 0 for _, rows in profile.score_bands or ()), "a score band is empty")
        for term in profile.predictor.terms:
            term.check(sizes, classes)
            self.binning.check_effects(term.effects)
        if profile.scaling:
            are_single = all(len(term.features) == 1 for term in profile.predictor.terms)
            require(classes == 2 and bool(sizes) and are_single, "it cannot be a scorecard")
        if bounds:
            require(bounds[0] <= bounds[1] and not profile.association, "a quantity is malformed")
            return self
        rows = [np.array(one) for one in profile.expected]
        require(all(one.any() and one.min() >= 0 for one in rows), "a column expects no rows")
        if profile.association:
            profile.association.check(sizes, classes)
        else:
            by_class = [held_out.vector or [], *(held_out.matrix or [])] if held_out else []
            fits = records.has_shape(by_class, [classes + 1, classes])
            require(fits, "the held-out figures do not match the classes")
        return self

    def restored(self) -> Bins | record.Record | CheckedSegments:
        bins = converting.restored_bins(self.binning)
        if self.segments:
            return self.segments.restored_checked(bins)
        if (saved := self.profile) is None:
            return bins
        terms = tuple(term.restored(self.binning.width) for term in saved.predictor.terms)
        bounds: Any = saved.predictor.bounds and tuple(saved.predictor.bounds)
        model = predictor.Predictor(np.array(saved.predictor.intercept), terms, bounds)
        figures = saved.tau, np.array(saved.importance), list(map(np.array, saved.expected))
        checked = record.Checked(
            [record.Step(**dict(step)) for step in saved.steps],
            record.HeldOut(**_each(dict(saved.held_out), np.array)) if saved.held_out else None,
            converting.restored_cross_table(saved.association, self.binning)
            if saved.association
            else None,
        )
        findings, design = converting.restored_findings(saved, bins), saved.design
        findings = replace(
            findings,
            kind=bins.kind,
            design=converting.restored_design(design),
            scaling=points.Scaling(**dict(saved.scaling)) if saved.scaling else None,
            leak_kinds=dict(zip(findings.leaks, saved.leak_kinds, strict=False)),
            dates={one.column: (one.span[0], one.span[1]) for one in saved.dates},
        )
        bands = np.array(saved.score_bands) if saved.score_bands else None
        fitted, segments = record.Fitted(bins, model, *figures, bands), saved.segments
        spreads = converting.restored_figures(saved.spreads)
        return record.Record(
            findings, fitted, checked, segments.restored() if segments else None, spreads
        )


def _each(fields: dict[str, Any], convert: Any) -> dict[str, Any]:
    """The fields, with those that hold several numbers converted."""
    return {
        name: convert(value) if isinstance(value, list | np.ndarray) else value
        for name, value in fields.items()
    }
