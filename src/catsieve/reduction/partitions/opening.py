"""The right atoms for a counter."""

from catsieve.counting.counter import Counter
from catsieve.counting.local import LocalCounter
from catsieve.reduction.partitions.local import LocalAtoms
from catsieve.reduction.partitions.seam import Atoms


def open_atoms(counter: Counter) -> Atoms:
    """Group a counter's rows into atoms, where the rows are."""
    if isinstance(counter, LocalCounter):
        return LocalAtoms(counter)
    from catsieve.counting.distributed import DistributedCounter
    from catsieve.reduction.partitions.distributed import DistributedAtoms

    assert isinstance(counter, DistributedCounter)
    return DistributedAtoms(counter)
