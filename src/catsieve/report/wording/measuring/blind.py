"""What `associate`, `rank` and `pairwise` share in reporting measures and target-blind bins."""

from collections.abc import Hashable, Mapping

from catsieve.coding.schema import Schema
from catsieve.counting.counts import View
from catsieve.report.wording.words import listed

MEANINGS = {
    "tau": "share of errors removed, guessing in proportion to the cell's classes",
    "tau_adjusted": "share of errors removed, beyond what chance would remove",
    "lambda_": "share of errors removed, guessing the cell's commonest class",
    "theil_u": "share of the target's entropy removed",
    "omega": "accuracy of guessing in proportion",
    "phi": "accuracy of guessing the commonest class",
    "mutual_information": "entropy removed, in bits",
    "iv": "information value, beyond what chance would give",
    "rho": "mutual information over the geometric mean of both entropies",
    "cramers_v": "chi-squared, scaled from 0 to 1",
}


def bin_counts(schema: Schema, binned: Mapping[int, View]) -> dict[Hashable, int]:
    """The number of bins of each binned column, missing aside."""
    return {
        schema.names[column]: view.size - schema.codings[column].has_missing
        for column, view in binned.items()
    }


def binning_notes(binned: Mapping[Hashable, int]) -> list[str]:
    """A sentence on the columns that were binned, if any were."""
    if not binned:
        return []
    return [
        f"Cut {listed(list(binned))} into at most {max(binned.values())} bins of about equal "
        "size, without looking at any other column. To keep every value, declare it nominal."
    ]
