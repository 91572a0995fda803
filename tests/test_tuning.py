"""Each constant of `catsieve.tuning`, and each heuristic, earns its place.

A *merit* scores the answer on tables drawn from `rng`, and more is better. It must fall by a clear
margin when the constant is neutralised or the heuristic is switched off.
"""

from dataclasses import replace
from functools import wraps

import numpy as np
import pytest
from scipy.special import expit

import catsieve as cs
from catsieve import tuning
from catsieve.fitting.fit import _updated
from tests.dependent_rows import chosen_in_groups
from tests.simulations import chooses_noise, weak_effects_found


def drawn(rng, odds):
    return rng.random(len(odds)) < expit(odds)


def closeness(estimates, truth):
    """Minus the log of the root mean square error, so that 0.7 more is half the error."""
    return -np.log(np.mean((estimates - truth) ** 2)) / 2


def odds_recovered(rng, x, odds, **options):
    """The `closeness` of the probabilities that `select` learns from one draw of these log-odds."""
    return closeness(cs.select(x, drawn(rng, odds), **options).predict_proba(x)[:, 1], expit(odds))


def mean_recovered(rng, x, truth, noise):
    """The same for a quantity."""
    return closeness(cs.select(x, rng.normal(truth, noise)).predict(x), truth)


def correlated(rng, rows, width):
    return rng.normal(size=(rows, 1)) + rng.normal(size=(rows, width))


def mean_of(count):
    """Make a merit the mean over so many tables."""

    def decorate(merit):
        return wraps(merit)(lambda rng: np.mean([merit(rng) for _ in range(count)]))

    return decorate


# The guard


@mean_of(15)
def noise_is_left_out(rng):
    return not chooses_noise(rng, "few levels", "two even", "none", 300)


@mean_of(6)
def a_pair_without_main_effects_is_found(rng):
    x = rng.choice([-1, 1], (600, 6))
    return {0, 1} <= {*cs.select(x, drawn(rng, 0.45 * x[:, 0] * x[:, 1])).features}


@mean_of(8)
def many_weak_effects_are_found(rng):
    return weak_effects_found(rng, "binary", rows=1500)[0]


@mean_of(30)
def noise_is_not_binned(rng):
    x = rng.choice(list("abcdef"), 300)
    return len(cs.discretize({"x": x}, rng.random(300) < 0.5).groups["x"]) == 1


@mean_of(30)
def an_effect_in_a_tail_is_found(rng):
    x = rng.random((1000, 5))
    return 0 in cs.select(x, rng.normal(size=1000) + 0.85 * (x[:, 0] > 31 / 32)).features


@mean_of(6)
def a_few_groups_show_an_effect(rng):
    return "within" in chosen_in_groups(rng, 3, "alike outcomes", within=1.5)


@mean_of(10)
def a_few_heavy_rows_hide_no_effect(rng):
    row = np.arange(400)
    y, weights = drawn(rng, 3 * (row % 2) - 1.5), np.where(row < 40, 30.0, 1.0)
    return bool(cs.select({"x": (row % 40).astype(str)}, y, weights=weights).features)


@mean_of(30)
def one_rare_event_is_no_evidence(rng):
    x = (rng.random((1000, 30)) < 0.005).astype(int)
    return not cs.select(x, np.arange(1000) < 10).features


# The fit


@mean_of(4)
def a_rule_without_noise_is_fitted_in_full(rng):
    x = rng.integers(4, size=(800, 6))
    return odds_recovered(rng, x, 60 * (x.sum(1) - 8.5))


def a_lookup_table_is_not_shrunk(rng):
    x = rng.integers(8, size=(1500, 2))
    y = x.sum(1) % 8
    profile = cs.select(x.astype(str), np.array(list("abcdefgh"))[y])
    return closeness(profile.predict_proba(x.astype(str)), np.eye(8)[y])


# Shapes


def bands_interact(rng):
    x = rng.normal(size=(2000, 2))
    return odds_recovered(rng, x, 4 * ((abs(x) < 0.67).sum(1) == 1) - 2)


@mean_of(3)
def rarer_labels_interact(rng):
    x = rng.choice(10, (5000, 2), p=[0.2] * 4 + [0.2 / 6] * 6)
    odds = (x > 3).all(1) * np.where(x.sum(1) % 2, 4, -4)
    return odds_recovered(rng, x.astype(str), odds)


def curves_are_followed(rng):
    x = rng.normal(size=(2000, 1))
    return odds_recovered(rng, x, 2 * np.sin(3 * x[:, 0]))


@mean_of(8)
def lines_stay_straight(rng):
    x = rng.normal(size=(500, 3))
    return odds_recovered(rng, x, x.sum(1))


def tails_are_followed(rng):
    x = rng.normal(size=(20_000, 1))
    return mean_recovered(rng, x, x[:, 0], 0.3)


def a_column_of_unique_values_hides_no_other(rng):
    x = rng.normal(size=(500, 3))
    return len(cs.select(x, drawn(rng, x.sum(1))).features)


def no_table_describes_a_few_rows(rng):
    x = rng.choice(3, (400, 2), p=[0.46, 0.46, 0.08])
    x = np.vstack([x[(x < 2).any(1)], [[2, 2]] * 2])
    y = drawn(rng, 8 * (x[:, 0] == x[:, 1]) - 4)
    [term] = (one for one in cs.select(x, y, nominal="all").predictor.terms if one.features[1:])
    return -np.abs(term.effects[(term.keys == 2).all(1)]).sum()


@mean_of(3)
def amounts_are_cut(rng):
    x = rng.integers(40, size=20_000)
    odds = np.where((x > 20) ^ np.isin(x, [3, 9, 27, 33]), 0.3, -0.3)
    return len(cs.select({"x": x}, drawn(rng, odds)).binning.cuts)


@mean_of(10)
def main_effects_are_not_taken_for_interactions(rng):
    x = correlated(rng, 3000, 6)
    return -len(cs.select(x, drawn(rng, x.sum(1) + 3 * x[:, 0] * x[:, 1])).interactions)


def each_bin_of_a_scorecard_has_the_risk_that_it_shows(rng):
    x = rng.normal(size=(5000, 1))
    y = drawn(rng, 2.5 * x[:, 0] - 3)
    risks = cs.scorecard(x, y, event=True, max_bins=3).predict_proba(x)[:, 1]
    return -max(abs(np.log(y[risks == risk].mean() / risk)) for risk in np.unique(risks))


# The search


def slight_columns_are_left_out(rng):
    x = rng.integers(2, size=(20_000, 4))
    y = x @ [1, 0.035, 0.035, 0.035] + 0.5 * rng.normal(size=len(x))
    return -len(cs.select(x, y).features)


def slight_details_are_left_out(rng):
    x = rng.normal(size=(50_000, 1))
    return -len(cs.select(x, drawn(rng, 2 * x[:, 0])).binning.cuts[0])


@mean_of(5)
def a_column_that_corrects_its_near_copy_is_found(rng):
    x = rng.normal(size=(5000, 3))
    x[:, 1] = x[:, 0] + 0.3 * x[:, 1]
    return {0, 1} <= {*cs.select(x, rng.normal(x @ [2, -0.6, 1])).features}


@mean_of(15)
def a_false_lead_does_not_end_the_search(rng):
    x = rng.normal(size=(500, 30))
    x[:, 1] = x[:, 0] + 0.3 * x[:, 1]
    return {0, 1} <= {*cs.select(x, rng.normal(x[:, :2] @ [2.5, -0.9])).features}


def the_best_two_need_not_hold_the_best_one(rng):
    x = rng.normal(size=(2000, 2))
    x = np.column_stack([x, x.sum(1) + rng.normal(size=2000)])
    return odds_recovered(rng, x, 2 * (x[:, 0] + x[:, 1]), max_features=2)


def only_near_copies_are_alternatives(rng):
    x = rng.normal(size=(3000, 1)) + [0, 0.1, 0.6] * rng.normal(size=(3000, 3))
    named = set().union(*cs.select(x, drawn(rng, 2 * x[:, 0])).alternatives.values())
    return named in ({0}, {1})


def interactions_grow_from_smaller_ones(rng):
    x = rng.choice([-1, 1], (3000, 5))
    return odds_recovered(rng, x, 0.5 * x.sum(1) + x[:, :4].cumprod(1)[:, 1:].sum(1))


@mean_of(3)
def a_strong_interaction_brings_no_false_ones(rng):
    x = np.digitize(correlated(rng, 20_000, 5), [-1, 0, 1])
    truth = rng.normal(size=4)[x].sum(1) + rng.normal(0, 2, (4, 4))[x[:, 0], x[:, 1]]
    return -len(cs.select(x.astype(str), rng.normal(truth, 0.1)).interactions)


def three_columns_interact_without_their_pairs(rng):
    x = rng.choice([-1, 1], (2000, 3))
    y = 0.5 * x.sum(1) + x.prod(1) + rng.normal(size=len(x))
    return len(cs.select(x, y).interactions)


@mean_of(3)
def a_stand_in_for_an_interaction_is_dropped(rng):
    x = rng.integers(6, size=(1500, 2))
    effects = rng.normal(size=(6, 6))[x[:, 0], x[:, 1]] + (x % 2).sum(1)
    x = np.column_stack([x, effects > np.median(effects)])
    return 2 not in cs.select(x.astype(str), drawn(rng, 1.5 * (effects - 1))).features


@mean_of(40)
def a_number_and_its_name_are_not_both_chosen(rng):
    x = rng.integers(100, size=5000)
    y = rng.normal(np.sin(x / 10) + rng.normal(0, 0.09, 100)[x], 0.5)
    return -len(
        cs.select({"size": x + 0.5, "name": np.char.add("size ", x.astype(str))}, y).features
    )


# Bins


@mean_of(20)
def two_kinds_of_label_make_two_groups(rng):
    x = rng.integers(4, size=1000)
    return -len(cs.discretize({"x": x.astype(str)}, drawn(rng, 2 * (x % 2) - 1)).groups["x"])


def low_risks_are_told_apart(rng):
    x = rng.normal(size=20_000)
    return -min(cs.discretize({"x": x}, drawn(rng, 1.5 * x - 4.5)).cuts["x"])


# Segments


def no_segment_is_a_handful_of_rows(rng):
    x = np.sort(rng.random((1000, 1)), 0)
    y = rng.normal((x[:, 0] > 0.5) + 10 * (np.arange(1000) < 5))
    return cs.segments(x, y).to_frame()["rows"].min()


def slight_splits_are_left_out(rng):
    x = rng.integers(2, size=(5000, 3))
    return -len(cs.segments(x, x @ [1, 0.02, 0.02] + 0.1 * rng.normal(size=5000)))


@mean_of(2)
def a_smooth_effect_has_no_segment_of_leftovers(rng):
    x = rng.normal(size=(3000, 3))
    rules = cs.segments(x, x @ [1, 0.5, 0.3] + rng.normal(size=3000)).rules
    return not any("other" in rule for rule in rules)


@mean_of(10)
def numbers_are_cut_and_not_listed(rng):
    x = rng.integers(10, size=5000)
    y = np.array([0, 0, 0, 0, 0.62, 0.38, 1, 1, 1, 1])[x] + 0.5 * rng.normal(size=5000)
    segment = cs.segments({"x": x}, y, max_segments=2).assign({"x": np.arange(10)})
    return np.count_nonzero(np.diff(segment)) == 1


@mean_of(20)
def a_split_that_won_by_luck_is_not_overstated(rng):
    x = rng.normal(size=(1000, 12))
    truth = 0.15 * x.sum(1)
    shown = cs.segments(x, rng.normal(truth), max_segments=2).predict(x)
    return -abs(np.ptp(shown) - np.ptp([truth[shown == one].mean() for one in np.unique(shown)]))


@mean_of(20)
def equal_segments_get_much_the_same_figure(rng):
    x = rng.integers(2, size=(600, 4))
    truth = 1.5 * (x.cumprod(1) @ [2, -2, 2, -2])
    return closeness(cs.segments(x, rng.normal(truth)).predict(x), truth)


# The check on new rows


@mean_of(6)
def a_small_table_is_not_underrated(rng):
    x = rng.integers(100, size=300)
    profile = cs.select({"x": x.astype(str)}, rng.normal(rng.normal(size=100)[x], 0.1))
    return profile.held_out_tau


@mean_of(3)
def later_rows_are_enough_to_judge_by(rng):
    table = {"x": rng.normal(size=2000), "day": np.arange(2000)}
    return -np.log(cs.select(table, drawn(rng, 2 * table["x"]), time="day").held_out_tau_se)


@mean_of(12)
def the_standard_error_covers_the_miss(rng):
    x = rng.normal(size=(5300, 6))
    y = drawn(rng, 0.3 * x.sum(1))
    profile = cs.select(x[:300], y[:300])
    miss = profile.held_out_tau - profile.evaluate(x[300:], y[300:]).tau
    return -abs(miss) / profile.held_out_tau_se


# For each constant: its neutral value, the merit, and how far that must fall.
CONSTANTS = {
    "FALSE_ALARM_RATE": (0.99, noise_is_left_out, 0.25),
    "PAIR_SHARE": (1e-12, a_pair_without_main_effects_is_found, 0.5),
    "MOST_EASING": (1, many_weak_effects_are_found, 1),
    "BINNING_ALARM_RATE": (1, noise_is_not_binned, 0.5),
    "TAILS": ((), an_effect_in_a_tail_is_found, 0.2),
    "PRIOR_GROUPS": (0, a_few_groups_show_an_effect, 0.3),
    "TOLERANCE": (1e9, a_rule_without_noise_is_fitted_in_full, 1),
    # This shows only that the limit must be wide. No harm is known from a still wider one.
    "WIDEST_PRIOR": (1, a_rule_without_noise_is_fitted_in_full, 1),
    "COARSE_BINS": (2, bands_interact, 1),
    "FINE_BINS": (4, curves_are_followed, 0.3),
    "COARSE_LABELS": (4, rarer_labels_interact, 0.5),
    "WAVES": (1, curves_are_followed, 0.3),
    "DECAYS": ((2,), lines_stay_straight, 0.1),
    "ROWS_A_CELL": (1e-3, a_column_of_unique_values_hides_no_other, 1),
    "FEWEST_ROWS": (0, no_table_describes_a_few_rows, 1),
    "GROUPS_LEAD": (1, amounts_are_cut, 0.5),
    "COLUMN_SHARE": (0, slight_columns_are_left_out, 1),
    "DETAIL_SHARE": (0, slight_details_are_left_out, 10),
    "ROUGH_SHARE": (1, a_column_that_corrects_its_near_copy_is_found, 0.3),
    "MOST_REFUSALS": (1, a_false_lead_does_not_end_the_search, 0.25),
    "SPARE_COLUMNS": (0, the_best_two_need_not_hold_the_best_one, 1),
    "NEAR_EQUAL": (1e-9, only_near_copies_are_alternatives, 1),
    "MOST_ROUNDS": (1, interactions_grow_from_smaller_ones, 0.7),
    "UNSETTLED_SHARE": (0, a_strong_interaction_brings_no_false_ones, 1),
    "FEW_COLUMNS": (0, three_columns_interact_without_their_pairs, 1),
    "BIN_PRICE": (0, two_kinds_of_label_make_two_groups, 1),
    "RARE_SHARE": (0, low_risks_are_told_apart, 0.4),
    "FEWEST_IN_SEGMENT": (1, no_segment_is_a_handful_of_rows, 10),
    "LEAST_SPLIT_SHARE": (0, slight_splits_are_left_out, 2),
    "REST_SHARE": (0, a_smooth_effect_has_no_segment_of_leftovers, 0.5),
    "LIST_LEAD": (1, numbers_are_cut_and_not_listed, 0.5),
    "CLOSE_SPLIT": (1e-6, a_split_that_won_by_luck_is_not_overstated, 0.03),
    "CLOSE_SEGMENT": (1e-6, equal_segments_get_much_the_same_figure, 0.15),
    "FOLDS": (2, a_small_table_is_not_underrated, 0.2),
    "SMALL_TABLE": (0, a_small_table_is_not_underrated, 0.01),
    "LATER_SHARE": (0.01, later_rows_are_enough_to_judge_by, 0.7),
    "FIT_VARIANCE": (0, the_standard_error_covers_the_miss, 0.2),
}
# No table is known on which these make an answer clearly better.
WITHOUT_A_CASE = {"NARROWEST_PRIOR"}


def shrinking_too(table, information, block):
    """MacKay's update, without the rule that a prior outside the dense block only grows."""
    new = _updated(table, information, block)
    if not table.shape.views:
        return new
    factor = 2 * table.penalty / (new.freedom * table.shape.design_effect + 1e-12)
    variance = np.clip(table.variance * factor, tuning.NARROWEST_PRIOR, tuning.WIDEST_PRIOR)
    return replace(new, variance=variance)


# For each heuristic: what takes its place, the merit, and how far that must fall.
HEURISTICS = {
    "measures.guard.Margin._kurtosis_factor": (
        lambda *_: np.ones(1),
        a_few_heavy_rows_hide_no_effect,
        0.5,
    ),
    "fitting.residuals.blended": (lambda expected, _: expected, one_rare_event_is_no_evidence, 0.4),
    "fitting.residuals.Residuals._scale": (
        property(lambda self: 1 / self.free_share),
        a_rule_without_noise_is_fitted_in_full,
        0.2,
    ),
    "fitting.residuals.without_margins": (
        lambda sums, _: sums,
        main_effects_are_not_taken_for_interactions,
        0.5,
    ),
    "fitting.fit._updated": (shrinking_too, a_lookup_table_is_not_shrunk, 0.7),
    "selection.stage.Stage.stands_in": (
        lambda *_: False,
        a_stand_in_for_an_interaction_is_dropped,
        0.5,
    ),
    "selection.stage.Stage.is_recode": (
        lambda *_: False,
        a_number_and_its_name_are_not_both_chosen,
        0.2,
    ),
    "binning.axes.Axis.fine": (
        property(lambda self: self.even(tuning.FINE_BINS)),
        tails_are_followed,
        0.4,
    ),
    "shaping.restraining._MATCHING_STEPS": (
        0,
        each_bin_of_a_scorecard_has_the_risk_that_it_shows,
        0.05,
    ),
}


def harm(monkeypatch, path, neutral, merit):
    """How far a merit falls, on the same tables, once something in the package is replaced."""
    with_it = float(merit(np.random.default_rng(0)))
    monkeypatch.setattr(f"catsieve.{path}", neutral)
    return with_it - merit(np.random.default_rng(0))


def test_every_constant_is_listed():
    assert {name for name in vars(tuning) if name.isupper()} == CONSTANTS.keys() | WITHOUT_A_CASE


@pytest.mark.parametrize("name", CONSTANTS)
def test_an_answer_is_worse_without_a_constant(name, monkeypatch):
    neutral, merit, margin = CONSTANTS[name]
    assert harm(monkeypatch, f"tuning.{name}", neutral, merit) >= margin


@pytest.mark.parametrize("path", HEURISTICS)
def test_an_answer_is_worse_without_a_heuristic(path, monkeypatch):
    neutral, merit, margin = HEURISTICS[path]
    assert harm(monkeypatch, path, neutral, merit) >= margin
