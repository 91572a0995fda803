"""The right atoms for a counter."""

from catsieve.counting.counter import Counter
from catsieve.counting.local import LocalCounter
from catsieve.counting.partition import Atoms
from catsieve.counting.partition_local import LocalAtoms


def open_atoms(counter: Counter) -> Atoms:
    """Group a counter's rows into atoms, where the rows are."""
    if isinstance(counter, LocalCounter):
        return LocalAtoms(counter)
    from catsieve.counting.cluster import ClusterCounter
    from catsieve.counting.partition_cluster import ClusterAtoms

    assert isinstance(counter, ClusterCounter)
    return ClusterAtoms(counter)
