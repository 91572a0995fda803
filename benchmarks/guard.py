"""What `select` admits and what it finds: `python -m benchmarks.guard [PART ...] [--runs N]`."""

import argparse
from itertools import product

import numpy as np

import catsieve as cs
from benchmarks.tables import path_of, print_table
from tests import amounts, dependent_rows, simulations
from tests.simulations import CLASS_SHARES, NOISE_KINDS, WEIGHT_KINDS


def share(runs, happens, *design):
    return f"{np.mean([bool(happens(run, *design)) for run in range(runs)]):.1%}"


def sized(chooses_noise):
    """On tables of 200 to 3,200 rows."""
    return lambda run, *design: chooses_noise(run, *design, rows=200 * 2 ** (run % 5))


def noise(runs):
    chooses = sized(simulations.chooses_noise)
    rows = (
        [*design, *(share(runs, chooses, *design, weights) for weights in WEIGHT_KINDS)]
        for design in product(NOISE_KINDS, CLASS_SHARES)
    )
    print_table(["noise", "classes", *(f"weights: {kind}" for kind in WEIGHT_KINDS)], rows)


def targets(runs):
    chooses = sized(amounts.chooses_noise_for_amount)
    rows = (
        [kind, *(share(runs, chooses, columns, kind) for columns in NOISE_KINDS)]
        for kind in amounts.AMOUNT_KINDS
    )
    print_table(["target", *NOISE_KINDS], rows)


def groups(runs):
    sizes, chosen = (30, 300, 2000), dependent_rows.chosen_in_groups
    rows = (
        [kind, *(share(runs, chosen, size, kind) for size in sizes)]
        for kind in dependent_rows.GROUP_KINDS
    )
    print_table(["design", *(f"{size:,} groups" for size in sizes)], rows)


def blankets(runs):
    networks = ["alarm", "child", "insurance"]
    rows = ([name, *simulations.blanket_scores(path_of(f"networks/{name}"))] for name in networks)
    print_table(["network", "chosen that are in the blanket", "blanket found"], rows)


def power(runs):
    def mean(count, figure, *design):
        figures = np.mean([figure(run, *design) for run in range(count)], 0)
        return " and ".join(f"{one:.2f}" for one in np.atleast_1d(figures))

    def within(run, size):
        return "within" in dependent_rows.chosen_in_groups(run, size, "alike outcomes", within=0.8)

    weights, few = cs.read(path_of("gss-2016"))["wtssall"].to_numpy(), max(runs // 10, 1)
    weak, weighted = simulations.weak_effects_found, dependent_rows.found_under_weights
    jobs = {
        "of 20 weak binary effects, found and false": (few, weak, "binary"),
        "of 20 weak numeric effects, found and false": (few, weak, "numeric"),
        "2% events: beats the base rate": (
            runs // 2,
            lambda run: simulations.rare_class_tau(run) > 0,
        ),
        "200 levels of 15 rows: found": (runs // 2, simulations.finds_many_levels),
        "1,000 levels and 20 classes: accuracy": (1, simulations.lookup_accuracy),
        "of 3 effects on a score: found, and by a trend test": (runs, amounts.trends_found),
        "gss-2016's weights: found, and by a Rao-Scott test": (2 * runs, weighted, weights),
        "an effect within 30 groups: found": (runs // 2, within, 30),
        "an effect within 300 groups: found": (runs // 2, within, 300),
        "600 rows: within two standard errors": (runs, dependent_rows.is_covered),
    }
    print_table(["case", "mean"], ([name, mean(*job)] for name, job in jobs.items()))


PARTS = {part.__name__: part for part in (noise, targets, groups, blankets, power)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--runs", type=int, default=100)
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.runs)
        print()


if __name__ == "__main__":
    main()
