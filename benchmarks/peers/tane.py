"""Desbordante's Tane: dependencies on at most three columns, with a mu+ of 0.9 or more.

mu+ is its tau corrected for chance.
"""

import desbordante
import pandas as pd
from timing import best_of, read_table, report

table = pd.DataFrame(read_table()).rename(columns=str)
search = desbordante.afd.algorithms.Tane()
search.load_data(table=table)
seconds, _ = best_of(lambda: search.execute(error=0.1, afd_error_measure="mu_plus", max_lhs=3), 1)
report(seconds, [[one.lhs_indices, one.rhs_index] for one in search.get_fds()])
