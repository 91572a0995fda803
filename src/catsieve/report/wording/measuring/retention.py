"""The share of tau that some predictors retain, in words."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from catsieve.coding.schema import Design
from catsieve.report.document import Document
from catsieve.report.wording.notes import design_note
from catsieve.report.wording.words import counted, listed


@dataclass(frozen=True, eq=False, repr=False)
class RetentionFigures:
    """The share of the tau of `by` that `subset` retains, and its spread over resamples."""

    by: list[Hashable]
    subset: list[Hashable]
    share: float
    mean: float
    low: float
    high: float
    level: float
    resamples: int
    notes: Sequence[str]
    design: Design


def retention_document(found: RetentionFigures) -> Document:
    """The share in the sample, and then over the resamples."""
    way = "of whole groups" if found.design.has_groups else "within classes"
    findings = [
        f"Keeping {listed(found.subset) or 'no column'} retains {found.share:.1%} of the tau of "
        f"{listed(found.by)}.",
        f"Over {counted(found.resamples, 'resample')} {way} the mean is "
        f"{found.mean:.1%}, and the middle {100 * found.level:g}% run from {found.low:.1%} to "
        f"{found.high:.1%}.",
        *found.design.assumed,
    ]
    caution = "More columns fit more noise, so with thin cells these shares are too low."
    return Document(
        "Association retained", findings, (), [*found.notes, caution, design_note(found.design)]
    )
