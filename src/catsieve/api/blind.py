"""What `associate`, `rank` and `pairwise` share in opening a table and reporting on it."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

from catsieve.api.wording import listed
from catsieve.counting.counts import View
from catsieve.errors import OptionError
from catsieve.table.coded import Schema

MEANINGS = {
    "tau": "share of errors removed, guessing in proportion to the cell's classes",
    "tau_adjusted": "share of errors removed, beyond what chance would remove",
    "lambda_": "share of errors removed, guessing the cell's commonest class",
    "theil_u": "share of the target's entropy removed",
    "omega": "accuracy of guessing in proportion",
    "phi": "accuracy of guessing the commonest class",
    "mutual_information": "entropy removed, in bits",
    "rho": "mutual information over the geometric mean of both entropies",
    "cramers_v": "chi-squared, scaled from 0 to 1",
}


def check_target(target: Any) -> None:
    """Refuse None, which the table layer would take as a table without a target."""
    if target is None:
        raise OptionError("There is no target. Pass a column's name, or a value for each row.")


def measure_name(measure: Any, known: Collection[str]) -> str:
    """The measure as its attribute is spelled: "lambda" is `lambda_`."""
    name = "lambda_" if measure == "lambda" else measure
    if not isinstance(name, str) or name not in known:
        choices = ", ".join(one.rstrip("_") for one in known)
        raise OptionError(f"measure must be one of {choices}; not {measure!r}.")
    return name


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
