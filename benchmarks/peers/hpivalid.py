"""Desbordante's HPIValid: all minimal keys of the table less its target."""

import desbordante
import pandas as pd
from timing import best_of, read_table, report

search = desbordante.ucc.algorithms.HPIValid()
search.load_data(table=pd.DataFrame(read_table()[:, :-1]).rename(columns=str))
seconds, _ = best_of(search.execute)
report(seconds, [key.indices for key in search.get_uccs()])
