"""Desbordante's Pyro: approximate dependencies on at most three columns.

Its error is the share of pairs of rows that break a dependency, which no chance corrects.
"""

import sys

import desbordante
import pandas as pd
from timing import best_of, read_table, report

table = pd.DataFrame(read_table()).rename(columns=str)
search = desbordante.afd.algorithms.Pyro()
search.load_data(table=table)
seconds, _ = best_of(lambda: search.execute(error=float(sys.argv[2]), max_lhs=3), runs=1)
report(seconds, [[one.lhs_indices, one.rhs_index] for one in search.get_fds()])
