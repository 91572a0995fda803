"""A hitting set of least cost, by integer programming."""

import math
from concurrent.futures import Future
from threading import Thread

import numpy as np

from catsieve.arrays import Array, Floats

_MOST_NODES = 1_000


def hit_cheaply(sets: Array, costs: Floats, known: float, seconds: float) -> tuple[list[int], bool]:
    """Columns that hit each row of `sets`, if any are found, and whether they cost the least.

    `known` is the cost of some columns that do.
    """
    from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, milp

    answer: Future[OptimizeResult] = Future()

    def solve() -> None:
        try:
            solved = milp(
                # HiGHS's tolerances are absolute. On this scale they are about the costs' rounding.
                np.ldexp(costs.clip(max=2 * known), 24 - math.frexp(known)[1]),
                integrality=np.ones(len(costs), np.int64),
                bounds=Bounds(0, 1),
                constraints=LinearConstraint(sets, lb=1),
                options={"mip_rel_gap": 0, "node_limit": _MOST_NODES, "time_limit": seconds},
            )
            answer.set_result(solved)
        except Exception as failure:
            answer.set_exception(failure)

    # HiGHS ignores Ctrl-C, so it runs aside, where it neither holds up the caller nor an exit.
    solver = Thread(target=solve, daemon=True)
    solver.start()
    while solver.is_alive():
        solver.join(0.05)  # a signal does not always end a wait that has no timeout
    solved = answer.result()
    return [] if solved.x is None else np.flatnonzero(solved.x > 0.5).tolist(), solved.success
