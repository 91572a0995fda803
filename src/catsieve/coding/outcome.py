"""What kind of target a table has: classes, with or without an order, or a quantity."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from math import ceil
from numbers import Real

import numpy as np

from catsieve.coding.columns.census import Census, LabelCensus, NumberCensus, labels_of, take_census
from catsieve.coding.columns.codes import MOST_INTEGER_CODES, Nominal, Ordered, even_bins
from catsieve.coding.columns.roles import is_named_as_code
from catsieve.coding.inventory import Finding
from catsieve.coding.order import scale_of
from catsieve.coding.reader import Reader
from catsieve.coding.schema import Extent, TargetKind
from catsieve.coding.target import classes_from, has_classes
from catsieve.errors import DataError
from catsieve.inputs.raw import Claim, Indexed
from catsieve.inputs.text.quantities import as_meant

# So many whole numbers are a rating or a few classes. The months are the longest usual list.
_FEW_VALUES = 12
_RARE_VALUES = 8
_BANDS = 4
_EXTREME_ROWS = 5
# Squares of values, and their sums, must stay finite and not vanish.
_LARGEST_VALUE = 1e100


@dataclass(frozen=True)
class Outcome:
    """How the target is coded: as classes, or as the bands of a quantity.

    `as_codes` has the classes of a quantity whose whole numbers may yet prove to be codes.
    """

    coding: Nominal | Ordered
    kind: TargetKind = "classes"
    extent: Extent | None = None
    as_codes: Nominal | None = None
    notes: tuple[str, ...] = ()

    @property
    def classes(self) -> list[object]:
        """The label of each class, or the number of each band."""
        coding = self.coding
        return coding.labels() if isinstance(coding, Nominal) else list(range(coding.size))


def outcome_of(found: Finding | None, reader: Reader) -> Outcome:
    """The target's kind and coding, from what the whole table holds."""
    if not found or not (census := found.census):
        return Outcome(Nominal(np.empty(0, object), has_missing=True))
    names = [source.name for source in reader.sources.targets]
    name = names[0] if len(names) == 1 else tuple(names)
    if isinstance(census, NumberCensus):
        is_asked = reader.request.is_quantity or name in reader.request.numeric_names
        if census.distinct > 1 and (is_asked or _may_be_amounts(census)):
            if is_asked or not _is_numbering(census):
                return _quantity(name, census, is_asked)
            classes = classes_from(name, labels_of(census))
            return Outcome(classes, "scale", notes=(codes_note(name, classes),))
        census = labels_of(census)
    classes = classes_from(name, census, reader.request.quantities)
    levels, request = classes.labels(), reader.request
    if len(names) > 1:
        return Outcome(classes)
    scale = scale_of(name, levels, found.listing, request, reader.file_levels.get(name))
    if not scale:
        are_numbers = all(isinstance(one, Real) for one in levels) and not request.is_nominal(name)
        return Outcome(classes, "scale" if are_numbers and len(levels) > 2 else "classes")
    classes = scale.coding(has_missing=False)
    if len(scale.ranked) < 3:  # an order of two says nothing
        return Outcome(classes)
    if scale.claim is not Claim.ORDER:
        return Outcome(classes, "scale")
    if not scale.apart:
        return Outcome(classes, "ordered")
    note = (
        f"The target's class {scale.apart[0]!r} has no place in its order, so tau takes the "
        "classes as unrelated. To use the order, leave those rows out."
    )
    return Outcome(classes, "scale", notes=(note,))


def spells_amounts(found: Finding | None, reader: Reader) -> bool:
    """Whether a target of text or objects should be read again, as numbers."""
    if not found or not isinstance(census := found.census, LabelCensus):
        return False
    if found.declared or not reader.may_be_quantity or reader.request.target_as_numbers:
        return False
    column = as_meant(Indexed(np.arange(len(census.levels), dtype=np.uint32), census.levels))
    return column.unit == "number" and _may_be_amounts(take_census(column, census.counts))


def quantity_note(name: Hashable, reason: str) -> str:
    """The sentence that says why a target is a quantity, and how to overrule that."""
    return (
        f"The target {name!r} is taken as a quantity, since {reason}. "
        "To take its values as classes, list it in nominal."
    )


def codes_note(name: Hashable, classes: Nominal) -> str:
    """The sentence that says that many whole numbers are classes, and how to overrule that."""
    return (
        f"The target {name!r} is taken as {classes.size:,} classes, since nothing shows that its "
        "numbers are amounts. To take it as a quantity, list it in numeric."
    )


def _is_numbering(census: NumberCensus) -> bool:
    """Whether a program counted the values off. An amount with so many rare values has gaps."""
    if not census.whole or census.low[0] not in (0, 1):
        return False
    is_gapless = census.high[-1] - census.low[0] + 1 == census.distinct
    has_rare = np.count_nonzero(census.counts == 1) >= _RARE_VALUES
    # Values that all are rare can fill their range, as ranks do.
    is_uneven = census.counts.max() > _RARE_VALUES * np.median(census.counts)
    return bool(is_gapless and has_rare and is_uneven) and has_classes(labels_of(census))


def _may_be_amounts(census: Census) -> bool:
    assert isinstance(census, NumberCensus)
    is_finite = np.isfinite(census.low).all()
    return census.distinct > (_FEW_VALUES if census.whole else 2) or not is_finite


def _may_be_codes(name: Hashable, census: NumberCensus) -> bool:
    """A long list of codes is numbered with few gaps, unless its name says what it is."""
    if not census.whole or census.shift:
        return False
    is_dense = 2 * census.distinct > census.high[-1] - census.low[0] and census.low[0] >= 0
    return is_dense or census.distinct <= MOST_INTEGER_CODES or is_named_as_code(name)


def _quantity(name: Hashable, census: NumberCensus, is_asked: bool) -> Outcome:
    low, high, counts = census.low, census.high, census.counts
    if abs(worst := max(low[0], high[-1], key=abs)) > _LARGEST_VALUE:
        what = (
            "an infinite value" if np.isinf(worst) else f"the value {worst:g}, which is too large"
        )
        raise DataError(f"The target {name!r} holds {what}. Correct it, or make it missing.")
    if 0 < high[-1] - low[0] < 1 / _LARGEST_VALUE:
        raise DataError(
            f"The values of the target {name!r} differ by at most {high[-1] - low[0]:g}, which is "
            "too little to work with. Give them in a smaller unit."
        )
    starts = np.flatnonzero(np.diff(even_bins(counts, _BANDS), prepend=-1))
    ends = np.append(starts[1:], len(counts)) - 1
    bands = Ordered(low[starts], high[ends], False, "number", may_be_codes=False)
    rows = min(_EXTREME_ROWS, ceil(census.present / 10))
    first, last = (int(np.searchsorted(way.cumsum(), rows)) for way in (counts, counts[::-1]))
    extent = Extent(float(low[0]), float(low[first]), float(high[-1 - last]), float(high[-1]))
    if is_asked:
        return Outcome(bands, "quantity", extent)
    if _may_be_codes(name, census) and has_classes(labels := labels_of(census)):
        return Outcome(bands, "quantity", extent, as_codes=classes_from(name, labels))
    note = quantity_note(name, "it has so many values" if census.whole else "it has fractions")
    return Outcome(bands, "quantity", extent, notes=(note,))
