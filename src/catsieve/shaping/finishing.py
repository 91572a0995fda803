"""From a fit on codes to rules and a predictor that apply to new rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from catsieve import tuning
from catsieve.arrays import Flags, Floats, Ints, sum_rows
from catsieve.binning.given import GivenAxis
from catsieve.binning.levels import Binning
from catsieve.binning.rules import Rule
from catsieve.counting.counts import View
from catsieve.fitting.fit import Fit
from catsieve.fitting.tables import Table
from catsieve.model.predictor import Predictor, Term
from catsieve.shaping.shapes import Feature


def finish(fit: Fit, features: Mapping[int, Feature]) -> tuple[list[Rule], list[View], Predictor]:
    """Each column's rule and the view that bins as it does, and the predictor on those bins.

    A column's own tables become one, with as few bins as lose next to nothing. Its rule also has
    the cuts that its interactions need.
    """
    joint = [table for table in fit.tables if len(table.shape.views) > 1]
    intercept, rules, views, terms = fit.intercept, [], [], []
    has_rows = {column: feature.axis.levels.by_code > 0 for column, feature in features.items()}
    for place, (column, feature) in enumerate(features.items()):
        own, effects = _own_table(fit, column, feature)
        axes = [view for table in joint for view in table.shape.views if view.column == column]
        rule, view = _common_bins(feature, [own, *axes]).fitted()
        rows = np.bincount(own.bin_of_each_code(), feature.axis.levels.by_code, own.size)
        # A bin that held no rows has no entry, and so gets the column's average effect.
        average = rows @ effects / rows.sum()
        intercept = intercept + average
        keys = np.flatnonzero(rows)
        indexes = _indexes(own, view, has_rows[column])
        terms.append(Term((place,), (indexes,), keys[:, None], effects[keys] - average))
        rules.append(rule)
        views.append(view)
    scores = fit.sample.target.scores
    places = {column: place for place, column in enumerate(features)}
    terms += [_interaction(table, scores, places, views, has_rows) for table in joint]
    return rules, views, Predictor(intercept, tuple(terms))


@dataclass(frozen=True)
class OwnEffects:
    """The sum of a column's own tables, and the curvature of the loss, for each of its codes."""

    fit: Fit
    feature: Feature
    tables: list[Table]
    effects: Floats
    curvatures: Floats

    @classmethod
    def of(cls, fit: Fit, column: int, feature: Feature) -> OwnEffects | None:
        """Those of a column, unless it has no table or no levels."""
        tables = [table for table in fit.tables if table.shape.columns == {column}]
        if not tables or not len(feature.axis.levels):
            return None
        scores = fit.sample.target.scores
        by_code = [one.effects(scores)[one.shape.views[0].bin_of_each_code()] for one in tables]
        effects = np.sum(by_code, 0)
        curvatures = fit.sample.sums([feature.axis.codes], fit.residuals[0].curvatures) + 1e-12
        return cls(fit, feature, tables, effects, curvatures)

    @property
    def price(self) -> float:
        """What a bin must keep of the likelihood."""
        return max(0.1, tuning.DETAIL_SHARE * self.fit.stake)

    def points(self) -> tuple[Floats, Floats]:
        """Each level's place and weights, under which merging costs the squared distances."""
        sample, levels = self.fit.sample, self.feature.axis.levels
        points, weights = self.effects[levels.codes], self.curvatures[levels.codes]
        # Curvature misses the harm of moving a sure prediction, which the means themselves show.
        rows, target = levels.weight[:, None], sample.target
        means = target.means(points - rows.T @ points / rows.sum() + target.intercept())
        even = np.tile(rows * sample.all_rows / rows.sum() / 16, target.width)
        return np.hstack([points, target.stabilised(means)]), np.hstack([weights, even])

    def simplest(self) -> Binning:
        """As few bins as lose next to nothing."""
        return self.feature.axis.simplest(*self.points(), self.price, not self.feature.is_label)

    def in_bins(self, view: View) -> tuple[Floats, Floats]:
        """Each bin's mean effect, and its curvature."""
        bins = view.bin_of_each_code()
        totals = np.maximum(sum_rows(bins, self.curvatures, view.size), 1e-300)
        return sum_rows(bins, self.effects * self.curvatures, view.size) / totals, totals


def _own_table(fit: Fit, column: int, feature: Feature) -> tuple[View, Floats]:
    if (own := OwnEffects.of(fit, column, feature)) is None:
        # A column that was forced in and has no effect at all still shows a few bins.
        interacts = any(column in table.shape.columns for table in fit.tables)
        view = (feature.axis.even(1) if interacts else feature.coarse).view
        return view, np.zeros((view.size, fit.sample.target.width))
    if (table := own.tables[0]).is_held:
        return table.shape.views[0], table.coefficients
    view = own.simplest().view
    return view, own.in_bins(view)[0]


def _common_bins(feature: Feature, views: Sequence[View]) -> Binning:
    """The coarsest bins that none of the views splits."""
    if isinstance(feature.axis, GivenAxis):
        return feature.axis.apart
    levels = feature.axis.levels
    bins = np.column_stack([view.bin_of_each_code()[levels.codes] for view in views])
    common = np.unique(bins, axis=0, return_inverse=True)[1].ravel()
    return Binning(levels, common, is_cut=not feature.is_label)


def _indexes(axis: View, view: View, has_rows: Flags) -> Ints:
    """For each of a rule's bins, its bin on a table's axis: one past the last if it has none.

    Only codes with rows count: the two may put any other on different sides of a cut.
    """
    indexes = np.full(view.size, axis.size)
    indexes[view.bin_of_each_code()[has_rows]] = axis.bin_of_each_code()[has_rows]
    return indexes


def _interaction(
    table: Table,
    scores: Floats | None,
    places: Mapping[int, int],
    views: Sequence[View],
    has_rows: Mapping[int, Flags],
) -> Term:
    axes = table.shape.views
    features = [places[axis.column] for axis in axes]
    indexes = [
        _indexes(axis, views[at], has_rows[axis.column])
        for axis, at in zip(axes, features, strict=True)
    ]
    keys = np.indices([axis.size for axis in axes]).reshape(len(axes), -1).T
    return Term(tuple(features), tuple(indexes), keys, table.effects(scores))
