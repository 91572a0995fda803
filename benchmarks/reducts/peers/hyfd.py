"""Desbordante's HyFD: all reducts of the CSV file named by the argument, whose target is last.

HyFD has no way to ask for one target, so it finds the dependencies of every column.
"""

import sys

import desbordante
from timing import best_of_three, read_codes, report

table = read_codes(sys.argv[1])
search = desbordante.fd.algorithms.HyFD()
search.load_data(table=table)
seconds, _ = best_of_three(lambda: search.execute(threads=1))  # more threads gave wrong sets
found = [one for one in search.get_fds() if one.rhs_index == table.shape[1] - 1]
report(seconds, [table.columns[sorted(one.lhs_indices)].tolist() for one in found])
