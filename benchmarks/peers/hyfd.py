"""Desbordante's HyFD: all reducts.

HyFD has no way to ask for one target, so it finds the dependencies of every column.
"""

import desbordante
import pandas as pd
from timing import best_of, read_table, report

table = pd.DataFrame(read_table()).rename(columns=str)
search = desbordante.fd.algorithms.HyFD()
search.load_data(table=table)
seconds, _ = best_of(lambda: search.execute(threads=1))  # more threads gave wrong sets
target = table.shape[1] - 1
report(seconds, [one.lhs_indices for one in search.get_fds() if one.rhs_index == target])
