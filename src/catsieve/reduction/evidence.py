"""Whether cells decide their rows' classes better than the best of many chance cells would.

The evidence is a log Bayes factor: how much better each row's class is foretold by the earlier
rows of its cell than by the classes' shares. On shuffled columns its exponential averages about 1
(Markov's inequality does the rest), so a set found by any search can be tested with no shuffling,
once the number of sets that the search could have chosen is paid for. A row alone in its cell
gives no evidence, which is why an identifier explains nothing.
"""

import math
from collections.abc import Sequence

import numpy as np

from catsieve.arrays import Floats, Ints

_FALSE_ALARM_RATE = 0.05
# How many rows of its own a cell needs to outweigh the classes' shares. Each is tried.
_PRIOR_ROWS = np.array([4.0**power for power in range(-4, 7)])

_log_gamma = np.vectorize(math.lgamma, otypes=[float])  # SciPy's takes longer to import than to run


def rule_evidence(cell_rows: Floats, klass: Ints, rows: Floats, shares: Floats) -> Floats:
    """The evidence under each prior. It adds up over cells.

    `cell_rows` has the size of each cell; `klass` and `rows` an entry for each class of each cell.
    """
    sizes, cells = np.unique(cell_rows, return_counts=True)
    kinds, entries = np.unique(rows.astype(np.int64) * len(shares) + klass, return_counts=True)
    count, share = kinds // len(shares), shares[kinds % len(shares)]
    prior = _PRIOR_ROWS[:, None]
    of_classes = _log_rising(prior * share, count) - count * np.log(share)
    evidence: Floats = of_classes @ entries - _log_rising(prior, sizes) @ cells
    return evidence


def is_convincing(evidence: Floats, chosen: int, columns: int, other_choices: float = 0.0) -> bool:
    """Whether the evidence pays for choosing so many columns, and for the log of other choices."""
    size = max(chosen, 1)  # 1 / (k (k + 1)) shares the false alarms among all sizes
    choices = math.comb(columns, chosen) * size * (size + 1) * len(evidence)
    return bool(evidence.max() > math.log(choices) + other_choices - math.log(_FALSE_ALARM_RATE))


def are_copies(equal_pairs: float, patterns: int, margins: Sequence[Floats]) -> bool:
    """Whether rows repeat too often for columns with these counts of levels to explain it.

    Such rows are one observation stored again, and cannot vouch for each other. Repeats are no
    surprise where most combinations of the levels occur.
    """
    if not margins or 2 * patterns >= math.prod(len(margin) for margin in margins):
        return False
    rows = float(margins[0].sum())
    agreement = math.prod(float(margin @ margin) / rows**2 for margin in margins)
    return equal_pairs > 2 * agreement * rows * (rows - 1) / 2


def _log_rising(start: Floats, steps: Floats | Ints) -> Floats:
    logs: Floats = _log_gamma(start + steps) - _log_gamma(start)
    return logs
