"""Desbordante's HPIValid: all keys of the CSV file named by the argument, less its last column."""

import sys

import desbordante
from timing import best_of_three, read_codes, report

table = read_codes(sys.argv[1]).iloc[:, :-1]
search = desbordante.ucc.algorithms.HPIValid()
search.load_data(table=table)
seconds, _ = best_of_three(search.execute)
report(seconds, [table.columns[sorted(key.indices)].tolist() for key in search.get_uccs()])
