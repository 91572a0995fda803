"""Checks on the arguments of public functions."""

from collections.abc import Callable, Collection
from difflib import get_close_matches
from functools import wraps
from inspect import signature
from numbers import Integral
from typing import Any, TypeVar, cast

from catsieve.coding.request import DesignKeywords, TableKeywords
from catsieve.coding.schema import Schema
from catsieve.errors import OptionError
from catsieve.inputs.files.options import File
from catsieve.measures.class_weights import ClassWeights
from catsieve.report.wording.words import listed

Verb = TypeVar("Verb", bound=Callable[..., Any])


class _UnknownKeywordError(OptionError, TypeError):
    """Also a TypeError, as Python's own is."""


def checks_keywords(verb: Verb) -> Verb:
    """Refuse any keyword but a public function's own and those that its `**keywords` unpack."""
    own = [one.name for one in signature(verb).parameters.values() if one.kind != one.VAR_KEYWORD]
    takes_design = DesignKeywords.__name__ in str(verb.__annotations__.get("keywords"))
    known = [*own, *(DesignKeywords if takes_design else TableKeywords).__annotations__]

    @wraps(verb)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for name in keywords.keys() - known:
            advice = f"It takes {', '.join(known)}."
            if name in File.__annotations__:
                advice = "Pass that to catsieve.read, and its table to this."
            elif nearest := get_close_matches(name, known, n=1):
                advice = f"Did you mean {nearest[0]!r}?"
            raise _UnknownKeywordError(f"{verb.__name__} has no keyword {name!r}. {advice}")
        return verb(*arguments, **keywords)

    return cast(Verb, checked)


def check_count(name: str, value: int | None, least: int = 1) -> None:
    """Refuse anything but None or a whole number of at least `least`."""
    if value is not None and not (isinstance(value, Integral) and value >= least):
        raise OptionError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    """Refuse anything but one of the choices."""
    if value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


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


def check_suits_target(schema: Schema, measure: str, class_weights: ClassWeights) -> None:
    """Refuse options that need classes, if the target is a quantity."""
    if schema.kind != "quantity" or (measure.startswith("tau") and class_weights == "gk"):
        return
    option = "class_weights" if class_weights != "gk" else f"The measure {measure.rstrip('_')!r}"
    raise OptionError(
        f"{option} needs classes, but the target {listed(schema.target)} is a quantity. "
        "Leave that option out or, if the values are classes, list the target in nominal."
    )
