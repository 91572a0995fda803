"""Small, seeded runs of benchmarks/calibration.py."""

import numpy as np
import pytest

import catsieve as cs
from benchmarks import calibration
from tests.api.measuring.tables import survey

SAMPLES = 120


def pooled_coverage(scenarios, design, samples):
    counts = [calibration.coverage(scenario, design, samples) for scenario in scenarios]
    return np.sum(counts, axis=0)


@pytest.mark.parametrize("design", calibration.DESIGNS)
def test_intervals_cover_about_95_percent(design):
    given, covered = pooled_coverage(calibration.REGULAR[:4], design, SAMPLES)
    assert (given == 4 * SAMPLES).all()
    assert ((covered / given >= 0.92) & (covered / given <= 0.98)).all(), covered / given


@pytest.mark.parametrize("design", calibration.DESIGNS)
def test_awkward_intervals_cover_enough_or_are_withheld(design):
    given, covered = pooled_coverage(calibration.AWKWARD, design, 25)
    assert (given > 25 * len(calibration.AWKWARD) / 2).all()
    assert (covered / given >= 0.92).all(), covered / given


def test_lone_rows_cannot_lift_an_interval_off_zero():
    rng = np.random.default_rng(0)
    x = np.where(np.arange(40_000) < 2000, np.arange(40_000) + 4, rng.integers(0, 4, 40_000))
    found = cs.associate({"x": x}, rng.integers(0, 2, 40_000), nominal="all")
    assert found.tau > 0.04
    assert found.interval("tau")[0] == found.interval("lambda")[0] == 0


def test_a_rare_class_alone_loses_its_interval():
    data = survey()
    data["y"][:6] = 3
    found = cs.associate(data, "y", "a")
    assert [bool(one.reason) for one in found.interval("theta")] == [False, False, False, True]
    assert found.interval(level=0.99)[0] < found.interval()[0] < found.tau < found.interval()[1]
    assert "No interval for the lift of 3" in repr(found)


@pytest.mark.parametrize("spread", [0, 2])
@pytest.mark.parametrize("levels", [100, 500, 5000])
def test_corrected_values_average_zero_on_noise(levels, spread):
    tau, adjusted, alarms = calibration.on_noise(2000, levels, spread, tables=40)
    assert tau > 0.04
    assert abs(adjusted) < 0.015
    assert alarms < 0.08
