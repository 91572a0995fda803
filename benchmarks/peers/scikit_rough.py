"""scikit-rough's greedy reduct."""

from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic
from skrough.disorder_measures import entropy
from timing import best_of, read_table, report

table = read_table().astype(int)
x, y = table[:, :-1], table[:, -1]
seconds, [reduct] = best_of(
    lambda: get_approx_reduct_greedy_heuristic(x, y, entropy, epsilon=0, seed=0)
)
report(seconds, [int(column) for column in reduct.attrs])
