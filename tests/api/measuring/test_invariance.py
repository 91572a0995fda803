"""What must not change an answer."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

import catsieve as cs
from tests.api.measuring.tables import close, survey

SEEDS = st.integers(0, 10_000)
few = settings(max_examples=6)


def answers(data, **keywords):
    joint = cs.associate(data, "y", ["a", "b"], **keywords)
    ranking = cs.rank(data, "y", "b", **keywords)
    retained = joint.retained("a", resamples=50)
    intervals = [joint.interval(), joint.interval("lambda"), *joint.interval("theta")]
    numbers = [
        [joint.tau, joint.tau_adjusted, np.log(joint.p_value), joint.rho, joint.cramers_v],
        [retained.mean, retained.low, retained.high],
        *intervals,
        joint.matrix.ravel(),
        ranking.scores,
        ranking.p_values,
        cs.pairwise(data, **keywords).values.ravel(),
    ]
    return ranking.features, np.concatenate(numbers)


def assert_same(one, other):
    assert one[0] == other[0]
    close(one[1], other[1])


@few
@given(SEEDS, st.booleans())
def test_row_order_and_level_names(seed, weighted):
    frame = pd.DataFrame(survey(seed=seed))
    frame["w"] = np.random.default_rng(seed).uniform(1, 3, 600) if weighted else 1
    other = frame.sample(frac=1, random_state=seed)
    other["a"] = other["a"].map({0: "z", 1: None, 2: "k"})
    other["b"] = pd.Categorical(other["b"], [3, 9, 1, 0, 2])
    assert_same(answers(frame, weights="w"), answers(other, weights="w"))


@few
@given(SEEDS)
def test_container_dtype_and_threads(seed):
    data = survey(seed=seed)
    expected = answers(data, threads=1)
    floats = pd.DataFrame(data, index=np.arange(600) % 7).astype(float)
    for other in (floats, pl.DataFrame(data), pa.table(data)):
        assert_same(answers(other, threads=3), expected)


@few
@given(SEEDS)
def test_counts_are_repeated_rows(seed):
    data, counts = survey(300, seed), np.random.default_rng(seed).integers(0, 4, 300)
    repeated = {name: values.repeat(counts) for name, values in data.items()}
    assert_same(answers(data, counts=counts), answers(repeated))


@few
@given(SEEDS, st.sampled_from([1e-9, 1000, 1e12]))
def test_the_scale_of_sampling_weights(seed, scale):
    data, weights = survey(seed=seed), np.random.default_rng(seed).integers(1, 5, 600) / 3
    assert_same(answers(data, weights=weights * scale), answers(data, weights=weights))


@few
@given(SEEDS)
def test_rows_without_weight_are_absent(seed):
    frame = pd.DataFrame(survey(seed=seed))
    frame["w"] = np.random.default_rng(seed).integers(0, 4, 600)
    assert_same(answers(frame, weights="w"), answers(frame[frame["w"] > 0], weights="w"))
