"""optbinning's cuts for at most five bins of each column, with its quickest pre-binning."""

from optbinning import MulticlassOptimalBinning
from timing import best_of, read_table, report

*columns, target = read_table().T
target = target.astype(int)


def cuts(column):
    binning = MulticlassOptimalBinning(
        prebinning_method="quantile", max_n_bins=5, monotonic_trend=None
    )
    return binning.fit(column, target).splits.tolist()


report(*best_of(lambda: [cuts(column) for column in columns]))
