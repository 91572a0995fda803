"""The searches against brute force, and against the papers' worked examples."""

import json
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catsieve as cs
from catsieve.reduction.counting import local
from tests import oracle
from tests.reduction.tables import cases, with_difference_sets

many = settings(max_examples=150)
EXAMPLES = json.loads((Path(oracle.__file__).parent / "worked-examples.json").read_text())
CRITERIA = {"association_basis": "tau", "structural_basis": "ep", "ccar": None, "ccdar": None}


def checks_of(*quantities):
    return [
        pytest.param(example, check, id=f"{example['id']}-{check['quantity']}")
        for example in EXAMPLES["examples"]
        for check in example["checks"]
        if check["quantity"] in quantities
        and check["args"].get("stop") != "flat"
        and check["args"].get("pick") != "min"
    ]


def call(function, example, check, *arguments, **options):
    given = check["args"]
    data = dict(zip(example["columns"], zip(*example["rows"], strict=True), strict=True))
    weights = [float(Fraction(weight)) for weight in example["weights"]]
    target = given.get("d") or given.get("y")
    return function(data, *arguments, target, columns=given["xs"], weights=weights, **options)


@pytest.mark.parametrize(("example", "check"), checks_of(*CRITERIA))
def test_the_papers_searches(example, check):
    given = check["args"]
    criterion = CRITERIA[check["quantity"]]
    found = call(cs.reduct, example, check, criterion=criterion, class_weights=given.get("alpha"))
    exact = oracle.table(example["columns"], example["rows"], example["weights"])
    assert oracle.is_reduct(exact, found.features, given["xs"], given.get("d") or given.get("y"))
    assert len(found.features) <= len(check["value"])


@pytest.mark.parametrize(("example", "check"), checks_of("core", "is_reduct", "all_reducts"))
def test_the_papers_sets(example, check):
    if check["quantity"] == "core":
        assert call(cs.reduct, example, check).core == check["value"]
    elif check["quantity"] == "is_reduct":
        assert call(cs.is_reduct, example, check, check["args"]["subset"]) == check["value"]
    elif example["id"] == "constants" and "d" in check["args"]:
        with pytest.raises(cs.DataError, match="constant"):  # as in every other function
            call(cs.reducts, example, check)
    else:
        assert sorted(map(list, call(cs.reducts, example, check))) == sorted(check["value"])


@many
@given(cases(), st.integers(0, 3))
def test_all_reducts(case, max_size):
    expected = sorted(case.all_reducts())
    assert sorted(cs.reducts(case.data, case.target, **case.keywords)) == expected
    small = cs.reducts(case.data, case.target, max_size=max_size, **case.keywords)
    assert sorted(small) == [one for one in expected if len(one) <= max_size]


@given(cases())
def test_is_reduct(case):
    expected = case.all_reducts()
    for size in range(len(case.names) + 1):
        for names in combinations(case.names, size):
            verdict = cs.is_reduct(case.data, names[::-1], case.target, **case.keywords)
            assert verdict == (names in expected)


def measure_of(case, options):
    """The exact value of some columns under these options, and its sign as a score."""
    exact, decision = case.exact, case.decision
    if options.get("criterion") == "ep":
        return (lambda names: oracle.ep(exact, names)), -1
    if "class_weights" in options:
        alpha = options["class_weights"]
        if isinstance(alpha, dict):
            alpha = [alpha[klass] for [klass] in oracle.categories(exact, decision)]
        return (lambda names: oracle.tau(exact, decision, names, alpha)), 1
    if decision:
        return (lambda names: oracle.conditional_entropy(exact, decision, names)), -1
    return (lambda names: oracle.entropy(exact, names)), 1


@st.composite
def searches(draw):
    case = draw(cases())
    if not case.target:
        return case, draw(st.sampled_from([{}, {"criterion": "ep"}]))
    custom = {klass: 1 + 3 * klass for klass in case.data["y"]}
    weights = draw(st.sampled_from([None, None, "gk", "equal", "inverse", custom]))
    return case, {"class_weights": weights} if weights else {}


@many
@given(searches())
def test_each_step_takes_the_best_column_and_reports_it(search):
    case, options = search
    found = cs.reduct(case.data, case.target, **options, **case.keywords)
    assert tuple(found.features) in case.all_reducts()
    assert found.core == oracle.core(case.exact, case.names, case.decision)
    assert found.consistent == (not case.target or oracle.determines(case.exact, case.names, ["y"]))
    measure, sign = measure_of(case, options)
    assert found.value == pytest.approx(float(measure(case.names)))
    chosen = []
    for step in found.steps:
        if step.feature not in found.core:
            best = max(sign * measure([*chosen, name]) for name in case.names)
            assert sign * step.value == pytest.approx(float(best))
        if found.coefficient == "rho":
            rho = oracle.rho_given(case.exact, ["y"], [step.feature], chosen)
            assert step.coefficient == pytest.approx(rho)
        if found.coefficient == "eta":
            assert step.coefficient == pytest.approx(oracle.eta(case.exact, step.feature, chosen))
        chosen.append(step.feature)
        assert step.value == pytest.approx(float(measure(chosen)))
        assert step.kept == (step.feature in found.features)


@many
@given(searches(), st.sampled_from([0.31, 0.71, 0.93]), st.booleans())
def test_approximate_reducts_keep_their_share_and_no_more_columns(search, keep, smallest):
    case, options = search
    found = cs.reduct(case.data, case.target, smallest, keep=keep, **options, **case.keywords)
    if case.all_reducts() == [()]:
        assert (found.features, found.share) == ([], 1)
        return
    measure, _ = measure_of(case, options)

    def share(names):
        return float((measure(names) - measure([])) / (measure(case.names) - measure([])))

    assert found.share == pytest.approx(share(found.features))
    assert found.share >= keep
    fewer = combinations(case.names if smallest else found.features, len(found.features) - 1)
    assert all(share(names) < keep for names in fewer)


@many
@given(cases(), st.lists(st.sampled_from([0, 0.1, 0.2, 1, 2.5, 40]), min_size=6, max_size=6))
def test_smallest_and_cheapest(case, prices):
    expected = case.all_reducts()
    found = cs.reduct(case.data, case.target, smallest=True, **case.keywords)
    assert tuple(found.features) in expected
    assert len(found.features) == found.lower_bound == len(expected[0])
    costs = dict(zip(case.names, prices, strict=False))
    cheap = cs.reduct(case.data, case.target, smallest=True, costs=costs, **case.keywords)
    assert tuple(cheap.features) in expected
    assert cheap.cost == pytest.approx(min(sum(map(costs.get, one)) for one in expected))
    assert found.proven_smallest
    assert cheap.proven_smallest


@pytest.mark.parametrize("seed", range(20))
def test_deep_searches_with_sets_that_arrive_late(seed):
    random = np.random.default_rng(seed)
    columns = 14
    sets = [set(random.choice(columns, random.integers(2, 7))) for _ in range(12 + 6 * seed)]
    subsets = np.arange(2**columns)
    hits = np.all([subsets & sum(1 << int(at) for at in one) for one in sets], axis=0)
    smaller = [hits[subsets ^ 1 << at] & (subsets >> at & 1 > 0) for at in range(columns)]
    minimal = np.flatnonzero(hits & ~np.any(smaller, axis=0))
    expected = sorted(tuple(at for at in range(columns) if one >> at & 1) for one in minimal)
    data = with_difference_sets(sets, columns)
    assert sorted(cs.reducts(data, "y")) == expected
    assert len(cs.reduct(data, "y", smallest=True).features) == min(map(len, expected))
    costs = random.random(columns) + 0.2
    cheap = cs.reduct(data, "y", smallest=True, costs=dict(enumerate(costs)))
    assert cheap.cost == pytest.approx(min(costs[list(one)].sum() for one in expected))


@given(cases())
def test_twins(case):
    found = cs.reduct(case.data, case.target, columns=case.names, **case.keywords)
    assert {pair for group in found.twins for pair in combinations(group, 2)} == {
        (a, b)
        for a, b in combinations(case.names, 2)
        if oracle.same_partition(case.exact, [a], [b])
    }


@given(cases())
def test_cells_that_are_split_in_runs_or_by_sorting(case):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("_ROWS_IN_A_SPLIT", "_ROWS_WORTH_SORTING", "_BITS_WORTH_SORTING"):
            patch.setattr(local, name, 2)
        found = cs.reduct(case.data, case.target, **case.keywords)
    assert tuple(found.features) in case.all_reducts()
    assert found.core == oracle.core(case.exact, case.names, case.decision)
