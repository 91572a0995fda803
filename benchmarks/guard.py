"""What `select` admits and what it finds: `python -m benchmarks.guard [RUNS]`."""

import sys
from itertools import product

from benchmarks.tables import path_of, print_table
from tests.simulations import CLASS_SHARES, NOISE_KINDS, WEIGHT_KINDS, blanket_scores, chooses_noise


def false_alarms(runs, *design):
    """The share of runs that choose anything, from tables of 200 to 3,200 rows."""
    alarms = sum(chooses_noise(run, *design, rows=200 * 2 ** (run % 5)) for run in range(runs))
    return f"{alarms / runs:.1%}"


def main(runs=400):
    rows = (
        [*design, *(false_alarms(int(runs), *design, weights) for weights in WEIGHT_KINDS)]
        for design in product(NOISE_KINDS, CLASS_SHARES)
    )
    print_table(["noise", "classes", *(f"weights: {kind}" for kind in WEIGHT_KINDS)], rows)
    print()
    networks = ["alarm", "child", "insurance"]
    rows = ([name, *blanket_scores(path_of(f"networks/{name}"))] for name in networks)
    print_table(["network", "chosen that are in the blanket", "blanket found"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
