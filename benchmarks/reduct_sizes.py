"""The table of reducts: `python -m benchmarks.reduct_sizes`. It fails if a figure is off."""

import sys
import time

import catsieve as cs
from benchmarks.tables import print_row, print_table, read_categories

# Table, its first rows, missing values, the reduction paper's size, and the known figures.
CASES = [
    ("soybean-large", None, "drop", 16, {"rows": 266, "smallest": 9, "core": 2}),
    ("dermatology", None, "drop", 10, {"rows": 358, "smallest": 6, "core": 0}),
    ("tic-tac-toe", None, "drop", 8, {"rows": 958, "smallest": 8, "core": 0}),
    ("mushroom", None, "drop", 5, {"rows": 5644, "smallest": 3, "core": 0}),
    ("mushroom", None, "level", "", {"rows": 8124, "smallest": 4, "core": 0, "all": 292}),
    ("kr-vs-kp", None, "drop", 29, {"rows": 3196, "smallest": 29, "core": 27, "all": 4}),
    ("connect-4", 13512, "drop", 32, {"rows": 13512, "smallest": 27, "core": 0}),
    ("connect-4", None, "drop", "", {"rows": 67557, "smallest": 34, "core": 0, "keys": 170}),
    ("letter", None, "drop", "", {"rows": 20000, "smallest": 11, "core": 3}),
]
FIGURES = ["rows", "paper", "greedy", "smallest", "proven", "seconds", "core", "all", "keys"]


def measure(table, missing, wanted):
    target = table.columns[-1]
    greedy = cs.reduct(table, target, missing=missing)
    start = time.perf_counter()
    smallest = cs.reduct(table, target, smallest=True, missing=missing)
    figures = {
        "seconds": time.perf_counter() - start,
        "rows": smallest.schema.rows.used,
        "greedy": len(greedy.features),
        "smallest": len(smallest.features),
        "proven": smallest.proven_smallest,
        "core": len(smallest.core),
    }
    if "all" in wanted:
        figures["all"] = len(list(cs.reducts(table, target, missing=missing)))
    if "keys" in wanted:
        figures["keys"] = len(list(cs.reducts(table, exclude=target, missing=missing)))
    return figures


def main():
    print_table(["table", "missing", *FIGURES], [])
    wrong = []
    for name, rows, missing, paper, known in CASES:
        figures = measure(read_categories(name)[:rows], missing, known) | {"paper": paper}
        print_row([name, missing, *(figures.get(key, "") for key in FIGURES)])
        if not (figures["proven"] and known.items() <= figures.items()):
            wrong.append(f"{name} should be proven, with {known}")
    sys.exit("\n".join(wrong) or None)


if __name__ == "__main__":
    main()
