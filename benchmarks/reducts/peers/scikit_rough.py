"""scikit-rough's greedy reduct of the CSV file named by the argument, whose target is last."""

import sys

from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic
from skrough.disorder_measures import entropy
from timing import best_of_three, read_codes, report

table = read_codes(sys.argv[1])
x, y = table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].to_numpy()
seconds, [reduct] = best_of_three(
    lambda: get_approx_reduct_greedy_heuristic(x, y, entropy, epsilon=0, seed=0)
)
report(seconds, table.columns[sorted(reduct.attrs)].tolist())
