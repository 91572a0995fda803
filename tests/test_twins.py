"""The core against naive twins: a dense solver, a plain sandwich, and refits by public calls."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

import catsieve as cs
from catsieve import tuning
from catsieve.coding.request import Request
from catsieve.counting import local
from catsieve.counting.counts import RowCells
from catsieve.counting.folds import Fold, _fold_of
from catsieve.counting.opening import open_counter
from catsieve.fitting.sample import Sample
from catsieve.fitting.targets import target_of
from catsieve.fitting.within import Within
from catsieve.measures.design.clusters import Clusters

KINDS = ["two classes", "classes", "ordered", "quantity"]


def simulated(seed, kind, rows):
    """Correlated numbers, a label, an interaction and missing values; and the target's options."""
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, rows)) + rng.normal(size=rows)
    label = rng.integers(rng.choice([3, 12]), size=rows)
    score = a + 1.5 * np.sin(b) + rng.normal(size=12)[label] + 2 * (a > 0) * (label == 1)
    score = score + rng.logistic(size=rows)
    table = pd.DataFrame({"a": a, "b": b.round(1), "label": label.astype(str), "noise": noise})
    table.loc[rng.random(rows) < 0.05, "b"] = np.nan
    classes = np.array(list("pqrs"))[np.digitize(score, [-2, 0, 3])]
    target = {"two classes": score > 1, "quantity": score}.get(kind, classes)
    return table.assign(y=target), {"ordered": {"y": list("pqrs")}} if kind == "ordered" else {}


class DenseFit:
    """A fit's objective, written out on its rows with a full design matrix."""

    def __init__(self, fit):
        piece, target = fit.sample.counter.piece, fit.sample.target
        self.fit, blocks = fit, []
        self.weights = np.ones(len(piece)) if piece.weights is None else piece.weights
        if target.has_dispersion:
            self.y = piece.values[:, None]
        else:
            self.y = np.eye(len(target.plain))[piece.classes][:, -target.width :]
        for table in fit.tables:
            shape = table.shape
            bins = [piece.bins(view) for view in shape.views] or [np.zeros(len(piece), int)]
            slots = np.ravel_multi_index(bins, [view.size for view in shape.views] or [1])
            fields = target.scores[None] if shape.is_trend else np.eye(target.width)
            blocks.append(np.einsum("ci,fk->ikcf", shape.components()[:, slots], fields))
        self.design = np.concatenate([one.reshape(*one.shape[:2], -1) for one in blocks], axis=2)
        self.found = np.concatenate([table.coefficients.ravel() for table in fit.tables])
        self.precision = np.concatenate(
            [np.broadcast_to(one.precision, one.coefficients.shape).ravel() for one in fit.tables]
        )

    def parts(self, coefficients):
        """Each row's loss, its means, and their covariance."""
        eta = self.design @ coefficients
        if self.fit.sample.target.has_dispersion:
            return ((self.y - eta) ** 2 / 2)[:, 0], eta, np.ones((len(eta), 1, 1))
        odds = eta if eta.shape[1] > 1 else np.hstack([0 * eta, eta])
        means = special.softmax(odds, axis=1)[:, -eta.shape[1] :]
        covariance = means[:, :, None] * (np.eye(eta.shape[1]) - means[:, None])
        return special.logsumexp(odds, axis=1) - (self.y * eta).sum(1), means, covariance

    def objective(self, coefficients):
        loss = self.weights @ self.parts(coefficients)[0] / self.fit.dispersion
        return loss + self.precision @ coefficients**2 / 2

    def newton(self, coefficients):
        _, means, covariance = self.parts(coefficients)
        weighted = self.design * (self.weights / self.fit.dispersion)[:, None, None]
        gradient = np.tensordot(self.y - means, weighted, 2) - self.precision * coefficients
        hessian = np.tensordot(weighted, covariance @ self.design, ((0, 1), (0, 1)))
        step = np.linalg.solve(hessian + np.diag(self.precision), gradient)
        along = optimize.minimize_scalar(
            lambda length: self.objective(coefficients + length * step), bounds=(0, 1.5)
        )
        return coefficients + along.x * step

    def minimum(self):
        coefficients = np.zeros_like(self.found)
        for _ in range(12):
            coefficients = self.newton(coefficients)
        return self.objective(coefficients)


def fit_of(table, **options):
    return cs.select(table, "y", **options)._parts.outcome.stage.fit


@settings(max_examples=20)
@given(
    st.integers(0, 10**6), st.sampled_from(KINDS), st.sampled_from([80, 400, 1500]), st.booleans()
)
def test_the_fit_reaches_a_dense_solvers_minimum(seed, kind, rows, is_weighted):
    table, options = simulated(seed, kind, rows)
    weights = np.random.default_rng(seed).lognormal(0, 0.5, rows) if is_weighted else None
    fit = fit_of(table, weights=weights, keep=["a", "b", "label"], **options)
    dense = DenseFit(fit)
    assert dense.objective(dense.found) == pytest.approx(fit.objective)
    # The tolerance is on Newton's decrement by blocks, which interactions can understate.
    assert -1e-6 <= fit.objective - dense.minimum() <= 10 * fit.tolerance


@pytest.mark.parametrize("kind", KINDS)
def test_no_step_goes_uphill_even_from_far_away(kind):
    table, options = simulated(0, kind, 1000)
    fit = fit_of(table, **options)
    far = [replace(one, coefficients=-5 * one.coefficients) for one in fit.tables]
    start = fit.of(fit.sample, far, fit.dispersion)
    objectives = [start.descended(steps=steps).objective for steps in range(12)]
    assert (np.diff(objectives) <= 0).all()
    assert start.settled().loss == pytest.approx(fit.loss, rel=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_a_fit_on_rows_gives_what_a_fit_on_their_cells_does(monkeypatch, kind):
    table, options = simulated(1, kind, 3000)
    options["weights"] = np.random.default_rng(0).lognormal(0, 0.5, 3000)
    table = table.round(0) if kind != "quantity" else table.round({"a": 0, "b": 0})
    on_rows = fit_of(table, **options)
    assert isinstance(on_rows.sample.cells, RowCells)
    monkeypatch.setattr(local, "_MOST_ROW_CELLS", 0)
    on_cells = fit_of(table, **options)
    assert not isinstance(on_cells.sample.cells, RowCells)
    assert on_cells.objective == pytest.approx(on_rows.objective)
    assert on_cells.loss == pytest.approx(on_rows.loss)


def margin_of(x, y, **design):
    request = Request(target=y, nominal=["x"], quantities=True, finds_groups=True, **design)
    counter = open_counter({"x": x}, request)
    target = target_of(counter)
    sample = Sample(target.standardised(counter), target).telling_apart([0])
    return Within.of(sample).residuals[0].margin([counter.view(0)]), counter


@pytest.mark.parametrize("seed", range(5))
def test_the_guard_is_pearsons_test_on_a_long_table_and_the_f_test_on_a_quantity(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(4, size=20_000)
    classes, values = rng.choice(list("abc"), len(x), p=[0.6, 0.3, 0.1]), rng.normal(size=len(x))
    expected = stats.chi2_contingency(pd.crosstab(x, classes)).pvalue
    assert margin_of(x, classes, groups=False)[0].test_slots()[0] == pytest.approx(
        expected, rel=0.05
    )
    expected = stats.f_oneway(*(values[x == level] for level in range(4))).pvalue
    assert margin_of(x, values, groups=False)[0].test_slots()[0] == pytest.approx(
        expected, rel=0.05
    )


def test_the_guard_allows_for_correlated_columns_as_raos_test_does():
    rng = np.random.default_rng(0)
    x = rng.random(20_000) < 0.5
    z = x ^ (rng.random(len(x)) < 0.05)
    y = rng.random(len(x)) < special.expit(x + 0.15 * z - 1)
    residuals = y - pd.Series(y).groupby(x).transform("mean").to_numpy()
    contrast = z - pd.Series(z).groupby(x).transform("mean").to_numpy()
    variances = (y - residuals) * (1 - y + residuals)
    expected = contrast @ residuals / np.sqrt(contrast**2 @ variances)
    p_value = cs.select({"x": x, "z": z}, y, keep=["x", "z"]).steps[1].p_value
    # The prior on x's effect leaves a little to z. Without allowing for x, this would be halved.
    assert stats.norm.isf(p_value / 2) == pytest.approx(expected, rel=0.05)


@given(st.integers(0, 10**6), st.sampled_from([30, 200]), st.booleans(), st.booleans())
def test_the_designs_variance_is_a_plain_sandwich(seed, groups, is_weighted, has_strata):
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(groups), rng.integers(8, 16, groups))
    x = np.where(rng.random(len(group)) < 0.3, group % 3, rng.integers(3, size=len(group)))
    y = rng.normal(size=groups)[group] * (1 + x) + rng.normal(size=len(group))
    weights = rng.lognormal(0, 0.3, len(y)) if is_weighted else np.ones(len(y))
    design = {"groups": group, "weights": weights, "strata": group % 2 if has_strata else None}
    margin, counter = margin_of(x, y, **design)
    levels = counter.schema.codings[0].levels.tolist()
    scores = rng.normal(size=3)

    contrast = scores[x] - np.average(scores[x], weights=weights)
    slope = (weights * contrast) @ y / (weights @ contrast**2)
    residuals = y - np.average(y, weights=weights) - slope * contrast
    leverage = pd.Series(weights * contrast**2).groupby(group).sum() / (weights @ contrast**2)
    sums = pd.Series(contrast * weights * residuals).groupby(group).sum() / np.sqrt(1 - leverage)
    if has_strata:
        sums -= sums.groupby(sums.index % 2).transform("mean")
        sums *= np.sqrt((groups - 1) / (groups - 2))
    statistic = (contrast * weights) @ y / np.sqrt(sums @ sums)

    contrasts = scores[levels][None]
    variance = margin.clusters.sandwich(contrasts).variances
    found = contrasts @ margin.sums[:, 0] / np.sqrt(variance)
    assert found == pytest.approx(statistic, rel=0.02)


@pytest.mark.parametrize("size", [2, 10])
def test_copies_of_each_row_have_their_number_as_moultons_factor(size):
    rng = np.random.default_rng(0)
    slots, residuals = rng.integers(2, size=400), rng.normal(size=400)
    weight = size * np.eye(2)[slots]
    sums = (weight * (residuals - residuals.mean())[:, None])[..., None]
    scatter = float((sums**2).sum() / size)
    clusters = Clusters(sums, weight, weight.sum(0), scatter, np.zeros(2, int), None, False)
    assert clusters.moulton()[0] == pytest.approx(size, rel=0.01)
    assert clusters.moulton(np.array([[0.0, 1.0]]))[0] == pytest.approx(size, rel=0.01)


def refitted_tau(verb, table, options):
    """Tau over the same ten folds, each fitted and predicted as a user would."""
    folds = _fold_of(np.arange(len(table), dtype=np.uint64), Fold(0, tuning.FOLDS, 0))
    losses = np.zeros(2)
    for fold in range(tuning.FOLDS):
        fitting, held = table[folds != fold], table[folds == fold]
        model = verb(fitting, "y", **options)
        if model.kind == "quantity":
            truth, guesses = held["y"].to_numpy(), (model.predict(held), fitting["y"].mean())
        else:
            truth, known = (
                one["y"].to_numpy()[:, None] == np.array(model.classes) for one in (held, fitting)
            )
            guesses = model.predict_proba(held), known.mean(0)
        errors = [guess - truth for guess in guesses]
        losses += [
            ((one.cumsum(1) if model.kind == "ordered" else one) ** 2).sum() for one in errors
        ]
    return 1 - losses[0] / losses[1]


@pytest.mark.filterwarnings("ignore::catsieve.UnseenLevelWarning")
@pytest.mark.parametrize("rows", [120, 500, 2500])
@pytest.mark.parametrize(
    ("verb", "kind"),
    [
        *((verb, kind) for verb in (cs.select, cs.segments) for kind in KINDS),
        (cs.scorecard, KINDS[0]),
    ],
)
def test_held_out_tau_is_what_ten_refits_give(verb, kind, rows):
    table, options = simulated(rows, kind, rows)
    options |= {"event": True} if verb is cs.scorecard else {}
    model = verb(table, "y", **options)
    assert model.held_out_tau > 0.05
    assert model.held_out_tau == pytest.approx(
        refitted_tau(verb, table, options), abs=model.held_out_tau_se / 2
    )
