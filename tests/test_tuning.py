"""Each constant of `catsieve.tuning` earns its place: without it, some answer gets worse."""

import numpy as np
import pytest
from scipy.special import expit

import catsieve as cs
from catsieve import tuning
from tests.dependent_rows import chosen_in_groups, found_under_weights, is_covered
from tests.simulations import chooses_noise, weak_effects_found


def drawn(rng, odds):
    return rng.random(len(odds)) < expit(odds)


def new_tau(x, y, rows):
    return cs.select(x[:rows], y[:rows]).evaluate(x[rows:], y[rows:]).tau


def noise_is_left_out():
    return -sum(chooses_noise(seed, "few levels", "two even", "none", 300) for seed in range(45))


def weak_effects_are_found():
    return sum(weak_effects_found(seed, "binary")[0] for seed in range(2))


def weighted_effects_are_found():
    weights = np.random.default_rng(0).lognormal(0, 0.5, 2000)
    return sum(found_under_weights(seed, weights)[0] for seed in range(30))


def strong_and_slight():
    rng = np.random.default_rng(0)
    x = rng.integers(8, size=(300_000, 3))
    slight = rng.normal(0, 0.03, (8, 8))[x[:, 0], x[:, 1]] + 0.03 * (x[:, 2] - 3.5) / 2
    return cs.select(x, drawn(rng, x[:, 0] - x[:, 1] + 1.5 * slight))


def slight_columns_are_left_out():
    return -len(strong_and_slight().features)


def slight_details_are_left_out():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100_000, 1))
    return -len(cs.select(x, drawn(rng, 2 * x[:, 0])).binning.cuts[0])


def thin_cells_hide_no_effect():
    return weak_effects_found(0, "numeric", rows=3000)[0]


def no_table_describes_a_few_rows():
    rng = np.random.default_rng(0)
    x = rng.choice(3, (400, 2), p=[0.47, 0.47, 0.06])
    profile = cs.select(x, drawn(rng, 8 * (x[:, 0] == x[:, 1]) - 4), nominal="all")
    [term] = (term for term in profile.predictor.terms if len(term.features) > 1)
    return -len(term.keys)


def a_few_groups_show_an_effect():
    return sum(
        "within" in chosen_in_groups(seed, 3, "alike outcomes", within=1.5) for seed in range(4)
    )


def bands_interact():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(6000, 2))
    return new_tau(x, drawn(rng, 4 * ((abs(x) < 0.67).sum(1) == 1) - 2), 2000)


def curves_are_followed():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(12_000, 1))
    return new_tau(x, drawn(rng, 3 * np.sin(3 * x[:, 0])), 2000)


def a_sure_level_is_not_certain():
    x = np.repeat(list("ab"), 40)
    return cs.select({"x": x}, x == "a").predict_proba({"x": x}).min()


def unordered_classes_pay_for_no_order():
    rng = np.random.default_rng(0)
    x = rng.integers(3, size=(3000, 2))
    y = (np.eye(4)[[1, 3, 0]][x[:, 0]] * 2 + rng.gumbel(size=(3000, 4))).argmax(1)
    return -len(cs.select(x, y)._parts.outcome.stage.fit.residuals)


def amounts_are_cut():
    rng = np.random.default_rng(0)
    x = rng.integers(40, size=20_000)
    odds = np.where((x > 20) ^ np.isin(x, [3, 9, 27, 33]), 0.3, -0.3)
    return len(cs.select({"x": x}, drawn(rng, odds)).binning.cuts)


def the_standard_error_covers():
    return sum(is_covered(seed) for seed in range(29, 35))


WITHOUT = {
    "FALSE_ALARM_RATE": (0.99, noise_is_left_out),
    "SINGLE_SHARE": (20, noise_is_left_out),
    "PAIR_SHARE": (1e4, noise_is_left_out),
    "EASING_SHARE": (1e9, weak_effects_are_found),
    "VETO_SLACK": (1, weighted_effects_are_found),
    "COLUMN_SHARE": (0, slight_columns_are_left_out),
    "DETAIL_SHARE": (0, slight_details_are_left_out),
    "ROWS_A_CELL": (1e-3, thin_cells_hide_no_effect),
    "FEWEST_ROWS": (0, no_table_describes_a_few_rows),
    "PRIOR_GROUPS": (0, a_few_groups_show_an_effect),
    "COARSE_BINS": (2, bands_interact),
    "FINE_BINS": (4, curves_are_followed),
    "WIDEST_PRIOR": (0.01, curves_are_followed),
    "ORDER_SHARE": (0, unordered_classes_pay_for_no_order),
    "GROUPS_LEAD": (0, amounts_are_cut),
    "FIT_VARIANCE": (0, the_standard_error_covers),
}


@pytest.mark.parametrize("name", [name for name in vars(tuning) if name.isupper()])
def test_an_answer_is_worse_without(name, monkeypatch):
    neutral, merit = WITHOUT[name]
    with_it = merit()
    monkeypatch.setattr(tuning, name, neutral)
    assert merit() < with_it
