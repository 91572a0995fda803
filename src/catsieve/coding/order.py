"""The order of a column's labels: asked for, declared by its type, or plain from their text."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from catsieve.arrays import objects
from catsieve.coding.columns.codes import MOST_INTEGER_CODES, Nominal
from catsieve.coding.request import Request
from catsieve.errors import OptionError
from catsieve.inputs.matching import spelling
from catsieve.inputs.raw import Claim, Listing
from catsieve.inputs.text.bands import in_band_order
from catsieve.inputs.text.markers import is_no_answer

_MOST_RANKED_LEVELS = 1_000
_MOST_SHOWN = _GLANCE = 20
_DIGIT = re.compile(r"\d")
# Grades such as B, B2 or "3 - Fair", which a letter and a number put in order.
_GRADE = re.compile(r"([A-Za-z]?)(?:$|(-?\d+(?:\.\d+)?))")


@dataclass(frozen=True)
class Scale:
    """Labels from low to high, and those `apart` from them, such as "don't know"."""

    ranked: list[Any]
    apart: list[Any]
    claim: Claim

    def coding(self, has_missing: bool) -> Nominal:
        """A code for each label, in order."""
        levels = objects([*self.ranked, *self.apart])
        return Nominal(levels, has_missing, len(self.ranked), self.claim is Claim.CODES)


def scale_of(
    name: Hashable,
    levels: Sequence[Any],
    listing: Listing | None,
    request: Request,
    file_missing: Collection[str] | None,
) -> Scale | None:
    """The order of the labels found in a column, if they have one.

    `file_missing` is None unless a file's header lists the labels, as codes that may be in any
    order. It holds those that the file declares missing.
    """
    is_asked = name in request.orders
    if not is_asked and (request.is_nominal(name) or len(levels) > _MOST_RANKED_LEVELS):
        return None
    is_listed = listing and listing.claim is not Claim.NONE
    are_numbers = set(map(type, levels)) <= {int, float}
    if not (is_asked or is_listed or (not are_numbers and _DIGIT.search(str(levels[:_GLANCE])))):
        return None
    is_apart = {one: is_no_answer(one) or one in (file_missing or ()) for one in levels}
    answers = [one for one in levels if not is_apart[one]]
    apart = sorted((one for one in levels if is_apart[one]), key=str)
    if asked := request.orders.get(name):
        return Scale(
            [one for one in _as_asked(name, asked, levels, answers) if not is_apart[one]],
            apart,
            Claim.ORDER,
        )
    claim, listed = Claim.NONE, []
    if listing:
        claim = listing.claim if file_missing is None else Claim.CODES
        listed = [one for one in listing.labels.tolist() if one in is_apart]
        apart = [one for one in listed if is_apart[one]]
        listed = [one for one in listed if not is_apart[one]]
    if claim is Claim.ORDER:
        return Scale(listed, apart, claim)
    if len(answers) > 1 and (bands := in_band_order(answers)):
        return Scale(bands, apart, Claim.ORDER)
    # A list in the alphabet's order was most likely sorted by a program.
    is_deliberate = listed != sorted(listed, key=str)
    if is_asked:
        return Scale(listed if is_deliberate else _graded(name, answers), apart, Claim.ORDER)
    if claim is Claim.NONE or (not is_deliberate and len(listed) > MOST_INTEGER_CODES):
        return None
    return Scale(listed, apart, claim if is_deliberate else Claim.CODES)


def _as_asked(
    name: Hashable, asked: Sequence[Any], levels: Sequence[Any], answers: Sequence[Any]
) -> list[Any]:
    """The levels that were asked for. The command line gives only their text."""
    known = {spelling(one): one for one in levels} | {one: one for one in levels}
    found = [known.get(one, known.get(spelling(one))) for one in asked]
    if None in found:
        problem = f"names {asked[found.index(None)]!r}, which no row in use has"
    elif len(set(found)) < len(found):
        problem = f"names {next(one for one in found if found.count(one) > 1)!r} twice"
    elif lacking := set(answers) - set(found):
        problem = f"lacks {_shown(lacking)}"
    else:
        return found
    raise OptionError(
        f"The order given for {name!r} {problem}. Its levels are {_shown(levels)}. "
        "List each once, from low to high."
    )


def _graded(name: Hashable, levels: Sequence[Any]) -> list[Any]:
    if all(isinstance(one, Real) for one in levels):
        return sorted(levels)
    grades = {
        (match[1].upper(), float(match[2] or 0)): one
        for one in levels
        if (match := _GRADE.match(str(one)))
    }
    if len(grades) < len(levels):
        raise OptionError(
            f"Column {name!r} is to be ordered, but nothing shows the order of its levels: "
            f"{_shown(levels)}. List them from low to high, as in ordered={{{name!r}: [...]}} "
            f"or --ordered {name}=LOW,HIGH."
        )
    return [grades[grade] for grade in sorted(grades)]


def _shown(levels: Collection[Any]) -> str:
    texts = sorted(map(repr, levels))
    more = f" and {len(texts) - _MOST_SHOWN:,} more" if len(texts) > _MOST_SHOWN else ""
    return ", ".join(texts[:_MOST_SHOWN]) + more
