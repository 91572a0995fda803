"""Simulate how often intervals cover the truth, and what corrected values average on noise.

Run `python -m benchmarks.calibration [SAMPLES]`.
"""

import sys
from dataclasses import dataclass

import numpy as np

import catsieve as cs
from benchmarks import designs


@dataclass(frozen=True)
class Scenario:
    """A population of cells by classes, and the size of a sample from it."""

    name: str
    population: np.ndarray
    rows: int


def population(cells: int, classes: list[float], pull: float) -> np.ndarray:
    """Cells of unequal size, each of which multiplies the odds of one class by `1 + pull`."""
    favoured = np.arange(cells)[:, None] % len(classes) == np.arange(len(classes))
    odds = np.array(classes) * (1 + pull * favoured)
    joint = odds / odds.sum(axis=1, keepdims=True) * np.linspace(1, 3, cells)[:, None]
    return joint / joint.sum()


def long_tailed(joint: np.ndarray) -> np.ndarray:
    """The same cells, with 94% of the rows in the first six."""
    head, tail = joint[:6], joint[6:]
    return np.vstack([0.94 * head / head.sum(), 0.06 * tail / tail.sum()])


REGULAR = [
    Scenario("2 cells, 2 classes", population(2, [0.6, 0.4], 3), 600),
    Scenario("6 cells, 3 classes", population(6, [0.5, 0.3, 0.2], 6), 1000),
    Scenario("strong", population(4, [0.4, 0.3, 0.2, 0.1], 30), 1000),
    Scenario("40 cells", population(40, [0.5, 0.3, 0.2], 6), 4000),
    Scenario("weak but large", population(5, [0.5, 0.5], 0.6), 10_000),
]
AWKWARD = [
    Scenario("independent", population(2, [0.6, 0.4], 0), 500),
    Scenario("independent, 30 cells", population(30, [0.5, 0.3, 0.2], 0), 1000),
    Scenario("near 0", population(2, [0.5, 0.5], 0.2), 500),
    Scenario("near 0, 12 cells", population(12, [0.4, 0.35, 0.25], 0.4), 600),
    Scenario("near 1", population(3, [0.4, 0.3, 0.3], 200), 400),
    Scenario("near 1, more rows", population(3, [0.4, 0.3, 0.3], 200), 2000),
    Scenario("small sample", population(3, [0.5, 0.5], 3), 80),
    Scenario("10 rows a cell", population(60, [0.5, 0.3, 0.2], 4), 600),
    Scenario("25 rows a cell", population(200, [0.5, 0.3, 0.2], 4), 5000),
    Scenario("long tail", long_tailed(population(3000, [0.5, 0.3, 0.2], 4)), 5000),
    Scenario("3 rows a cell", population(200, [0.5, 0.3, 0.2], 4), 600),
    Scenario("rare class", population(6, [0.7, 0.28, 0.02], 5), 800),
    Scenario("all classes tied", population(8, [0.25] * 4, 0), 800),
    Scenario("ties in cells", np.array([[2, 2, 1], [1, 3, 3], [5, 1, 1], [2, 1, 2]]) / 24, 800),
    Scenario("tie overall", np.array([[3, 1], [1, 3]]) / 8, 500),
]
DESIGNS = ("equal", "weighted", "stratified")
MEASURES = ("tau", "tau, inverse", "lambda", "theta, first", "theta, last")


def draw(scenario: Scenario, design: str, rng: np.random.Generator) -> tuple[dict, np.ndarray]:
    """A sample and its weights. A stratified one takes some cells and classes more often."""
    cell, klass = np.indices(scenario.population.shape).reshape(2, -1)
    rate = (1 + cell % 2) * (1 + klass) if design == "stratified" else np.ones(len(cell))
    chances = scenario.population.ravel() * rate
    drawn = rng.choice(len(cell), scenario.rows, p=chances / chances.sum())
    weights = rng.lognormal(0, 0.7, scenario.rows) if design == "weighted" else 1 / rate[drawn]
    return {"x": cell[drawn], "y": klass[drawn]}, weights


def coverage(scenario: Scenario, design: str, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """For each measure, how many samples had a 95% interval, and how many of those covered."""
    gk = cs.associate(scenario.population)
    inverse = cs.associate(scenario.population, class_weights="inverse")
    truth = np.array([gk.tau, inverse.tau, gk.lambda_, gk.vector[0], gk.vector[-1]])
    rng = np.random.default_rng(0)
    given, covered = np.zeros((2, len(MEASURES)), int)
    for _ in range(samples):
        data, weights = draw(scenario, design, rng)
        gk, inverse = (
            cs.associate(data, "y", "x", nominal="all", weights=weights, class_weights=scheme)
            for scheme in ("gk", "inverse")
        )
        thetas = [gk.interval("theta", of=gk.classes[at]) for at in (0, -1)]
        low, high = np.array([gk.interval(), inverse.interval(), gk.interval("lambda"), *thetas]).T
        given += ~np.isnan(low)
        covered += (low - 1e-12 <= truth) & (truth <= high + 1e-12)
    return given, covered


def on_noise(rows: int, levels: int, spread: float, tables: int) -> np.ndarray:
    """The mean tau, the mean tau_adjusted, and the share of p-values below 0.05.

    Weights are lognormal, with `spread` as the standard deviation of their logarithm.
    """
    rng = np.random.default_rng(0)
    figures = []
    for _ in range(tables):
        noise = rng.integers(0, levels, (rows, 10))
        target = rng.choice(3, rows, p=[0.6, 0.3, 0.1])
        weights = rng.lognormal(0, spread, rows)
        found = cs.rank(noise, target, columns=range(10), nominal="all", weights=weights)
        figures.append([found.tau, found.tau_adjusted, found.p_values < 0.05])
    return np.mean(figures, axis=(0, 2))


def main(samples: int) -> None:
    print("Coverage of 95% intervals (and the share of samples that had one, if not all)\n")
    print(f"{'':34}" + "".join(f"{name:>15}" for name in MEASURES))
    for scenario in [*REGULAR, *AWKWARD]:
        for design in DESIGNS:
            counts = zip(*coverage(scenario, design, samples), strict=True)
            texts = [_coverage_text(given, covered, samples) for given, covered in counts]
            print(f"{scenario.name:23}{design:11}" + "".join(f"{text:>15}" for text in texts))
    print("\nOn noise, with 2,000 rows\n")
    print(f"{'levels':>7}{'weight spread':>15}{'tau':>9}{'tau_adjusted':>14}{'p < 0.05':>10}")
    for levels in (5, 100, 500, 5000):
        for spread in (0, 1, 2):
            tau, adjusted, alarms = on_noise(2000, levels, spread, max(samples // 5, 1))
            print(f"{levels:7}{spread:15}{tau:9.4f}{adjusted:14.4f}{alarms:10.1%}")
    designs.main(samples)


def _coverage_text(given: int, covered: int, samples: int) -> str:
    if not given:
        return "none"
    return f"{covered / given:.1%}" + (f" ({given / samples:.0%})" if given < samples else "")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
